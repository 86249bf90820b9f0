//go:build !race

package conformance_test

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func places(t *check) {
	ctx, c, area := t.Context(), t.c, t.at(authorities)
	assert.Len(t, one(c.FindPlaces(ctx, atlas.PlaceQuery{Text: area.Name, Limit: 1})).ok(t), 1)
	named := one(c.FindPlaces(ctx, atlas.PlaceQuery{Text: area.Name})).ok(t)
	want := []atlas.Place{find(t, named, func(p atlas.Place) bool { return p.Geography == area.Geography })}
	assert.Equal(t, want, one(c.FindPlaces(ctx, atlas.PlaceQuery{Text: area.Name, Geography: area.Geography})).ok(t))
	dated := one(
		c.FindPlaces(ctx, atlas.PlaceQuery{
			Text: area.Code, Geography: area.Geography, Date: "2023-06", Country: "GB-ENG",
		}),
	).ok(t)
	assert.Equal(t, []string{area.BoundaryRelease}, dated[0].BoundaryReleases)
	latest := one(
		c.FindPlaces(ctx, atlas.PlaceQuery{Text: area.Code, Geography: area.Geography, BoundaryRelease: "latest"}),
	).ok(t)
	assert.Equal(t, want[0].BoundaryReleases[:1], latest[0].BoundaryReleases)

	postcode := one(c.Postcode(ctx, "m11ae", atlas.Scope{})).ok(t)
	assert.Equal(t, postcode, all(c.Postcodes(ctx, []string{"M1 1AE", "ZZ9 9ZZ"}, atlas.Scope{})).ok(t)[0].Postcode)
}

func positions(t *check) {
	ctx, c, area := t.Context(), t.c, t.at(authorities)
	scope := atlas.Scope{Geographies: []string{area.Geography}, Date: "2023-06"}
	point := *one(c.Postcode(ctx, "M1 1AE", scope)).ok(t).Point
	want := one(c.FindContaining(ctx, atlas.ContainsQuery{Position: atlas.Position{Point: point}, Scope: scope})).ok(t)
	assert.Equal(t, area.Code, want[0].Matches[0].Code)
	assert.Equal(t, want, all(c.Locate(ctx, []atlas.Point{point, {Lng: 200}}, scope)).ok(t)[0].Placements)
	box := atlas.Box{point.Lng, point.Lat, point.Lng, point.Lat}
	assert.Equal(t, area.Code,
		all(c.Intersects(ctx, atlas.BoxQuery{
			Box: box, Geography: area.Geography, BoundaryRelease: area.BoundaryRelease, Detail: atlas.DetailLow,
		})).ok(t)[0].Code)

	grid := one(c.ConvertCoordinate(ctx,
		atlas.CoordinateQuery{Position: atlas.Position{Point: point}, To: atlas.BritishGrid, Digits: 4})).ok(t)
	for _, p := range []atlas.Position{
		{GridReference: grid.GridReference}, {Easting: grid.Easting, Northing: grid.Northing, Accuracy: 50_000},
	} {
		back := one(c.ConvertCoordinate(ctx, atlas.CoordinateQuery{Position: p})).ok(t).Point
		assert.InDeltaSlice(t, box[:2], []float64{back.Lng, back.Lat}, 2e-4)
		match := one(c.FindContaining(ctx, atlas.ContainsQuery{Position: p, Scope: scope})).ok(t)[0].Matches[0]
		assert.Equal(t, atlas.Match{Code: area.Code, Name: area.Name, NearBoundary: p.Accuracy > 0}, match)
	}

	near := one(c.Near(ctx, atlas.NearQuery{Position: grid, Scope: scope, Limit: 2, Within: 50_000})).ok(t)[0].Areas
	assert.Equal(t, area.ID(), near[0].ID())
	assert.Less(t, near[0].Distance, near[1].Distance)
	assert.Len(t, one(c.Near(ctx, atlas.NearQuery{Position: grid})).ok(t), 3)
}

func areas(t *check) {
	ctx, c, area, ward := t.Context(), t.c, t.at(authorities).ID(), t.at(wards).ID()
	listed := all(c.Areas(ctx, atlas.AreaQuery{Geography: area.Geography, BoundaryRelease: area.BoundaryRelease})).ok(t)
	assert.Contains(t, listed, one(c.Area(ctx, area)).ok(t))
	described := one(c.DescribeArea(ctx, atlas.AreaDescriptionQuery{
		Area: atlas.AreaID{
			Geography: area.Geography,
			Code:      area.Code,
		},
		Metrics:      true,
		Dossier:      true,
		Capabilities: true,
		Citation:     true,
		Measures:     []string{"population"},
	})).ok(t)
	assert.Less(t, described.Metrics.Box[0], described.Metrics.Centroid.Lng)

	assert.Equal(t, area, find(t, one(c.AreaParents(ctx, ward)).ok(t),
		func(r atlas.Relative) bool { return r.Crosswalk == wardsToAuthorities }).AreaID)
	up := find(t, one(c.AreaAncestors(ctx, atlas.LineageQuery{Area: ward})).ok(t),
		func(r atlas.Relationship) bool { return r.AreaID == area })
	assert.Equal(t, []any{ward, 1, "within"}, []any{up.From, up.Depth, up.Relation})
	assert.Contains(t, one(c.AreaRelationships(ctx, atlas.RelationshipQuery{Area: ward})).ok(t), up)
	find(t, one(c.AreaDescendants(ctx, atlas.LineageQuery{Area: area, Depth: 2})).ok(t),
		func(r atlas.Relationship) bool { return r.AreaID == ward })
	seat := t.at(atlas.BoundaryReleaseID{Geography: "constituency", BoundaryRelease: "2024-07-uk-bgc"}).ID()
	find(t, one(c.AreaRelationships(ctx, atlas.RelationshipQuery{Area: seat})).ok(t),
		func(r atlas.Relationship) bool { return r.ShareOfFrom > 0 })
	one(c.AreaHistory(ctx, atlas.LineageQuery{
		Area: atlas.AreaID{Geography: area.Geography, BoundaryRelease: "2024-12-uk-bgc", Code: area.Code},
	})).ok(t)

	children := one(c.AreaChildren(ctx, area, "ward")).ok(t)
	outlines := one(c.AreaChildGeometries(ctx, atlas.ChildGeometryQuery{Area: area, Geography: "ward"})).ok(t)
	assert.Len(t, outlines, len(children))
	assert.JSONEq(t, string(one(c.AreaGeometry(ctx, outlines[0].ID(), "")).ok(t)), string(outlines[0].Geometry))
	assert.Zero(t, one(c.AreaChildren(ctx, ward, "localAuthority")))
	assert.Zero(t, one(c.AreaChildGeometries(ctx, atlas.ChildGeometryQuery{Area: ward, Geography: "localAuthority"})))

	neighbours := one(c.AreaNeighbours(ctx, atlas.NeighbourQuery{Area: area})).ok(t)
	assert.Subset(t, one(c.AreaNeighbours(ctx, atlas.NeighbourQuery{Area: area, Corners: true})).ok(t), neighbours)
	assert.Equal(t, "boundary-only",
		one(c.AreaOverlap(ctx, atlas.OverlapQuery{First: area, Second: neighbours[0].ID()})).ok(t).Relation)
	overlap := one(
		c.AreaOverlap(ctx, atlas.OverlapQuery{
			First: ward, Second: atlas.AreaID{Geography: area.Geography, Code: area.Code},
		}),
	).ok(t)
	assert.Equal(t, []any{ward, described.ID(), "within"},
		[]any{overlap.First.ID(), overlap.Second.ID(), overlap.Relation})
	assert.InEpsilon(t, overlap.Area/described.Metrics.Area, overlap.ShareOfSecond, 0.01)
}

func locations(t *check) {
	ctx, c, q := t.Context(), t.c, atlas.LocationQuery{Location: "greater-manchester"}
	location := one(c.Location(ctx, q)).ok(t)
	assert.Equal(t, []atlas.Location{location},
		all(c.Locations(ctx, atlas.LocationListQuery{Text: "Greater Man"})).ok(t))
	assert.Len(t, one(c.LocationAlternatives(ctx, atlas.LocationNameQuery{Name: "Gloucestershire"})).ok(t), 2)
	assert.Contains(t, string(one(c.LocationGeometry(ctx, q)).ok(t)), "Polygon")
	for _, l := range all(c.Locations(ctx, atlas.LocationListQuery{AsOf: "2026-01-01"})).ok(t) {
		comparison := one(
			c.CompareLocation(ctx, atlas.LocationComparisonQuery{Location: l.ID, From: "2018-01-01", To: "2026-01-01"}),
		).ok(t)
		assert.ElementsMatch(t, l.MemberCodes, append(comparison.Retained, comparison.Added...))
		members := one(c.LocationMembers(ctx,
			atlas.LocationAreaQuery{Location: l.ID, BoundaryRelease: "2019-12-uk-bgc", AsOf: "2026-01-01"})).ok(t)
		for _, member := range members.Areas {
			assert.Contains(t, l.MemberCodes, member.Code)
		}
		assert.Subset(t, l.MemberCodes, members.Missing)
	}

	assert.Equal(t, "2026-05-uk-bgc",
		one(c.LocationMembers(ctx, atlas.LocationAreaQuery{Location: q.Location})).ok(t).Areas[0].BoundaryRelease)
	members := one(
		c.LocationMembers(ctx, atlas.LocationAreaQuery{
			Location: q.Location, BoundaryRelease: authorities.BoundaryRelease,
		}),
	).ok(t).Areas
	value := func(place string) atlas.Value {
		return one(c.Value(ctx, atlas.ValueQuery{
			Measure: "population", Geography: "localAuthority", Place: place,
		})).ok(t)
	}
	sum := value(location.Label)
	assert.Equal(t, total(members, func(a atlas.LocationArea) float64 { return value(a.Code).Value }), sum.Value)
	assert.Equal(t, []string{
		"location/greater-manchester", location.Label,
	}, []string{sum.Place.Reference, sum.Place.Name})

	for _, walk := range one(c.Crosswalks(ctx)).ok(t) {
		through := atlas.LocationAreaQuery{Location: q.Location, Crosswalk: walk.ID}
		switch {
		case strings.HasSuffix(walk.ID, "-scotland"), strings.HasSuffix(walk.ID, "-northern-ireland"):
			assert.NotEmpty(t, one(c.LocationMembers(ctx, atlas.LocationAreaQuery{
				Location:        q.Location,
				Crosswalk:       walk.ID,
				Geography:       walk.From.Geography,
				BoundaryRelease: walk.From.BoundaryRelease,
			})).ok(t).Missing)
		case walk.From.Geography == "constituency" && walk.To.Geography == "localAuthority":
			through.Geography = walk.From.Geography
			through.BoundaryRelease = walk.From.BoundaryRelease
			assert.Positive(t, one(c.LocationMembers(ctx, through)).ok(t).Areas[0].Share)
		case walk.From.Geography == "localAuthority" && walk.To.Geography != "localAuthority":
			through.Geography = walk.To.Geography
			through.BoundaryRelease = walk.To.BoundaryRelease
			assert.Equal(t, walk.To.Geography, one(c.LocationParents(ctx, through)).ok(t).Areas[0].Geography)
		}
	}
}

func boundaries(t *check) {
	ctx, c := t.Context(), t.c
	latest := one(c.BoundaryRelease(ctx, "localAuthority", "")).ok(t)
	assert.Contains(t, one(c.BoundaryReleases(ctx)).ok(t), latest)
	assert.Equal(t, latest.ID,
		find(t, one(c.Boundaries(ctx)).ok(t),
			func(b atlas.Boundary) bool { return b.ID == latest.Geography }).LatestRelease)
	assert.Equal(t, atlas.BoundarySelection{
		BoundaryReleaseID: authorities,
		Month:             "2023-05",
		SameMonth:         true,
		Previous:          "2022-12-uk-bgc-v2",
		Next:              "2023-12-uk-bgc",
	}, one(c.ResolveBoundaryRelease(ctx,
		atlas.BoundaryDateQuery{Geography: "localAuthority", Date: "2023-05-04", Country: "GB-WLS"})).ok(t))

	diff := one(c.CompareBoundaryReleases(ctx,
		atlas.BoundaryComparisonQuery{Geography: "localAuthority", From: "2019-12-uk-bgc", Limit: 2})).ok(t)
	assert.Equal(t, []int{382, 361, 2},
		[]int{diff.SharedCount + diff.RemovedCount, diff.SharedCount + diff.AddedCount, len(diff.Removed)})
	assert.Equal(t, latest.ID, diff.Added[0].BoundaryRelease)
	one(c.Area(ctx, diff.Removed[0].ID())).ok(t)
	measured := one(
		c.CompareBoundaryReleases(ctx, atlas.BoundaryComparisonQuery{
			Geography: "localAuthority", From: "2025-12-uk-bgc",
		}),
	).ok(t)
	assert.True(t, measured.ExtentsCompared)
	assert.Equal(t, []string{"local-authority-2025-12-uk-bgc-to-2026-05-uk-bgc-extent-continuity"}, measured.Crosswalks)
	linked := one(c.CompareBoundaryReleases(ctx,
		atlas.BoundaryComparisonQuery{
			Geography: "localAuthority", From: "2024-12-uk-bgc", To: "2025-05-uk-bgc-v2",
		})).ok(t)
	assert.Contains(t, linked.Crosswalks, "local-authority-2024-12-uk-bgc-to-2025-05-uk-bgc-v2-official-lookup")
}

func paths(t *check) {
	ctx, c, ward := t.Context(), t.c, t.at(wards)
	q := atlas.CrosswalkQuery{Crosswalk: wardsToAuthorities, Source: ward.Code}
	assert.Equal(t, wards, one(c.DescribeCrosswalk(ctx, q)).ok(t).From)
	translation := one(c.Translate(ctx, atlas.TranslateQuery{Area: ward.ID(), To: authorities})).ok(t)[0]
	assert.Equal(t,
		atlas.Translation{
			CrosswalkRecord: all(c.CrosswalkRecords(ctx, q)).ok(t)[0], To: authorities, Crosswalk: q.Crosswalk,
		},
		translation)
	later := atlas.BoundaryReleaseID{Geography: "localAuthority", BoundaryRelease: "2024-05-uk-bgc"}
	translations := one(c.Translate(ctx, atlas.TranslateQuery{Area: ward.ID(), To: later})).ok(t)
	find(t, translations, func(way atlas.Translation) bool { return way.Path != "" })

	direct := one(c.CrosswalkPaths(ctx,
		atlas.PathQuery{From: wards, To: authorities, Purpose: atlas.PurposeMembership, Measure: "population"})).ok(t)
	assert.Equal(t, []string{"available", "available", q.Crosswalk},
		[]string{direct.Status, direct.MeasureStatus, direct.Paths[0].Steps[0].Crosswalk})
	assert.Equal(t, direct.Paths, one(
		c.CrosswalkPaths(ctx, atlas.PathQuery{From: wards, To: authorities, Operation: "containment-aggregation"}),
	).ok(t).Paths)
	assert.Subset(t, one(c.CrosswalkPaths(ctx, atlas.PathQuery{From: wards})).ok(t).Paths, direct.Paths)
	none := one(c.CrosswalkPaths(ctx,
		atlas.PathQuery{
			From: wards, To: atlas.BoundaryReleaseID{Geography: "dataZone", BoundaryRelease: "2021-ni"},
		})).ok(t)
	assert.Empty(t, none.Paths)

	coverage := one(c.RelationshipCoverage(ctx,
		atlas.RelationshipCoverageQuery{Geography: "ward", BoundaryRelease: wards.BoundaryRelease})).ok(t)
	assert.Contains(t, coverage.Crosswalks, q.Crosswalk)
	assert.Equal(t, coverage.AreaCount, coverage.RelatedAreaCount)
	gaps := one(
		c.RelationshipCoverage(ctx, atlas.RelationshipCoverageQuery{
			Geography: "ward", Relation: "successor", Limit: 2,
		}),
	).ok(t)
	require.Len(t, gaps.Uncovered, 2)
	one(c.Area(ctx, gaps.Uncovered[0].ID())).ok(t)
}
