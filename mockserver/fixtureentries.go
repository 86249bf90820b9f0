package mockserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/planar"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

func (a AreaFixture) ref() world.AreaRef { return world.AreaRef{Geography: a.Geography, Code: a.Code} }

func (a AreaFixture) apply(e *world.Editor) error {
	switch {
	case !validID.MatchString(a.Geography):
		return errors.New("the geography must be " + idRule)
	case !validID.MatchString(a.Code) || a.Code != strings.ToUpper(a.Code):
		return errors.New("the code must be capital " + idRule)
	case a.Release != "" && !validID.MatchString(a.Release):
		return errors.New("the release must be " + idRule)
	case strings.TrimSpace(a.Name) == "":
		return errors.New("the name is missing")
	}
	shape, err := parseOutline(a.Outline)
	if err != nil {
		return fmt.Errorf("outline: %w", err)
	}
	return e.SetArea(world.AreaSpec{
		AreaRef: a.ref(), Name: a.Name, Aliases: a.Aliases, Release: a.Release, Parents: a.Parents, Shape: shape,
	})
}

// parseOutline returns nil if there is no outline.
func parseOutline(data json.RawMessage) (orb.MultiPolygon, error) {
	if data == nil || string(data) == "null" {
		return nil, nil
	}
	var shape orb.MultiPolygon
	if geometry, err := geojson.UnmarshalGeometry(data); err == nil {
		switch g := geometry.Geometry().(type) {
		case orb.Polygon:
			shape = orb.MultiPolygon{g}
		case orb.MultiPolygon:
			shape = g
		}
	}
	if len(shape) == 0 {
		return nil, errors.New("want a GeoJSON Polygon or MultiPolygon")
	}
	for _, polygon := range shape {
		for _, ring := range polygon {
			if len(ring) < 4 || !ring.Closed() {
				return nil, errors.New("a ring needs at least 4 positions, and must end where it starts")
			}
			if slices.ContainsFunc(ring, offGlobe) {
				return nil, errNotDegrees
			}
		}
		if planar.Area(polygon) <= 0 {
			return nil, errors.New("a polygon has no area")
		}
	}
	return shape, nil
}

var errNotDegrees = errors.New("a position is a longitude and a latitude, in degrees")

func offGlobe(p orb.Point) bool { return math.Abs(p.Lon()) > 180 || math.Abs(p.Lat()) > 90 }

var fullPostcode = regexp.MustCompile(`^[A-Z]{1,2}[0-9][A-Z0-9]?[0-9][A-Z]{2}$`)

func (p PostcodeFixture) compact() string {
	return strings.ToUpper(strings.Join(strings.Fields(p.Postcode), ""))
}

func (p PostcodeFixture) apply(e *world.Editor) error {
	if !fullPostcode.MatchString(p.compact()) {
		return errors.New("it is not a full postcode")
	}
	if _, err := time.Parse("2006-01", p.Terminated); err != nil && p.Terminated != "" {
		return fmt.Errorf("terminated is %q, not a month such as 2020-06", p.Terminated)
	}
	var point *orb.Point
	if p.Point != nil {
		if len(p.Point) != 2 || offGlobe(orb.Point(p.Point)) {
			return fmt.Errorf("point: %w", errNotDegrees)
		}
		point = new(orb.Point(p.Point))
	}
	return e.SetPostcode(p.compact(), p.Areas, point, p.Terminated)
}

func (x CrosswalkFixture) apply(e *world.Editor) error {
	if len(x.Rows) == 0 {
		return errors.New("it has no rows")
	}
	const rounding = 1e-6
	links, totals, seen := map[string][]world.Link{}, map[string]float64{}, map[[2]string]bool{}
	for i, row := range x.Rows {
		weight, pair := cmp.Or(row.Weight, 1), [2]string{row.Source, row.Target}
		totals[row.Source] += weight
		switch {
		case seen[pair]:
			return entryError("rows", i, row.Source, errGivenTwice)
		case weight < 0 || totals[row.Source] > 1+rounding:
			return entryError("rows", i, row.Source,
				errors.New("a source's weights must be above 0, and add up to at most 1"))
		}
		links[row.Source], seen[pair] = append(links[row.Source], world.Link{Code: row.Target, Weight: weight}), true
	}
	for _, source := range world.SortedKeys(links) {
		if err := e.SetLinks(world.AreaRef{Geography: x.From, Code: source}, x.To, links[source]); err != nil {
			return fmt.Errorf("source %q: %w", source, err)
		}
	}
	return nil
}

func (o ObservationFixture) apply(e *world.FigureEditor) error {
	var records []world.Record
	for code, value := range o.Values {
		records = append(records, world.Record{AreaCode: code, Value: value})
	}
	for code, category := range o.Categories {
		records = append(records, world.Record{AreaCode: code, Category: category})
	}
	for _, code := range o.Missing {
		records = append(records, world.Record{AreaCode: code, Null: true})
	}
	slices.SortFunc(records, func(a, b world.Record) int { return cmp.Compare(a.AreaCode, b.AreaCode) })
	for i, r := range records {
		if i > 0 && r.AreaCode == records[i-1].AreaCode {
			return fmt.Errorf("area %q is given twice", r.AreaCode)
		}
	}
	switch {
	case !validID.MatchString(o.Measure) || (o.Dataset != "" && !validID.MatchString(o.Dataset)):
		return errors.New("a measure or a dataset must be " + idRule)
	case !validID.MatchString(o.Period):
		return errors.New("the period must be " + idRule)
	case o.CodeYear != 0 && (o.CodeYear < 1000 || o.CodeYear > 9999):
		return fmt.Errorf("the code year %d is not a year", o.CodeYear)
	case len(records) == 0:
		return errors.New("it has no values, categories or missing areas")
	case slices.Contains(slices.Collect(maps.Values(o.Categories)), ""):
		return errors.New("a category is empty")
	}
	return e.Set(world.Figures{
		Series:    world.SeriesKey{Measure: o.Measure, Members: o.Dimensions, Dataset: o.Dataset},
		Geography: world.SourceGeography{Type: o.Geography, CodeYear: o.CodeYear},
		Period:    o.Period,
		Unit:      o.Unit,
		Records:   records,
	})
}
