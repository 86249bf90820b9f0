package contract

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// onePage is the rows that are read of a listing, which then costs one request.
const onePage = 500

// A subject is what most calls ask about: a count, on a release that has a map and smaller areas within its own.
type subject struct {
	measure atlas.Measure
	source  atlas.Source
	within  atlas.Crosswalk // from the smaller areas to the release
	release atlas.BoundaryReleaseID
}

func (r *run) checkCalls() {
	ctx, c := r.ctx, r.client
	r.catalogue()
	r.exports()
	r.lookups()
	r.analyses()
	measures, _ := one(c.Measures(ctx)).of(r, "Measures")
	crosswalks, _ := one(c.Crosswalks(ctx)).of(r, "Crosswalks")
	maps, _ := one(c.MapResources(ctx)).of(r, "MapResources")
	r.locations(crosswalks)

	candidates := subjects(measures, crosswalks, maps)
	if len(candidates) == 0 {
		r.differs("Measures", "a count over time, on a release with a map and a crosswalk from smaller areas", "")
		return
	}
	s := candidates[0]
	r.measure(s)
	r.boundaries(s.release)
	r.positions(s.release)
	r.maps(s)
	r.paths(s.within)
	records, ok := first(onePage, c.CrosswalkRecords(ctx, atlas.CrosswalkQuery{Crosswalk: s.within.ID})).
		of(r, "CrosswalkRecords")
	if !ok || len(records[0].Targets) == 0 {
		return
	}
	child, parent := areaOf(s.within.From, records[0].Source.Code), areaOf(s.release, records[0].Targets[0].Code)
	r.areas(child, parent)
	r.rows(s.within, child, parent)
	r.figures(s)
}

// subjects returns those that would do. The first has a release of its codes' own year, and then the most sources.
func subjects(measures []atlas.Measure, crosswalks []atlas.Crosswalk, maps []atlas.MapID) (all []subject) {
	for _, m := range measures {
		if m.Aggregation.Kind != "extensive" || len(m.Dimensions) > 0 || len(m.Series) > 1 {
			continue
		}
		for _, source := range m.Sources {
			for _, x := range crosswalks {
				if len(source.Periods) > 1 && x.To.Geography == source.Geography.Type &&
					x.Method == "clean-containment" && slices.Contains(maps, atlas.MapID(x.To)) {
					all = append(all, subject{measure: m, source: source, within: x, release: x.To})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b subject) int {
		return cmp.Or(
			a.yearsApart()-b.yearsApart(),
			len(b.measure.Sources)-len(a.measure.Sources),
			b.within.RecordCount-a.within.RecordCount,
		)
	})
	return all
}

func (s subject) yearsApart() int {
	apart := yearOf(s.release) - s.source.Geography.CodeYear
	return max(apart, -apart)
}

// yearOf returns the year that a release's id begins with.
func yearOf(release atlas.BoundaryReleaseID) int {
	text, _, _ := strings.Cut(release.BoundaryRelease, "-")
	year, _ := strconv.Atoi(text) // 0 sorts it last
	return year
}

func (s subject) period() string { return s.source.Periods[len(s.source.Periods)-1] }

func areaOf(release atlas.BoundaryReleaseID, code string) atlas.AreaID {
	return atlas.AreaID{Geography: release.Geography, BoundaryRelease: release.BoundaryRelease, Code: code}
}

func (r *run) catalogue() {
	ctx, c := r.ctx, r.client
	one(c.Release(ctx)).of(r, "Release")
	one(c.Modules(ctx, atlas.ModuleQuery{})).of(r, "Modules")
	if datasets, ok := one(c.Datasets(ctx)).of(r, "Datasets"); ok {
		one(c.Dataset(ctx, datasets[0].ID)).of(r, "Dataset")
	}
	if themes, ok := one(c.Themes(ctx, atlas.ThemeQuery{})).of(r, "Themes"); ok {
		largest := slices.MaxFunc(themes, func(a, b atlas.Theme) int { return a.DatasetCount - b.DatasetCount })
		one(c.FindDatasets(ctx, atlas.DatasetQuery{Theme: largest.ID})).of(r, "FindDatasets", "+Theme")
	}
}

func (r *run) measure(s subject) {
	ctx, c, id := r.ctx, r.client, s.measure.ID
	one(c.Measure(ctx, id)).of(r, "Measure", "+Series", "+Aggregation")
	if found, ok := one(c.FindMeasures(ctx, atlas.MeasureQuery{Text: s.measure.Label})).of(r, "FindMeasures"); ok {
		find(r, "FindMeasures", id+" by its label", found, func(m atlas.Measure) bool { return m.ID == id })
	}
	one(c.Attribution(ctx, atlas.AttributionQuery{Measures: []string{id}})).of(r, "Attribution", "+Publisher")

	var file bytes.Buffer
	_, err := c.DownloadSeries(ctx, atlas.SeriesFileQuery{Measure: id, Format: atlas.CSV}, &file,
		atlas.DownloadOptions{})
	if r.succeeded("DownloadSeries", err) {
		header, _, _ := strings.Cut(file.String(), "\n")
		r.equal("DownloadSeries", "a column areaCode", true, strings.Contains(header, "areaCode"))
	}
}

// exports reads the smallest JSON export. The client checks it against its size and hash.
func (r *run) exports() {
	ctx, c, none := r.ctx, r.client, atlas.DownloadOptions{}
	exports, _ := one(c.Exports(ctx)).of(r, "Exports")
	var file atlas.File
	for _, export := range exports {
		if f, err := export.File(atlas.JSON); err == nil && (file.Href == "" || f.Bytes < file.Bytes) {
			file = f
		}
	}
	if file.Href == "" {
		return
	}
	_, err := c.Download(ctx, file, io.Discard, none)
	r.succeeded("Download", err)
	_, err = c.DownloadLink(ctx, file.Href, io.Discard, none)
	r.succeeded("DownloadLink", err)
	if content, err := c.OpenFile(ctx, file); r.succeeded("OpenFile", err) {
		content.Close()
	}
}

func (r *run) lookups() {
	ctx, c := r.ctx, r.client
	lookups, ok := one(c.Lookups(ctx)).of(r, "Lookups")
	if !ok {
		return
	}
	lookup := slices.MinFunc(lookups, func(a, b atlas.Lookup) int { return a.RowCount - b.RowCount })
	if rows, ok := first(-1, atlas.LookupRows[struct{}](ctx, c, lookup.ID)).of(r, "LookupRows"); ok {
		r.equal("LookupRows", "rows of "+lookup.ID, lookup.RowCount, len(rows))
	}
	file, err := lookup.File(atlas.CSV)
	if err == nil {
		_, err = c.DownloadFile(ctx, file, filepath.Join(r.folder, "lookup.csv"), atlas.DownloadOptions{})
	}
	r.succeeded("DownloadFile", err)
}

func (r *run) analyses() {
	ctx, c := r.ctx, r.client
	analyses, ok := one(c.Analyses(ctx, atlas.AnalysisQuery{})).of(r, "Analyses")
	if !ok || len(analyses[0].Periods) == 0 {
		return
	}
	a := analyses[0]
	plan, ok := one(c.PlanAnalysis(ctx, atlas.AnalysisPlanQuery{
		Measure: a.Measure, Dimensions: a.Dimensions, Geography: a.From.Type, CodeYear: a.From.CodeYear,
		Period: a.Periods[0], To: a.To,
	})).of(r, "PlanAnalysis")
	if ok {
		r.equal("PlanAnalysis", "status of a listed analysis", "available", plan.Status)
	}
	first(onePage, c.Convert(ctx, atlas.ConvertQuery{
		Measure: a.Measure, Dimensions: a.Dimensions, Geography: a.From.Type, CodeYear: a.From.CodeYear,
		Period: a.Periods[0], Crosswalk: a.Crosswalk, Path: a.Path,
	})).of(r, "Convert")
}

// figures asks for one figure in every way, and expects the same each time.
func (r *run) figures(s subject) {
	ctx, c := r.ctx, r.client
	id, geography, year, period := s.measure.ID, s.release.Geography, s.source.Geography.CodeYear, s.period()
	query := atlas.ObservationQuery{
		Measure: id, Geography: geography, CodeYear: year, Period: atlas.Latest, Via: atlas.ViaPages,
	}
	if settled, err := c.Settle(ctx, query); r.succeeded("Settle", err) {
		r.equal("Settle", "latest period", period, settled.Period)
	}
	table, ok := first(onePage, c.Observations(ctx, query)).of(r, "Observations", "+Unit", "+CodeYear")
	if !ok {
		return
	}
	// A metropolitan district is also an area of another geography, which makes its code the hardest to ask by.
	isMetropolitan := func(o atlas.Observation) bool { return strings.HasPrefix(o.AreaCode, "E08") }
	own := table[max(0, slices.IndexFunc(table, isMetropolitan))]
	other := table[len(table)-1]
	same := func(method string, got float64) {
		r.equal(method, fmt.Sprintf("%s of %s in %s", id, own.AreaCode, period), own.Value, got)
	}

	value := atlas.ValueQuery{Measure: id, Place: own.AreaCode, Geography: geography, CodeYear: year, Period: period}
	if v, ok := one(c.Value(ctx, value)).of(r, "Value"); ok {
		same("Value", v.Value)
	}
	if parts, ok := one(c.ValueBreakdown(ctx, value)).of(r, "ValueBreakdown"); ok {
		same("ValueBreakdown", parts[0].Result.Value)
	}
	series := atlas.SeriesQuery{Measure: id, Place: own.AreaCode, Geography: geography, CodeYear: year}
	if points, ok := one(c.Series(ctx, series)).of(r, "Series"); ok {
		same("Series", points[len(points)-1].Value)
	}
	one(c.SeriesBreakdown(ctx, series)).of(r, "SeriesBreakdown")
	if comparison, ok := one(c.Compare(ctx, atlas.CompareQuery{
		Measure: id, Baseline: own.AreaCode, Place: other.AreaCode, Geography: geography, CodeYear: year,
		Period: period,
	})).of(r, "Compare", "+Relative"); ok {
		same("Compare", comparison.Baseline.Value)
	}
	if changes, ok := first(1, c.Changes(ctx, atlas.ChangeQuery{
		Measure: id, Place: own.AreaCode, Geography: geography, CodeYear: year,
		StartPeriod: s.source.Periods[0], EndPeriod: period,
	})).of(r, "Changes", "+Relative"); ok {
		same("Changes", changes[0].End.Value)
	}
	if ranks, ok := first(onePage, c.Rankings(ctx, atlas.RankingQuery{
		Measure: id, Geography: geography, CodeYear: year, Period: period,
	})).of(r, "Rankings"); ok {
		largestFirst := func(a, b atlas.Ranking) int { return cmp.Compare(b.Value, a.Value) }
		r.equal("Rankings", "the largest first", true, slices.IsSortedFunc(ranks, largestFirst))
	}
	one(c.SimilarAreas(ctx, atlas.SimilarQuery{
		Geography: geography, Code: own.AreaCode, Measures: []string{id}, Period: period,
	})).of(r, "SimilarAreas")
}

func (r *run) maps(s subject) {
	ctx, c, id := r.ctx, r.client, atlas.MapID(s.release)
	join := atlas.JoinQuery{Measure: s.measure.ID, Period: s.period(), CodeYear: s.source.Geography.CodeYear}
	one(c.TileJSON(ctx, id)).of(r, "TileJSON")
	one(c.Tile(ctx, id, 0, 0, 0)).of(r, "Tile")
	one(c.JoinTable(ctx, id, join)).of(r, "JoinTable")
	if resource, ok := one(c.MapResource(ctx, id)).of(r, "MapResource"); ok {
		whole(c.MapView(ctx, atlas.MapQuery{Map: id, Box: resource.Bounds, Join: join})).of(r, "MapView")
	}
}
