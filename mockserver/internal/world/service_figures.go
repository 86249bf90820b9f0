package world

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

// A figureRange is about what a measure comes to in a local authority.
type figureRange struct {
	Low, High  float64
	Places     int
	SummedFrom string // the release whose areas add up to all larger ones, if any
}

// serviceFigures makes up the figures of the service catalogue. Each is a
// function of its series, period and rectangle, so none has to be stored.
type serviceFigures struct {
	world *World // the first release, so that fixtures change no figure
	rows  map[string]measureRow
	parts map[[2]*Release]partsByArea // by a release and the one that it is summed from
	areas map[coverage]func() []*Area
}

// partsByArea gives the smaller areas that each area is summed from.
type partsByArea func() map[*Area][]*Area

// A coverage decides which areas a source has figures for.
type coverage struct {
	release            *Release
	dataset, countries string
	rows               int
}

func newServiceFigures(w *World, rows []measureRow) *serviceFigures {
	f := &serviceFigures{
		world: w, rows: map[string]measureRow{},
		parts: map[[2]*Release]partsByArea{}, areas: map[coverage]func() []*Area{},
	}
	for _, row := range rows {
		f.rows[row.ID] = row
	}
	return f
}

// A figure gives an area's value in one period.
type figure func(a *Area) float64

// of returns the recipe for a partition that has n rows in each period.
func (f *serviceFigures) of(p *Partition, n int) func() [][]Record {
	release := f.world.Home(p)
	parts := f.partsOf(p.Measure.ID, release)
	if p.Measure.ID == "population-density" {
		parts = f.partsOf("population", release)
	}
	scope := coverage{release: release, dataset: p.Dataset, countries: strings.Join(p.Countries, " "), rows: n}
	if f.areas[scope] == nil {
		f.areas[scope] = sync.OnceValue(func() []*Area { return published(release, p, n) })
	}
	covered := f.areas[scope]
	return func() [][]Record {
		areas := covered()
		periods := make([][]Record, len(p.Periods))
		for i, period := range p.Periods {
			periods[i] = make([]Record, len(areas))
			record := f.recordOf(p, yearOf(period), areas, parts)
			for j, a := range areas {
				periods[i][j] = record(a)
				periods[i][j].AreaCode = a.Code
			}
		}
		return periods
	}
}

// published picks the n areas that a source has figures for. The sources of
// one dataset agree, and wards come in whole councils, as elections do.
func published(r *Release, p *Partition, n int) []*Area {
	areas := slices.DeleteFunc(slices.Clone(r.Areas()), func(a *Area) bool {
		return !slices.Contains(p.Countries, a.Country.Code)
	})
	if len(areas) == n {
		return areas
	}
	salt := Scramble(p.Dataset, uint64(p.Geography.CodeYear))
	lot := func(a *Area) uint64 {
		if a.Geography == Ward {
			return Scramble(a.Parent, salt)
		}
		return Scramble(a.Code, salt)
	}
	slices.SortFunc(areas, func(a, b *Area) int { return cmp.Or(cmp.Compare(lot(a), lot(b)), a.Number-b.Number) })
	return slices.SortedFunc(slices.Values(areas[:n]), func(a, b *Area) int { return a.Number - b.Number })
}

// recordOf returns the maker of a partition's records for one year.
func (f *serviceFigures) recordOf(p *Partition, year int, areas []*Area, parts partsByArea) func(*Area) Record {
	votes := func(party string) figure {
		return f.amount("party-votes", map[string]string{"party": party}, p.SeriesDataset, year, nil)
	}
	var value figure
	switch id := p.Measure.ID; {
	case id == "winning-party":
		parties := f.rows["party-votes"].siblings("party", "", p.SeriesDataset)
		counts := map[string]figure{}
		for _, party := range parties {
			counts[party] = votes(party)
		}
		return func(a *Area) Record {
			return Record{Category: slices.MaxFunc(parties, func(x, y string) int {
				return cmp.Compare(counts[x](a), counts[y](a))
			})}
		}
	case id == "valid-votes" || id == "effective-votes":
		value = votes("")
	case id == "party-vote-share":
		party, all := votes(p.Members["party"]), votes("")
		value = func(a *Area) float64 { return Round(100*party(a)/all(a), 2) }
	case id == "population-density":
		people := f.amount("population", nil, "", year, parts)
		value = func(a *Area) float64 { return Round(1e6*people(a)/squareMetres(a.Bound), 1) }
	case p.Measure.ValueKind == "ordinal":
		value = ranks(p.Dataset, areas, strings.HasSuffix(id, "-decile"))
	case p.Measure.Aggregation.Kind == Extensive:
		value = f.amount(id, p.Members, p.SeriesDataset, year, parts)
	default:
		level, places := f.rows[id].Figures.level(p.key, year), f.rows[id].Figures.Places
		value = func(a *Area) float64 { return Round(level(a), places) }
	}
	places := f.rows[p.Measure.ID].Figures.Places
	return func(a *Area) Record {
		r := Record{Value: value(a)}
		if p.Measure.Uncertainty != nil {
			r.Interval = &Interval{Lower: Round(r.Value*0.98, places), Upper: Round(r.Value*1.02, places)}
		}
		return r
	}
}

// level spreads a range over the map. Each area grows at a slow rate of its own.
func (r figureRange) level(name string, year int) figure {
	salt := Scramble(name, 0)
	return func(a *Area) float64 {
		height := float64(0.8*nearness(a)) + float64(0.2*noiseAt(salt, a))
		growth := float64(float64(year-2024) * (float64(0.008*noiseAt(salt+1, a)) - 0.002))
		return (r.Low + float64((r.High-r.Low)*height)) * (1 + growth)
	}
}

// amount returns a figure that adds up: a member to its parent, and the parts of
// an area to the area. It is worked out in whole units of its last decimal place.
func (f *serviceFigures) amount(
	id string, members map[string]string, dataset string, year int, parts partsByArea,
) figure {
	row := f.rows[id]
	level, scale := row.Figures.level(id, year), math.Pow10(row.Figures.Places)
	units := func(a *Area) float64 { return math.Round(level(a) * scale * sizeOf(a.Geography)) }
	for _, d := range row.Dimensions {
		if member := members[d.ID]; member != "" {
			units = row.portion(d, member, dataset, units)
		}
	}
	if parts == nil {
		return func(a *Area) float64 { return units(a) / scale }
	}
	within := parts()
	return func(a *Area) (sum float64) {
		for _, part := range within[a] {
			sum += units(part)
		}
		return sum / scale
	}
}

// sizeOf returns about how many local authorities an area of a geography is worth.
func sizeOf(geography string) float64 {
	switch geography {
	case "itl1":
		return 30
	case "itl2":
		return 8
	case "itl3":
		return 2
	case Constituency:
		return 0.55
	case Ward, msoa:
		return 0.044
	case LSOA:
		return 0.009
	case dataZone:
		return 0.004
	}
	return 1
}

// portion returns a member's part of a whole. Siblings lie end to end along
// their parent, and each area moves the cuts between them a little.
func (row measureRow) portion(d dimensionRow, member, dataset string, whole figure) figure {
	if member == d.Total || d.Members == member {
		return whole
	}
	if parent := d.Parents[member]; parent != "" {
		whole = row.portion(d, parent, dataset, whole)
	}
	siblings := row.siblings(d.ID, d.Parents[member], dataset)
	sizes := make([]float64, len(siblings))
	for i, sibling := range siblings {
		sizes[i] = cmp.Or(d.Sizes[sibling], 1)
	}
	if len(sizes) == 1 { // the rest of the total is not published
		sizes = append(sizes, 4)
	}
	cut := func(i int) figure {
		before, all := sum(sizes[:i]), sum(sizes)
		if i == 0 || i == len(sizes) {
			return func(*Area) float64 { return before / all }
		}
		salt, play := Scramble(d.ID+d.Parents[member], uint64(i)), 0.9*min(sizes[i-1], sizes[i])
		return func(a *Area) float64 { return (before + float64(play*(noiseAt(salt, a)-0.5))) / all }
	}
	i := slices.Index(siblings, member)
	from, to := cut(i), cut(i+1)
	return func(a *Area) float64 {
		total := whole(a)
		return math.Round(total*to(a)) - math.Round(total*from(a))
	}
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// siblings returns the members of a dimension that a dataset publishes directly
// below a parent, which is "" for the whole.
func (row measureRow) siblings(dimension, parent, dataset string) (members []string) {
	d := row.Dimensions[slices.IndexFunc(row.Dimensions, func(d dimensionRow) bool { return d.ID == dimension })]
	for _, group := range row.Groups {
		for _, series := range group.Series {
			_, member, ok := strings.Cut(series, " "+dimension+"=")
			if ok && group.Dataset == dataset && member != d.Total && d.Parents[member] == parent {
				members = append(members, member)
			}
		}
	}
	return members
}

// partsOf returns the areas that each area of r is summed from for a measure, or
// nil if its figures are its own. A part belongs to the area that holds its centre.
func (f *serviceFigures) partsOf(id string, r *Release) partsByArea {
	geography, release, _ := strings.Cut(f.rows[id].Figures.SummedFrom, "/")
	if geography == "" || sizeOf(r.Geography.ID) <= sizeOf(geography) {
		return nil
	}
	pair := [2]*Release{r, f.world.Release(geography, release)}
	if f.parts[pair] == nil {
		f.parts[pair] = sync.OnceValue(func() map[*Area][]*Area {
			parts := map[*Area][]*Area{}
			var whole *Area // of the previous part, and so usually of this one
			for _, part := range pair[1].Areas() {
				if centre := part.Bound.Center(); whole == nil || !whole.Bound.Contains(centre) {
					whole = r.At(centre)[0]
				}
				parts[whole] = append(parts[whole], part)
			}
			return parts
		})
	}
	return f.parts[pair]
}

// ranks numbers areas from 1, or puts them in tenths.
func ranks(name string, areas []*Area, tenths bool) figure {
	level, heights := figureRange{High: 1}.level(name, 2024), map[*Area]float64{}
	for _, a := range areas {
		heights[a] = level(a)
	}
	order := slices.SortedFunc(slices.Values(areas), func(a, b *Area) int {
		return cmp.Or(cmp.Compare(heights[b], heights[a]), a.Number-b.Number)
	})
	for i, a := range order {
		if tenths {
			i = 10 * i / len(order)
		}
		heights[a] = float64(i + 1)
	}
	return func(a *Area) float64 { return heights[a] }
}
