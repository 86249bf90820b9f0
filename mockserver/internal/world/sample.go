package world

import (
	"math"
	"strconv"
	"strings"
)

// A recipe makes an area's record for the period with a given index.
type recipe func(a *Area, period int) Record

func (w *World) sampleMeasures() []*Measure {
	var measures []*Measure
	define := func(spec Measure) *Measure {
		measures = append(measures, NewMeasure(spec))
		return measures[len(measures)-1]
	}
	on := func(geography string, codeYear int, layout Layout, periods ...string) Source {
		return Source{Geography: geography, CodeYear: codeYear, Layout: layout, Periods: periods}
	}
	byAuthority := func(periods ...string) Source { return on(LocalAuthority, 2023, LayoutPeriods, periods...) }

	m := define(Measure{
		ID: "population", Label: "Population", Unit: "people", Aliases: []string{"population-estimate"},
	})
	w.generate(m, byAuthority(years(2011, 2024)...), figures(m.ID, 40_000, 900_000, 0))
	w.generate(m, on(Ward, 2023, LayoutPeriods, "2022"), figures(m.ID, 2_000, 24_000, 0))
	w.generate(m, on(LSOA, 2021, LayoutSinglePeriod, "2022"), figures(m.ID, 1_000, 3_000, 0))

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
		w.generate(m, byAuthority(years(2023, 2024)...), figures(d.id, d.low, d.high, d.places))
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
		w.generate(m, byAuthority("2022-23", "2023-24"), func(a *Area, period int) Record {
			r := estimate(a, period)
			r.Interval = &Interval{Lower: Round(r.Value-0.6, 1), Upper: Round(r.Value+0.6, 1)}
			if a.Number%50 == 0 { // as if carried over from an older code
				r.Status = "derived"
				r.SourceAreaCode = a.Code[:1] + "07" + a.Code[3:]
			}
			return r
		})
	}

	m = define(Measure{ID: "rural-urban-class", Label: "Rural or urban class", Unit: "category"})
	w.generate(m, on(LocalAuthority, 2023, LayoutSinglePeriod, "2021"), func(a *Area, _ int) Record {
		classes := []string{"Rural", "Rural, with <hub> towns", "Urban", "Major urban"}
		return Record{Category: classes[int(4*intensity("class", a))]}
	})
	m = define(Measure{ID: "winning-party", Label: "Winning party", Unit: "category"})
	w.generate(m, on(Constituency, 2024, LayoutPeriods, "2019", "2024"), func(a *Area, period int) Record {
		return Record{Category: []string{"Amber", "Indigo", "Teal"}[int(3*noise("party"+strconv.Itoa(period), a))]}
	})
	m = define(Measure{ID: "turnout", Label: "Turnout", Unit: "percent", ValueKind: "ratio"})
	w.generate(m, on(Constituency, 2024, LayoutSinglePeriod, "2024"), figures(m.ID, 45, 78, 1))

	offences := NewDimension("offence", "all", "all", "burglary", "robbery", "shoplifting", "vehicle")
	m = define(Measure{
		ID: "recorded-crimes", Label: "Recorded crimes", Unit: "offences", Dimensions: []Dimension{offences},
	})
	for _, offence := range offences.Codes() {
		s, parts := byAuthority("year-ending-2025-03", "year-ending-2026-03"), []string{offence}
		s.Members = map[string]string{"offence": offence}
		if offence == offences.Total {
			parts = offences.Codes()[1:]
		}
		w.generate(m, s, func(a *Area, period int) (sum Record) {
			for _, part := range parts {
				sum.Value += figures(part, 50, 6_000, 0)(a, period).Value
			}
			return sum
		})
	}
	parties := NewDimension("party", "", "amber", "indigo", "teal") // with no total
	m = define(Measure{
		ID: "party-vote-share", Label: "Party vote share", Unit: "percent", ValueKind: "ratio",
		Dimensions: []Dimension{parties},
	})
	for _, party := range parties.Codes() {
		s := on(Constituency, 2024, LayoutSinglePeriod, "2024")
		s.Members = map[string]string{"party": party}
		w.generate(m, s, figures(party, 5, 33, 1))
	}

	for i, id := range []string{"households", "dwellings", "second-homes", "communal-residents"} {
		m = define(Measure{ID: id, Label: Sentence(id)})
		s := on(LocalAuthority, 2023, LayoutTable, "2021")
		count := figures(id, 20_000/math.Pow10(i/2*2), 400_000/math.Pow10(i/2*2), 0)
		s.Table = "census-housing"
		s.Dataset = "census-housing"
		w.generate(m, s, func(a *Area, period int) Record {
			r := count(a, period)
			r.Null = i > 0 && a.Number%(10*i+7) == 0
			return r
		})
	}
	w.fileSampleDatasets()
	return measures
}

// fileSampleDatasets puts the sample's datasets under themes and topics.
func (w *World) fileSampleDatasets() {
	for path, ids := range map[string]string{
		"economy/labour-market":            "total-jobs unemployed-people unemployment-rate",
		"environment/emissions":            "ghg-emissions",
		"health/life-expectancy":           "life-expectancy",
		"housing/housing-stock":            "band-d-council-tax census-housing",
		"housing/prices-and-affordability": "house-price-median",
		"politics/general-elections":       "party-vote-share turnout winning-party",
		"population/population-estimates":  "population population-density rural-urban-class",
		"society/crime-and-justice":        "recorded-crimes",
	} {
		for id := range strings.FieldsSeq(ids) {
			d := w.Dataset(id)
			d.Theme, d.Topic, _ = strings.Cut(path, "/")
			w.datasets[id] = d
		}
	}
}

// generate adds a source that has a record for every area of its geography.
func (w *World) generate(m *Measure, s Source, record recipe) {
	release := w.Release(s.Geography, "")
	s.Countries = release.Countries
	m.AddPartition(s, m.Unit == "category", func() [][]Record {
		areas := release.Areas()
		periods := make([][]Record, len(s.Periods))
		for period := range periods {
			periods[period] = make([]Record, len(areas))
			for i, a := range areas {
				periods[period][i] = record(a, period)
				periods[period][i].AreaCode = a.Code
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
	return func(a *Area, period int) Record {
		base := low + float64((high-low)*intensity(salt, a))
		return Record{Value: Round(base*float64(200+period)/200, places)}
	}
}
