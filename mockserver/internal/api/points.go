package api

import (
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const maxBatch = 100

const coordinateParameters = "lng lon longitude lat crs easting northing gridref accuracy"

// A lookupResult is what one release holds at a point. Without its status and
// matches it describes the release alone.
type lookupResult struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease,omitempty"`
	*releaseFacts
	Status               string       `json:"status,omitempty"`
	Reason               string       `json:"reason,omitempty"`
	Detail               string       `json:"detail,omitempty"`
	PositionalToleranceM float64      `json:"positionalToleranceM,omitempty"`
	Matches              []pointMatch `json:"matches,omitzero"`
}

type pointMatch struct {
	areaName
	Containment         string   `json:"containment,omitempty"`
	DistanceToBoundaryM *float64 `json:"distanceToBoundaryM,omitempty"`
	NearBoundary        bool     `json:"nearBoundary"`
}

// A view is how much of a lookup an answer shows.
type view int

const (
	fullView    view = iota // results say how their release was chosen
	batchView               // that is said once, for the whole batch
	compactView             // it is not said, and matches are bare
)

type pointCountry struct {
	Code            *string `json:"code"`
	DeterminedBy    string  `json:"determinedBy"`
	Area            string  `json:"area,omitempty"`            // whose code shows the country
	BoundaryRelease string  `json:"boundaryRelease,omitempty"` // of countries, if no area matched
}

// A finder returns the areas of a release at some place. On a border there are several.
type finder func(*world.Release) []*world.Area

func (p point) areasIn(r *world.Release) []*world.Area { return r.At(p.position()) }

// locate returns the country of a point, and what each release of the scope has there.
func (c *Call) locate(s scope, p point, find finder, v view) (pointCountry, []lookupResult) {
	var country pointCountry
	results := s.releases(v)
	for i, scoped := range s {
		results[i].Matches = []pointMatch{}
		r := scoped.release
		if r == nil {
			continue
		}
		if v != compactView {
			results[i].PositionalToleranceM = toleranceAt(p, r)
		}
		for _, a := range find(r) {
			results[i].Matches = append(results[i].Matches, matchPoint(r, a, p, v))
			country = cmp.Or(country, pointCountry{
				Code: &a.Country.Code, DeterminedBy: "area-code", Area: areaID(r, a),
			})
		}
	}
	if country.Code == nil {
		country = c.countryByBorders(find)
	}
	for i, scoped := range s {
		if scoped.release != nil {
			results[i].explain(scoped.release, country)
		}
	}
	return country, results
}

// countryByBorders goes by local authorities, which fill the countries of both catalogues.
func (c *Call) countryByBorders(find finder) pointCountry {
	authorities := c.world.Release(world.LocalAuthority, "")
	country := pointCountry{
		DeterminedBy: "country-boundary", BoundaryRelease: cmp.Or(c.world.Release("country", ""), authorities).ID,
	}
	if homes := find(authorities); len(homes) > 0 {
		country.Code = &homes[0].Country.Code
	}
	return country
}

// explain gives a result its status.
func (result *lookupResult) explain(r *world.Release, country pointCountry) {
	if len(result.Matches) > 0 {
		result.Status = "matched"
		return
	}
	result.Status = "outside-coverage"
	result.Detail = "No area of this release holds the point."
	switch {
	case country.Code == nil:
		result.Reason = "outside-uk-boundaries"
	case !r.Covers(*country.Code):
		result.Reason = "country-not-covered"
	default:
		result.Status = "no-match"
	}
}

func matchPoint(r *world.Release, a *world.Area, p point, v view) pointMatch {
	distance := a.DistanceToBorder(p.position())
	m := pointMatch{areaName: areaNameOf(r, a), NearBoundary: distance <= toleranceAt(p, r)}
	if v == compactView {
		m.Aliases = nil
		return m
	}
	m.Containment = "interior"
	m.DistanceToBoundaryM = new(world.Round(distance, 2))
	if distance == 0 {
		m.Containment = "boundary"
	}
	return m
}

// lookupSummary counts the results of a batch.
type lookupSummary struct {
	Lookups         int `json:"lookups"`
	Matched         int `json:"matched"`
	NoMatch         int `json:"noMatch"`
	OutsideCoverage int `json:"outsideCoverage"`
	Unresolved      int `json:"unresolved"`
	NearBoundary    int `json:"nearBoundary"`
}

func (s *lookupSummary) add(results []lookupResult) {
	for _, r := range results {
		s.Lookups++
		switch r.Status {
		case "matched":
			s.Matched++
		case "no-match":
			s.NoMatch++
		case "outside-coverage":
			s.OutsideCoverage++
		default:
			s.Unresolved++
		}
		if slices.ContainsFunc(r.Matches, func(m pointMatch) bool { return m.NearBoundary }) {
			s.NearBoundary++
		}
	}
}

type located struct {
	Point   point          `json:"point"`
	Country pointCountry   `json:"country"`
	Results []lookupResult `json:"results"`
}

type postcodeRef struct {
	Postcode string         `json:"postcode"`
	Status   string         `json:"status"`
	Href     string         `json:"href"`
	Source   postcodeSource `json:"source"`
}

type containingAreas struct {
	located
	Date         string       `json:"date,omitempty"`
	BoundaryRule string       `json:"boundaryRule"`
	Note         string       `json:"note"`
	Postcode     *postcodeRef `json:"postcode,omitempty"`
}

func (c *Call) contains() (*Reply, error) {
	s, err := c.scope(defaultScope...)
	if err != nil {
		return nil, err
	}
	data := containingAreas{Date: c.query.Get("date"), BoundaryRule: "included", Note: world.Note}

	var find finder
	if c.query.Has("postcode") {
		if slices.ContainsFunc(strings.Fields(coordinateParameters), c.query.Has) {
			return nil, invalidQuery("Give a postcode or a coordinate, but not both.")
		}
		found, err := c.placedPostcode(c.query.Get("postcode"), http.StatusNotFound)
		if err != nil {
			return nil, err
		}
		data.Point = *found.point
		find = found.areasIn
		data.Postcode = &postcodeRef{
			Postcode: found.Postcode, Status: found.Status, Href: found.href(), Source: postcodeDirectory,
		}
	} else {
		data.Point, err = c.queryPoint()
		if err != nil {
			return nil, err
		}
		find = data.Point.areasIn
	}
	data.Country, data.Results = c.locate(s, data.Point, find, fullView)
	return c.ok(data)
}

// batch returns the strings in one member of the JSON body.
func (c *Call) batch(member string) ([]string, error) {
	if mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); mediaType != content.JSON {
		return nil, unsupportedBody(content.JSON)
	}
	var body map[string]json.RawMessage
	var inputs []string
	if json.Unmarshal(c.body, &body) != nil || json.Unmarshal(body[member], &inputs) != nil {
		return nil, InvalidBody("The body must be an object whose %q is an array of strings.", member)
	}
	return inputs, nil
}

type pointEntry struct {
	Index int `json:"index"`
	located
}

type pointSummary struct {
	Points int `json:"points"`
	lookupSummary
}

type pointBatch struct {
	Date         string         `json:"date,omitempty"`
	BoundaryRule string         `json:"boundaryRule"`
	Releases     []lookupResult `json:"releases"`
	Note         string         `json:"note"`
	Summary      pointSummary   `json:"summary"`
	Points       []pointEntry   `json:"points"`
}

func (c *Call) containsBatch() (*Reply, error) {
	inputs, bodyErr := c.batch("points")
	s, scopeErr := c.scope() // unlike the other routes, it has no default
	g, gridErr := c.grid("crs")
	if err := cmp.Or(bodyErr, gridErr, scopeErr); err != nil {
		return nil, err
	}
	if len(inputs) == 0 || len(inputs) > maxBatch {
		return nil, invalidQuery("Send from 1 to %d points.", maxBatch)
	}
	entries, counts := make([]pointEntry, len(inputs)), pointSummary{Points: len(inputs)}
	for i, input := range inputs {
		p, ok := parseListedPoint(g, input, c.query.Get("accuracy"))
		if !ok {
			return nil, invalidQuery("points[%d] must be %s.", i, pointRule)
		}
		country, results := c.locate(s, p, p.areasIn, batchView)
		entries[i] = pointEntry{Index: i, located: located{Point: p, Country: country, Results: results}}
		counts.add(results)
	}
	return c.ok(pointBatch{
		Date:         c.query.Get("date"),
		BoundaryRule: "included",
		Releases:     s.releases(fullView),
		Note:         world.Note,
		Summary:      counts,
		Points:       entries,
	})
}
