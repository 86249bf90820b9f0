package mockserver

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/paulmach/orb"
)

const mockNote = "Served by a mock. Its built-in data is synthetic and describes no real place."

// syntheticCatalogue is shared by every server in the process. It holds only
// recipes; rows and files are made when first asked for.
var syntheticCatalogue = sync.OnceValue(func() *catalogue {
	c := (&catalogue{release: "synthetic"}).successor()
	measures := syntheticMeasures()
	attachExports(measures)
	if err := c.add(measures); err != nil {
		panic(err) // the ids below are distinct
	}
	c.added = nil
	for _, l := range syntheticLookups() {
		c.lookups[l.id] = l
	}
	return c
})

// A recipe makes an area's record for the period with a given index.
type recipe func(a *area, period int) Record

func syntheticMeasures() []*measure {
	var measures []*measure
	define := func(spec Measure) *measure {
		measures = append(measures, newMeasure(spec))
		return measures[len(measures)-1]
	}
	on := func(g *geography, codeYear int, layout Layout, periods ...string) Source {
		s := Source{Geography: g.id, CodeYear: codeYear, Layout: layout}
		for _, period := range periods {
			s.Periods = append(s.Periods, Period{Period: period})
		}
		return s
	}
	byAuthority := func(periods ...string) Source { return on(authorities, 2023, LayoutPeriods, periods...) }

	m := define(Measure{ID: "population", Label: "Population", Unit: "people", Aliases: []string{"population-estimate"}})
	m.generate(byAuthority(years(2011, 2024)...), figures(m.id, 40_000, 900_000, 0))
	m.generate(on(wards, 2023, LayoutPeriods, "2022"), figures(m.id, 2_000, 24_000, 0))
	m.generate(on(lsoas, 2021, LayoutSinglePeriod, "2022"), figures(m.id, 1_000, 3_000, 0))

	for _, d := range []struct {
		id, label, unit, kind string
		low, high             float64
		places                int
	}{
		{"population-density", "Population density", "people per km²", "ratio", 20, 9_000, 1},
		{"house-price-median", "Median house price", "GBP", "currency", 110_000, 780_000, 0},
		{"total-jobs", "Total jobs", "jobs", "count", 15_000, 600_000, 0},
		{"ghg-emissions", "Greenhouse gas emissions", "kt CO₂e", "quantity", 150, 4_000, 2},
		{"band-d-council-tax", "Band D council tax", "GBP", "currency", 1_000, 2_500, 2},
		{"unemployed-people", "Unemployed people", "people", "count", 500, 30_000, 0},
	} {
		m = define(Measure{ID: d.id, Label: d.label, Unit: d.unit, ValueKind: d.kind})
		m.generate(byAuthority(years(2023, 2024)...), figures(d.id, d.low, d.high, d.places))
	}

	for _, d := range []struct {
		id, label, unit string
		low, high       float64
	}{
		{"unemployment-rate", "Unemployment rate", "percent", 2, 9},
		{"life-expectancy", "Life expectancy at birth", "years", 76, 86},
	} {
		m = define(Measure{ID: d.id, Label: d.label, Unit: d.unit, ValueKind: "ratio"})
		estimate := figures(d.id, d.low, d.high, 1)
		m.generate(byAuthority("2022-23", "2023-24"), func(a *area, period int) Record {
			r := estimate(a, period)
			r.Interval = &Interval{round(r.Value-0.6, 1), round(r.Value+0.6, 1)}
			if a.number%50 == 0 { // as if carried over from an older code
				r.Status, r.SourceAreaCode = "derived", a.code[:1]+"07"+a.code[3:]
			}
			return r
		})
	}

	m = define(Measure{ID: "rural-urban-class", Label: "Rural or urban class", Unit: "category"})
	m.generate(on(authorities, 2023, LayoutSinglePeriod, "2021"), func(a *area, _ int) Record {
		return Record{Category: []string{"Rural", "Rural, with <hub> towns", "Urban", "Major urban"}[int(4*intensity("class", a))]}
	})
	m = define(Measure{ID: "winning-party", Label: "Winning party", Unit: "category"})
	m.generate(on(constituencies, 2024, LayoutPeriods, "2019", "2024"), func(a *area, period int) Record {
		return Record{Category: []string{"Amber", "Indigo", "Teal"}[int(3*noise("party"+strconv.Itoa(period), a))]}
	})
	m = define(Measure{ID: "turnout", Label: "Turnout", Unit: "percent", ValueKind: "ratio"})
	m.generate(on(constituencies, 2024, LayoutSinglePeriod, "2024"), figures(m.id, 45, 78, 1))

	offences := Dimension{ID: "offence", Total: "all", Members: []string{"all", "burglary", "robbery", "shoplifting", "vehicle"}}
	m = define(Measure{ID: "recorded-crimes", Label: "Recorded crimes", Unit: "offences", Dimensions: []Dimension{offences}})
	for _, offence := range offences.Members {
		s, parts := byAuthority("year-ending-2025-03", "year-ending-2026-03"), []string{offence}
		if s.Members = map[string]string{"offence": offence}; offence == offences.Total {
			parts = offences.Members[1:]
		}
		m.generate(s, func(a *area, period int) (sum Record) {
			for _, part := range parts {
				sum.Value += figures(part, 50, 6_000, 0)(a, period).Value
			}
			return sum
		})
	}
	parties := Dimension{ID: "party", Members: []string{"amber", "indigo", "teal"}} // with no total
	m = define(Measure{ID: "party-vote-share", Label: "Party vote share", Unit: "percent", ValueKind: "ratio", Dimensions: []Dimension{parties}})
	for _, party := range parties.Members {
		s := on(constituencies, 2024, LayoutSinglePeriod, "2024")
		s.Members = map[string]string{"party": party}
		m.generate(s, figures(party, 5, 33, 1))
	}

	for i, id := range []string{"households", "dwellings", "second-homes", "communal-residents"} {
		m = define(Measure{ID: id, Label: strings.ToUpper(id[:1]) + strings.ReplaceAll(id[1:], "-", " ")})
		s, count := on(authorities, 2023, LayoutTable, "2021"), figures(id, 20_000/math.Pow10(i/2*2), 400_000/math.Pow10(i/2*2), 0)
		s.Table, s.Dataset = "census-housing", "census-housing"
		m.generate(s, func(a *area, period int) Record {
			r := count(a, period)
			r.Null = i > 0 && a.number%(10*i+7) == 0
			return r
		})
	}
	return measures
}

// generate adds a source that has a record for every area of its geography.
func (m *measure) generate(s Source, record recipe) {
	m.addPartition(s, m.unit == "category", func() [][]Record {
		areas := findGeography(s.Geography).areas()
		periods := make([][]Record, len(s.Periods))
		for period := range periods {
			periods[period] = make([]Record, len(areas))
			for i, a := range areas {
				periods[period][i] = record(a, period)
				periods[period][i].AreaCode = a.code
			}
		}
		return periods
	})
}

func years(first, last int) (periods []string) {
	for year := first; year <= last; year++ {
		periods = append(periods, strconv.Itoa(year))
	}
	return periods
}

// figures makes numbers from about low to high, which grow a little each period.
func figures(salt string, low, high float64, places int) recipe {
	return func(a *area, period int) Record {
		base := low + float64((high-low)*intensity(salt, a))
		return Record{Value: round(base*float64(200+period)/200, places)}
	}
}

// cities are where figures peak, so that a choropleth looks like a country.
var cities = []orb.Point{{-0.1, 51.5}, {-1.9, 52.5}, {-2.2, 53.5}, {-1.5, 53.8}, {-1.6, 55}, {-4.2, 55.9}, {-3.2, 51.5}, {-5.9, 54.6}}

// intensity is at least 0 and below 1: mostly nearness to a city, and partly noise.
// The conversions stop a compiler from fusing operations, which would make the
// figures differ between processors.
func intensity(salt string, a *area) float64 {
	centre, nearness := a.bound.Center(), 0.0
	for _, city := range cities {
		dx, dy := centre.X()-city.X(), centre.Y()-city.Y()
		nearness = max(nearness, 1/(1+float64(2*dx*dx)+float64(5*dy*dy)))
	}
	return float64(0.8*nearness) + float64(0.2*noise(salt, a))
}

// noise is at least 0 and below 1, and always the same for a salt and an area.
func noise(salt string, a *area) float64 {
	return float64(scramble(salt, uint64(a.number))>>11) / (1 << 53)
}

// scramble is FNV-1a over text, starting from seed, with a final mix.
func scramble(text string, seed uint64) uint64 {
	h := 14695981039346656037 ^ seed*0x9e3779b97f4a7c15
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

func syntheticLookups() []*lookup {
	var lookups []*lookup
	for _, r := range allReleases() {
		names := []string{"geography", "boundaryRelease", "code", "name", "aliases"}
		lookups = append(lookups, newLookup("areas-"+r.geography.id+"-"+r.id, "Synthetic "+r.title+", "+r.id, names, func() (rows [][]any) {
			for _, a := range r.areas() {
				rows = append(rows, []any{r.geography.id, r.id, a.code, a.name, a.aliases})
			}
			return rows
		}))
	}
	for _, x := range crosswalks {
		if x.from.geography != lsoas { // its 35,672 wide rows would slow every test that syncs
			lookups = append(lookups, x.lookup())
		}
	}
	names := []string{"locationId", "label", "kind", "definitionRevision", "memberGeography", "memberCode", "validFrom", "validTo"}
	return append(lookups, newLookup("named-location-members", "Members of synthetic counties", names, func() (rows [][]any) {
		for i, a := range authorities.areas() {
			county := townName(i/8*8) + "shire"
			rows = append(rows, []any{strings.ToLower(county), county, "county", 1.0, authorities.id, a.code, "2023-04-01", nil})
		}
		return rows
	}))
}
