//go:build !race

package conformance_test

import (
	"bytes"
	"io"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func catalogue(t *check) {
	ctx, c := t.Context(), t.c
	theme := find(t, one(c.Themes(ctx, atlas.ThemeQuery{})).ok(t),
		func(theme atlas.Theme) bool { return theme.DatasetCount > 0 })
	datasets := one(c.FindDatasets(ctx, atlas.DatasetQuery{Theme: theme.ID})).ok(t)
	assert.Len(t, datasets, theme.DatasetCount)
	assert.Equal(t, datasets[0], one(c.Dataset(ctx, datasets[0].ID)).ok(t))
	module := find(t, one(c.Modules(ctx, atlas.ModuleQuery{})).ok(t),
		func(m atlas.Module) bool { return m.DatasetCount > 0 })
	assert.Len(t, one(c.FindDatasets(ctx, atlas.DatasetQuery{Module: module.ID})).ok(t), module.DatasetCount)

	population := one(c.Measure(ctx, "population")).ok(t)
	assert.Len(t, one(c.Measures(ctx)).ok(t), 51)
	for _, m := range one(c.FindMeasures(ctx, atlas.MeasureQuery{
		Text: "population", Theme: population.Theme, Topic: population.Topic,
	})).ok(t) {
		assert.Equal(t, population.Topic, m.Topic)
	}

	local := one(
		c.Attribution(ctx, atlas.AttributionQuery{Measures: []string{"turnout"}, MeasureDataset: "local-election"}),
	).ok(t)
	assert.Equal(t, "local-election", local.Resources[0].ID)
	credits := one(c.Attribution(ctx, atlas.AttributionQuery{
		Measures: []string{
			"population",
		},
		BoundaryReleases: []atlas.BoundaryReleaseID{{Geography: "ward"}},
		Crosswalks:       []string{wardsToAuthorities},
	})).ok(t)
	for _, kind := range []string{"dataset", "boundaryRelease", "crosswalk"} {
		assert.Contains(t, credits.Text,
			find(t, credits.Resources, func(r atlas.Credit) bool { return r.Kind == kind }).Publisher)
	}
}

func figures(t *check) {
	ctx, c, area := t.Context(), t.c, t.at(authorities)
	table := all(
		c.Observations(ctx, atlas.ObservationQuery{Measure: "population", Geography: area.Geography, Period: "2024"}),
	).ok(t)
	want := find(t, table, func(o atlas.Observation) bool { return o.AreaCode == area.Code })

	named := atlas.ObservationQuery{
		Measure:         "population",
		Geography:       area.Geography,
		Place:           area.Code,
		BoundaryRelease: area.BoundaryRelease,
	}
	withName := want
	withName.AreaName = area.Name
	assert.Equal(t, "people", want.Unit)
	assert.Equal(t, []atlas.Observation{withName}, all(c.Observations(ctx, named)).ok(t))
	gdp := atlas.ObservationQuery{Measure: "gdp", Geography: "itl1"}
	millions := all(c.Observations(ctx, gdp)).ok(t)[0]
	gdp.CanonicalUnits = true
	pounds := all(c.Observations(ctx, gdp)).ok(t)[0]
	assert.InEpsilon(t, millions.Value*1e6, pounds.Value, 1e-9)
	assert.NotEqual(t, millions.Unit, pounds.Unit)

	series := one(c.Series(ctx, atlas.SeriesQuery{Measure: "population", Place: area.Code})).ok(t)
	assert.Equal(t, want, series[len(series)-1])
	for _, place := range []string{area.Code, area.Name, "M1 1AE"} {
		v := one(c.Value(ctx, atlas.ValueQuery{Measure: "population", Place: place, Geography: area.Geography})).ok(t)
		assert.Equal(t, []any{want.Value, "2024", "localAuthority/" + area.Code},
			[]any{v.Value, v.Period, v.Place.Reference}, place)
	}
	ranked := all(c.Rankings(ctx, atlas.RankingQuery{Measure: "population", Geography: area.Geography})).ok(t)
	assert.Equal(t, want, find(t, ranked, func(r atlas.Ranking) bool { return r.AreaCode == area.Code }).Observation)

	seat := t.at(atlas.BoundaryReleaseID{Geography: "constituency", BoundaryRelease: "2024-07-uk-bgc"}).Code
	assert.NotEmpty(t, one(
		c.Value(ctx, atlas.ValueQuery{Measure: "winning-party", Place: seat, Dataset: "general-election"}),
	).ok(t).Category)
	assert.NotEmpty(t,
		one(c.Series(ctx, atlas.SeriesQuery{
			Measure: "winning-party", Place: seat, Dataset: "general-election",
		})).ok(t)[0].Category)
	life := one(c.Value(ctx,
		atlas.ValueQuery{
			Measure: "life-expectancy", Place: area.Code, Dimensions: map[string]string{"sex": "male"},
		})).ok(t)
	assert.Less(t, life.Interval.Lower, life.Value)

	q := atlas.ValueQuery{
		Measure:    "party-vote-share",
		Place:      seat,
		Dataset:    "general-election",
		Dimensions: map[string]string{"party": "lab,con"},
	}
	values := one(c.ValueBreakdown(ctx, q)).ok(t)
	lines := one(c.SeriesBreakdown(ctx,
		atlas.SeriesQuery{Measure: q.Measure, Place: seat, Dataset: q.Dataset, Dimensions: q.Dimensions})).ok(t)
	require.Len(t, values, 2)
	assert.ErrorIs(t, one(c.Value(ctx, q)).err, atlas.ErrAmbiguous)
	for i, part := range values {
		q.Dimensions = map[string]string{"party": part.Members["party"].Code}
		assert.Equal(t, part.Result, one(c.Value(ctx, q)).ok(t))
		assert.Equal(t, part.Members, one(c.ValueBreakdown(ctx, q)).ok(t)[0].Members)
		assert.Equal(t, part.Result.Value, lines[i].Result[len(lines[i].Result)-1].Value)
	}
	several := atlas.RankingQuery{Measure: "recorded-crimes", Dimensions: map[string]string{"offence": "*"}}
	assert.ErrorIs(t, all(c.Rankings(ctx, several)).err, atlas.ErrAmbiguous)

	var file bytes.Buffer
	require.NoError(t,
		whole(c.DownloadSeries(ctx, atlas.SeriesFileQuery{Measure: "total-jobs", Format: atlas.CSV}, &file,
			atlas.DownloadOptions{})).err)
	assert.Contains(t, file.String(), "areaCode")
}

func comparisons(t *check) {
	ctx, c, area := t.Context(), t.c, t.at(authorities)
	q := atlas.ChangeQuery{
		Measure:     "population",
		Geography:   area.Geography,
		StartPeriod: "2011",
		EndPeriod:   "2021",
		Relative:    true,
		Ascending:   true,
	}
	changes := all(c.Changes(ctx, q)).ok(t)
	assert.Len(t, changes, 361)
	assert.Less(t, *changes[0].Relative, *changes[360].Relative)
	q.Place = area.Code
	own := all(c.Changes(ctx, q)).ok(t)[0]
	assert.Contains(t, changes, own)
	assert.Equal(t, []any{"2011", "2021", area.Code, own.End.Value - own.Start.Value},
		[]any{own.Start.Period, own.End.Period, own.End.AreaCode, own.Absolute})

	lives := all(
		c.Changes(ctx, atlas.ChangeQuery{Measure: "life-expectancy", Dimensions: map[string]string{"sex": "female"}}),
	).ok(t)
	assert.NotNil(t, lives[0].IntervalsOverlap)

	other := changes[0]
	comparison := one(c.Compare(ctx, atlas.CompareQuery{
		Measure:   "population",
		Geography: area.Geography,
		Period:    "2021",
		Baseline:  area.Code,
		Place:     other.AreaCode,
	})).ok(t)
	assert.Equal(t, []any{own.End, other.End, other.End.Value - own.End.Value},
		[]any{comparison.Baseline, comparison.Place, comparison.Absolute})
	assert.InDelta(t, comparison.Absolute/own.End.Value, *comparison.Relative, 1e-6)

	similar := one(c.SimilarAreas(ctx, atlas.SimilarQuery{
		Geography: area.Geography,
		Code:      area.Code,
		Measures:  []string{"population", "total-jobs"},
		Period:    "2021",
		Limit:     3,
		ByRank:    true,
	})).ok(t)
	require.Len(t, similar, 3)
	assert.Equal(t,
		find(t, changes, func(c atlas.Change) bool { return c.AreaCode == similar[0].AreaCode }).End.Value,
		similar[0].Values["population"])
}

func conversions(t *check) {
	ctx, c, area := t.Context(), t.c, t.at(authorities)
	source := all(c.Observations(ctx,
		atlas.ObservationQuery{Measure: "population", Geography: "ward", Period: "2022", Via: atlas.ViaPages})).ok(t)
	converted := all(c.Convert(ctx, atlas.ConvertQuery{
		Measure:   "population",
		Geography: "ward",
		CodeYear:  2023,
		Period:    "2022",
		Crosswalk: wardsToAuthorities,
	})).ok(t)
	assert.Equal(t, total(source, func(o atlas.Observation) float64 { return o.Value }),
		total(converted, func(v atlas.ConvertedValue) float64 { return v.Value }))
	own := find(t, converted, func(v atlas.ConvertedValue) bool { return v.AreaCode == area.Code })
	assert.Equal(t, []any{authorities, "2022", "exact"}, []any{own.BoundaryReleaseID, own.Period, own.Method})

	sum := one(c.Value(ctx, atlas.ValueQuery{
		Measure:   "population",
		Geography: "ward",
		Place:     "localAuthority/" + area.Code,
		From:      wards,
		Crosswalk: wardsToAuthorities,
	})).ok(t)
	assert.Equal(t, []any{own.Value, area.Name}, []any{sum.Value, sum.Place.Name})

	a := one(c.Analyses(ctx, atlas.AnalysisQuery{Measure: "road-collisions"})).ok(t)[0]
	q := atlas.AnalysisPlanQuery{
		Measure:   a.Measure,
		Geography: a.From.Type,
		CodeYear:  a.From.CodeYear,
		Period:    a.Periods[0],
		To:        a.To,
	}
	plan := one(c.PlanAnalysis(ctx, q)).ok(t)
	assert.Equal(t, a, plan.Analysis)
	planned := all(c.Convert(ctx, atlas.ConvertQuery{
		Measure:   q.Measure,
		Geography: q.Geography,
		CodeYear:  q.CodeYear,
		Period:    q.Period,
		Crosswalk: a.Crosswalk,
		Path:      a.Path,
	})).ok(t)
	assert.Len(t, planned, plan.CoveredAreaCount)
	series := one(c.Series(ctx, atlas.SeriesQuery{
		Measure:   q.Measure,
		Geography: q.Geography,
		CodeYear:  q.CodeYear,
		Place:     planned[0].AreaCode,
		To:        a.To,
	})).ok(t)
	assert.Equal(t, planned[0].Value, series[0].Value)

	q.Period = "1066"
	assert.Equal(t, "not-comparable", one(c.PlanAnalysis(ctx, q)).ok(t).Status)

	restated := one(c.Series(ctx,
		atlas.SeriesQuery{
			Measure: "population", Place: area.Code, On: atlas.BoundaryReleaseID{Geography: "localAuthority"},
		})).ok(t)
	assert.Equal(t, area.Code, restated[0].AreaCode)
}

func mapping(t *check) {
	ctx, c, id := t.Context(), t.c, atlas.MapID(authorities)
	assert.Contains(t, one(c.MapResources(ctx)).ok(t), id)
	m := one(c.MapResource(ctx, id)).ok(t)
	assert.Equal(t, m.Layer, one(c.TileJSON(ctx, id)).ok(t).VectorLayers[0].ID)
	outlines, err := m.OutlineFile(atlas.GeoJSON, atlas.DetailLow)
	require.NoError(t, err)
	for _, f := range []atlas.File{m.Archive, outlines} {
		require.NoError(t, whole(c.Download(ctx, f, io.Discard, atlas.DownloadOptions{})).err)
	}

	// In 2022 the population is published for wards and constituencies too.
	exact := atlas.JoinQuery{Measure: "population", Period: "2022", Geography: "localAuthority", CodeYear: 2023}
	want := whole(c.MapView(ctx, atlas.MapQuery{
		Map: id, Box: atlas.Box{-2, 53, -1, 54}, Zoom: 4, Join: exact,
	})).ok(t).Join
	for _, q := range []atlas.JoinQuery{{}, {Geography: "localAuthority"}, {CodeYear: 2023}} {
		q.Measure = exact.Measure
		q.Period = exact.Period
		assert.Equal(t, want, one(c.JoinTable(ctx, id, q)).ok(t))
	}
	assert.Equal(t, "2024", one(c.JoinTable(ctx, id, atlas.JoinQuery{Measure: "total-jobs"})).ok(t).Period)
	assert.ErrorIs(t,
		one(c.JoinTable(ctx, id, atlas.JoinQuery{Measure: "population", Period: "1066", CodeYear: 2023})).err,
		atlas.ErrInvalidInput)

	// In 2020 this one is published on the codes of 2019 and of 2021.
	for release, year := range map[string]string{"2019-12-uk-bgc": "2019", "2021-12-uk-bgc": "2021"} {
		one(c.JoinTable(ctx, atlas.MapID{Geography: "localAuthority", BoundaryRelease: release},
			atlas.JoinQuery{Measure: "unemployment-rate", Period: "2020"})).ok(t)
		asked := t.srv.Requests()
		assert.Equal(t, year, asked[len(asked)-1].Query.Get("codeYear"))
	}
}

func files(t *check) {
	ctx, c := t.Context(), t.c
	one(c.Release(ctx)).ok(t)
	export := slices.MinFunc(one(c.Exports(ctx)).ok(t),
		func(a, b atlas.Export) int { return a.RecordCount - b.RecordCount })
	require.NoError(t, whole(c.Download(ctx, export.Files[0], io.Discard, atlas.DownloadOptions{})).err)
	lookup := slices.MinFunc(one(c.Lookups(ctx)).ok(t), func(a, b atlas.Lookup) int { return a.RowCount - b.RowCount })
	assert.Len(t, all(atlas.LookupRows[map[string]any](ctx, c, lookup.ID)).ok(t), lookup.RowCount)
}
