package api

import (
	"cmp"
	"encoding/json"
	"math"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const maxBatch = 100

var plainDecimal = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)$`)

// decimals parses comma-separated numbers, which may not have exponents.
func decimals(text string) (numbers []float64, ok bool) {
	for field := range strings.SplitSeq(text, ",") {
		field = strings.TrimSpace(field)
		n, err := strconv.ParseFloat(field, 64)
		if err != nil || !plainDecimal.MatchString(field) {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}

func onGlobe(lng, lat float64) bool { return math.Abs(lng) <= 180 && math.Abs(lat) <= 90 }

type lngLat struct {
	Lng float64 `json:"lng"`
	Lat float64 `json:"lat"`
}

type point struct {
	lngLat
	CRS       string    `json:"crs,omitempty"`
	Precision precision `json:"precision,omitzero"`
}

type precision struct {
	DecimalPlaces lngLat  `json:"decimalPlaces"`
	UncertaintyM  float64 `json:"uncertaintyM"`
	Basis         string  `json:"basis"`
}

const pointRule = "longitude and latitude in plain decimal degrees, with an optional accuracy above 0 and at most 100000 metres"

// parsePoint reads "lng,lat" or "lng,lat,accuracy". The accuracy may also be given apart.
func parsePoint(text, accuracy string) (point, bool) {
	if accuracy != "" && strings.Count(text, ",") == 1 {
		text += "," + accuracy
	}
	n, ok := decimals(text)
	if !ok || len(n) < 2 || len(n) > 3 || !onGlobe(n[0], n[1]) || (len(n) == 3 && (n[2] <= 0 || n[2] > 100_000)) {
		return point{}, false
	}
	var places [2]float64
	for i, field := range strings.Split(text, ",")[:2] {
		_, fraction, _ := strings.Cut(strings.TrimSpace(field), ".")
		places[i] = float64(len(fraction))
	}
	halfDigit := world.Round(world.MetresPerDegree/2/math.Pow(10, min(places[0], places[1])), 2)
	p := point{lngLat{n[0], n[1]}, wgs84.SourceCRS, precision{lngLat{places[0], places[1]}, halfDigit, "decimal-places"}}
	if len(n) == 3 {
		p.Precision.UncertaintyM, p.Precision.Basis = n[2], "stated-accuracy"
	}
	return p, true
}

func (p point) bound() orb.Bound { return orb.Point{p.Lng, p.Lat}.Bound() }

// A scope is the releases in which points are looked up.
type scope []scopedRelease

type scopedRelease struct {
	*world.Release // with no id if none fits the date
	policy         string
	date           string
}

// scope reads geography, release and date, falling back on some geographies if none is named.
func (c *Call) scope(fallback ...string) (scope, error) {
	date := c.query.Get("date")
	if c.query.Has("date") && !validDate(date) {
		return nil, invalidQuery("date must be YYYY-MM or YYYY-MM-DD.")
	}
	ids, pinned := c.list("geography"), map[string]string{}
	for _, ref := range c.list("release") {
		geography, id, ok := strings.Cut(ref, "/")
		if !ok {
			if len(ids) != 1 {
				return nil, invalidQuery("release must be {geography}/{release} unless one geography is named.")
			}
			geography, id = ids[0], ref
		}
		if pinned[geography] = id; !slices.Contains(ids, geography) {
			ids = append(ids, geography)
		}
	}
	if len(ids) == 0 {
		ids = fallback
	}
	if len(ids) == 0 || len(ids) > 4 {
		return nil, invalidQuery("Name from 1 to 4 geographies, in geography or release.")
	}

	var s scope
	for _, geography := range ids {
		r, err := c.findRelease(geography, pinned[geography])
		if err != nil {
			return nil, err
		}
		scoped := scopedRelease{Release: r, policy: "latest-published"}
		if id := pinned[geography]; id != "" && id != "latest" {
			scoped.policy = "pinned"
		} else if id == "" && date != "" {
			scoped.Release = cmp.Or(r.Geography.On(date), &world.Release{Geography: r.Geography})
			scoped.policy, scoped.date = "latest-release-dated-on-or-before", date
		}
		s = append(s, scoped)
	}
	return s, nil
}

var defaultScope = []string{"localAuthority", "ward", "constituency"}

func validDate(date string) bool {
	_, monthErr := time.Parse("2006-01", date)
	_, dayErr := time.Parse(time.DateOnly, date)
	return monthErr == nil || dayErr == nil
}

type releaseSelection struct {
	Policy string `json:"policy"`
	Date   string `json:"date,omitempty"`
}

// A lookupResult is what one release holds at a point. Without its status and
// matches it describes the release alone.
type lookupResult struct {
	Geography       string           `json:"geography"`
	BoundaryRelease string           `json:"boundaryRelease,omitempty"`
	Selection       releaseSelection `json:"selection,omitzero"`
	Status          string           `json:"status,omitempty"`
	Reason          string           `json:"reason,omitempty"`
	Matches         []pointMatch     `json:"matches,omitzero"`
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

func (s scope) releases(v view) []lookupResult {
	results := make([]lookupResult, len(s))
	for i, r := range s {
		results[i] = lookupResult{Geography: r.Geography.ID, BoundaryRelease: r.ID}
		if v == fullView {
			results[i].Selection = releaseSelection{r.policy, r.date}
		}
		if r.ID == "" {
			results[i].Status = "no-release-for-date"
		}
	}
	return results
}

type pointCountry struct {
	Code         *string `json:"code"`
	DeterminedBy string  `json:"determinedBy"`
}

// locate finds the areas that cover a point. On a border it finds them all.
func (c *Call) locate(s scope, p point, v view) (pointCountry, []lookupResult) {
	country, reason := pointCountry{DeterminedBy: "country-boundary"}, "outside-uk-boundaries"
	if found := c.world.Release(world.LocalAuthority, "").Touching(p.bound()); found != nil {
		country, reason = pointCountry{&found[0].Country.Code, "area-code"}, "country-not-covered"
	}
	results := s.releases(v)
	for i, r := range s {
		result := &results[i]
		if result.Matches = []pointMatch{}; r.ID == "" {
			continue
		}
		for _, a := range r.Touching(p.bound()) {
			result.Matches = append(result.Matches, matchPoint(r.Release, a, p, v))
		}
		if result.Status = "matched"; len(result.Matches) == 0 {
			result.Status, result.Reason = "outside-coverage", reason
		}
	}
	return country, results
}

func matchPoint(r *world.Release, a *world.Area, p point, v view) pointMatch {
	west, south := world.Metres(orb.Bound{Min: a.Bound.Min, Max: p.bound().Max})
	east, north := world.Metres(orb.Bound{Min: p.bound().Min, Max: a.Bound.Max})
	distance := min(west, south, east, north)
	m := pointMatch{areaName: areaNameOf(r, a), NearBoundary: distance <= p.Precision.UncertaintyM}
	if v == compactView {
		m.Aliases = nil
		return m
	}
	if m.Containment, m.DistanceToBoundaryM = "interior", new(world.Round(distance, 2)); distance == 0 {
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

func (c *Call) checkCRS() error {
	crs, err := c.choice("crs", wgs84.SourceCRS, "EPSG:27700", "EPSG:29902")
	if err == nil && crs != wgs84.SourceCRS {
		return notMocked("crs=" + crs)
	}
	return err
}

type located struct {
	Point   point          `json:"point"`
	Country pointCountry   `json:"country"`
	Results []lookupResult `json:"results"`
}

func (c *Call) contains() (*Reply, error) {
	s, err := c.scope(defaultScope...)
	if err = cmp.Or(c.checkCRS(), err); err != nil {
		return nil, err
	}
	type postcodeRef struct {
		Postcode string         `json:"postcode"`
		Status   string         `json:"status"`
		Href     string         `json:"href"`
		Source   postcodeSource `json:"source"`
	}
	data := struct {
		located
		Date         string       `json:"date,omitempty"`
		BoundaryRule string       `json:"boundaryRule"`
		Note         string       `json:"note"`
		Postcode     *postcodeRef `json:"postcode,omitempty"`
	}{Date: c.query.Get("date"), BoundaryRule: "included", Note: world.Note}

	var ok bool
	lng := cmp.Or(c.query.Get("lng"), c.query.Get("lon"), c.query.Get("longitude"))
	if c.query.Has("postcode") {
		found, err := c.placedPostcode(c.query.Get("postcode"))
		if err != nil {
			return nil, err
		}
		data.Point, data.Postcode = *found.point, &postcodeRef{found.Postcode, found.Status, found.href(), postcodeDirectory}
	} else if data.Point, ok = parsePoint(lng+","+c.query.Get("lat"), c.query.Get("accuracy")); !ok || strings.Contains(lng+c.query.Get("lat"), ",") {
		return nil, invalidQuery("lng and lat must be %s.", pointRule)
	}
	data.Country, data.Results = c.locate(s, data.Point, fullView)
	return c.ok(data)
}

// batch returns the strings in one member of the JSON body.
func (c *Call) batch(member string) ([]string, error) {
	if mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); mediaType != content.JSON {
		return nil, NewProblem(http.StatusUnsupportedMediaType, "Unsupported Media Type", "The body must be application/json.")
	}
	var body map[string]json.RawMessage
	var inputs []string
	if json.Unmarshal(c.body, &body) != nil || json.Unmarshal(body[member], &inputs) != nil {
		return nil, InvalidBody("The body must be an object whose %q is an array of strings.", member)
	}
	return inputs, nil
}

func (c *Call) containsBatch() (*Reply, error) {
	inputs, bodyErr := c.batch("points")
	s, scopeErr := c.scope() // unlike the other routes, it has no default
	if err := cmp.Or(bodyErr, c.checkCRS(), scopeErr); err != nil {
		return nil, err
	}
	if len(inputs) == 0 || len(inputs) > maxBatch {
		return nil, InvalidBody("Send from 1 to %d points.", maxBatch)
	}
	type entry struct {
		Index int `json:"index"`
		located
	}
	type summary struct {
		Points int `json:"points"`
		lookupSummary
	}
	entries, counts := make([]entry, len(inputs)), summary{Points: len(inputs)}
	for i, input := range inputs {
		p, ok := parsePoint(input, c.query.Get("accuracy"))
		if !ok {
			return nil, InvalidBody("points[%d] must be %s.", i, pointRule)
		}
		country, results := c.locate(s, p, batchView)
		entries[i] = entry{i, located{p, country, results}}
		counts.add(results)
	}
	return c.ok(struct {
		Date         string         `json:"date,omitempty"`
		BoundaryRule string         `json:"boundaryRule"`
		Releases     []lookupResult `json:"releases"`
		Note         string         `json:"note"`
		Summary      summary        `json:"summary"`
		Points       []entry        `json:"points"`
	}{c.query.Get("date"), "included", s.releases(fullView), world.Note, counts, entries})
}
