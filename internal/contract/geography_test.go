package contract

import (
	"fmt"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// postcode is the one id that no route lists. The service's own documentation uses it.
const postcode = "SW1A 1AA"

func (r *run) boundaries(release atlas.BoundaryReleaseID) {
	ctx, c, geography := r.ctx, r.client, release.Geography
	one(c.Boundaries(ctx)).of(r, "Boundaries")
	one(c.BoundaryReleases(ctx)).of(r, "BoundaryReleases")
	one(c.BoundaryRelease(ctx, geography, release.BoundaryRelease)).of(r, "BoundaryRelease")
	chosen, ok := one(c.ResolveBoundaryRelease(ctx, atlas.BoundaryDateQuery{
		Geography: geography, Date: fmt.Sprint(yearOf(release), "-12-31"),
	})).of(r, "ResolveBoundaryRelease")
	if ok && chosen.Previous != "" {
		one(c.CompareBoundaryReleases(ctx, atlas.BoundaryComparisonQuery{
			Geography: geography, From: chosen.Previous, To: chosen.BoundaryRelease,
		})).of(r, "CompareBoundaryReleases")
	}
}

// positions places a postcode, and expects each call about its point to find the same area.
func (r *run) positions(release atlas.BoundaryReleaseID) {
	ctx, c := r.ctx, r.client
	scope := atlas.Scope{Releases: []string{release.Geography + "/" + release.BoundaryRelease}}
	placed, ok := one(c.Postcode(ctx, postcode, scope)).of(r, "Postcode")
	if !ok || placed.Point == nil {
		return
	}
	same := func(method string, got []atlas.Placement) {
		r.equal(method, "the area of "+postcode, codes(placed.Placements), codes(got))
	}
	position := atlas.Position{Point: *placed.Point}
	if results, ok := first(1, c.Postcodes(ctx, []string{postcode}, scope)).of(r, "Postcodes"); ok {
		same("Postcodes", results[0].Postcode.Placements)
	}
	if found, ok := one(c.FindContaining(ctx, atlas.ContainsQuery{Position: position, Scope: scope})).
		of(r, "FindContaining"); ok {
		same("FindContaining", found)
	}
	if results, ok := first(1, c.Locate(ctx, []atlas.Point{position.Point}, scope)).of(r, "Locate"); ok {
		same("Locate", results[0].Placements)
	}
	one(c.Near(ctx, atlas.NearQuery{Position: position, Scope: scope})).of(r, "Near")
	one(c.ConvertCoordinate(ctx, atlas.CoordinateQuery{Position: position, To: atlas.BritishGrid})).
		of(r, "ConvertCoordinate", "+Easting", "+Northing", "+GridReference")
	const side = 0.001 // degrees
	lng, lat := position.Point.Lng, position.Point.Lat
	first(1, c.Intersects(ctx, atlas.BoxQuery{
		Box:       atlas.Box{lng, lat, lng + side, lat + side},
		Geography: release.Geography, BoundaryRelease: release.BoundaryRelease, Detail: atlas.DetailMedium,
	})).of(r, "Intersects", "+Geometry")
}

func codes(placements []atlas.Placement) (all []string) {
	for _, placement := range placements {
		for _, match := range placement.Matches {
			all = append(all, match.Code)
		}
	}
	return all
}

func (r *run) paths(x atlas.Crosswalk) {
	ctx, c := r.ctx, r.client
	one(c.DescribeCrosswalk(ctx, atlas.CrosswalkQuery{Crosswalk: x.ID})).of(r, "DescribeCrosswalk", "?RecordCount")
	one(c.CrosswalkPaths(ctx, atlas.PathQuery{From: x.From, To: x.To, Purpose: atlas.PurposeMembership})).
		of(r, "CrosswalkPaths")
	one(c.RelationshipCoverage(ctx, atlas.RelationshipCoverageQuery{
		Geography: x.From.Geography, BoundaryRelease: x.From.BoundaryRelease, Relation: "within",
	})).of(r, "RelationshipCoverage")
}

func (r *run) areas(child, parent atlas.AreaID) {
	ctx, c := r.ctx, r.client
	first(onePage, c.Areas(ctx, atlas.AreaQuery{Geography: parent.Geography, BoundaryRelease: parent.BoundaryRelease})).
		of(r, "Areas")
	if area, ok := one(c.Area(ctx, parent)).of(r, "Area"); ok {
		if places, ok := one(c.FindPlaces(ctx, atlas.PlaceQuery{Text: area.Name})).of(r, "FindPlaces"); ok {
			find(r, "FindPlaces", area.Name+" by its name", places, func(p atlas.Place) bool {
				return p.Code == area.Code
			})
		}
	}
	one(c.DescribeArea(ctx, atlas.AreaDescriptionQuery{Area: parent, Metrics: true, Dossier: true})).
		of(r, "DescribeArea", "+Metrics", "+Dossier")
	one(c.AreaGeometry(ctx, child, atlas.DetailFull)).of(r, "AreaGeometry")
	one(c.AreaHistory(ctx, atlas.LineageQuery{Area: parent})).of(r, "AreaHistory")
	one(c.AreaNeighbours(ctx, atlas.NeighbourQuery{Area: child})).of(r, "AreaNeighbours")
	one(c.AreaOverlap(ctx, atlas.OverlapQuery{First: child, Second: parent})).of(r, "AreaOverlap")

	if parents, ok := one(c.AreaParents(ctx, child)).of(r, "AreaParents"); ok {
		find(r, "AreaParents", "the crosswalk's target", parents, func(p atlas.Relative) bool {
			return p.AreaID == parent
		})
	}
	one(c.AreaChildren(ctx, parent, child.Geography)).of(r, "AreaChildren")
	one(c.AreaChildGeometries(ctx, atlas.ChildGeometryQuery{
		Area: parent, Geography: child.Geography, Detail: atlas.DetailMedium,
	})).of(r, "AreaChildGeometries", "+Geometry")
	one(c.AreaAncestors(ctx, atlas.LineageQuery{Area: child, Depth: 1})).of(r, "AreaAncestors")
	one(c.AreaDescendants(ctx, atlas.LineageQuery{Area: parent, Depth: 1})).of(r, "AreaDescendants")
	one(c.AreaRelationships(ctx, atlas.RelationshipQuery{Area: child})).of(r, "AreaRelationships")
}

// rows sends one area's code to the calls that take a caller's own.
func (r *run) rows(x atlas.Crosswalk, child, parent atlas.AreaID) {
	const count = 7
	ctx, c := r.ctx, r.client
	one(c.Translate(ctx, atlas.TranslateQuery{Area: child, To: x.To})).of(r, "Translate")
	if counts, ok := whole(c.ConvertCounts(ctx, atlas.CountQuery{
		Crosswalk: x.ID, Rows: []atlas.AreaRow{{Area: child.Code, Value: count}},
	})).of(r, "ConvertCounts"); ok {
		r.equal("ConvertCounts", "total", count, counts.OutputTotal)
	}
	rows := []atlas.AreaRow{{Area: parent.Code, Value: count}}
	whole(c.ValidateAreas(ctx, atlas.ValidateQuery{
		Geography: parent.Geography, BoundaryRelease: parent.BoundaryRelease, Rows: rows,
	})).of(r, "ValidateAreas")
	whole(c.JoinRows(ctx, atlas.JoinRowsQuery{
		Geography: parent.Geography, BoundaryRelease: parent.BoundaryRelease, Rows: rows,
	})).of(r, "JoinRows")
}

func (r *run) locations(crosswalks []atlas.Crosswalk) {
	ctx, c := r.ctx, r.client
	all, ok := first(onePage, c.Locations(ctx, atlas.LocationListQuery{})).of(r, "Locations", "+MemberCodes")
	if !ok {
		return
	}
	l, ok := find(r, "Locations", "one with a box and a few members", all, func(l atlas.Location) bool {
		return len(l.MemberCodes) > 1 && len(l.MemberCodes) <= 20 && l.Box != atlas.Box{}
	})
	if !ok {
		return
	}
	one(c.Location(ctx, atlas.LocationQuery{Location: l.ID})).of(r, "Location", "+MemberCodes")
	one(c.LocationAlternatives(ctx, atlas.LocationNameQuery{Name: l.Label})).of(r, "LocationAlternatives")
	one(c.LocationGeometry(ctx, atlas.LocationQuery{Location: l.ID})).of(r, "LocationGeometry")
	one(c.LocationMembers(ctx, atlas.LocationAreaQuery{Location: l.ID})).of(r, "LocationMembers")
	one(c.CompareLocation(ctx, atlas.LocationComparisonQuery{Location: l.ID, From: "2025-06-01", To: "2026-01-01"})).
		of(r, "CompareLocation")

	upwards := slices.DeleteFunc(slices.Clone(crosswalks), func(x atlas.Crosswalk) bool {
		return x.From.Geography != l.MemberGeography || x.To.Geography == l.MemberGeography
	})
	if len(upwards) > 0 {
		x := slices.MaxFunc(upwards, func(a, b atlas.Crosswalk) int { return a.RecordCount - b.RecordCount })
		one(c.LocationParents(ctx, atlas.LocationAreaQuery{
			Location: l.ID, Geography: x.To.Geography, BoundaryRelease: x.To.BoundaryRelease, Crosswalk: x.ID,
		})).of(r, "LocationParents")
	}
}
