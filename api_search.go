package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/internal/plain"
)

// Place is an area, a named location or a postcode that some text may mean.
type Place struct {
	Reference        string   `json:"place"` // what other calls take as a place
	Kind             string   `json:"kind"`  // "area", "named-location" or "postcode"
	Name             string   `json:"name"`
	Geography        string   `json:"geography"`
	Code             string   `json:"code"`
	Match            string   `json:"match"`                      // such as "exact" or "prefix"
	BoundaryReleases []string `json:"boundaryReleases,omitempty"` // newest first
}

func (a Area) place() Place {
	return Place{
		Reference: a.Geography + "/" + a.Code, Kind: "area", Name: a.Name, Geography: a.Geography, Code: a.Code,
	}
}

func (l Location) place() Place {
	return Place{
		Reference: "location/" + l.ID,
		Kind:      "named-location",
		Name:      l.Label,
		Geography: "named-location",
		Code:      l.ID,
	}
}

// PlaceQuery is a search for places.
type PlaceQuery struct {
	Text  string // a name, a code or a postcode
	Limit int    // by default 10, and at most 500
	AsOf  string // YYYY-MM-DD: named locations as they were then

	// With any of these, the result is every area that matches exactly.
	Geography       string
	BoundaryRelease string // by default any; "latest" needs Geography
	Date            string // YYYY-MM or YYYY-MM-DD, in place of BoundaryRelease; it needs Geography
	Country         string // such as "GB-WLS": the release for the Date must cover it
}

// FindPlaces finds places by name, code or postcode, the best first, for 1 token.
func (c *Client) FindPlaces(ctx context.Context, q PlaceQuery) ([]Place, *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) ([]Place, *Response, error) {
		places, resp, err := c.findPlaces(ctx, q)
		if err == nil && len(places) == 0 && q.Geography != "" {
			err = c.checkExists(ctx, BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.BoundaryRelease})
		}
		return places, resp, err
	})
}

func (c *Client) findPlaces(ctx context.Context, q PlaceQuery) ([]Place, *Response, error) {
	r := route("/places").with("q", q.Text).withInt("limit", q.Limit).with("asOf", q.AsOf).
		with("geography", q.Geography).with("release", q.BoundaryRelease).
		with("date", q.Date).with("country", q.Country)
	if q.BoundaryRelease == Latest { // in which the server would find nothing
		r = r.withRelease("release", BoundaryReleaseID{Geography: q.Geography})
	}
	data, resp, err := fetch[struct {
		Candidates []struct {
			Place
			BoundaryRelease string
			Matches         []string
		}
	}](ctx, c, r)
	if err != nil {
		return nil, resp, err
	}
	places := []Place{}
	position := make(map[string]int)
	for _, found := range data.Candidates {
		if found.BoundaryRelease == "" {
			places = append(places, found.Place)
			continue
		}
		// A filtered search lists an area once for each release that has it.
		place := Area{Geography: found.Geography, Code: found.Code, Name: found.Name}.place()
		i, seen := position[place.Reference]
		if !seen {
			i = len(places)
			place.Match = cmp.Or(found.Matches...)
			position[place.Reference] = i
			places = append(places, place)
		}
		places[i].BoundaryReleases = append(places[i].BoundaryReleases, found.BoundaryRelease)
		// A release's id begins with its date.
		slices.SortFunc(places[i].BoundaryReleases, func(a, b string) int { return cmp.Compare(b, a) })
	}
	return places, resp, nil
}

// A placeQuery is a place as the caller wrote it, with what narrows its meaning.
type placeQuery struct {
	sourceQuery
	text string
	// lookUpName is for a request in which the server would misread a name.
	lookUpName bool
	// isTarget means that the place is reached by a conversion, so that the
	// sourceQuery says nothing of it.
	isTarget bool
}

// A placeID is a place as the server is told it.
type placeID struct {
	geography string // or "location" or "postcode"; "" leaves it to the server
	code      string // or, with no geography, a name or a postcode
}

func (p placeID) reference() string {
	if p.geography == "" {
		return p.code
	}
	return p.geography + "/" + p.code
}

var (
	placeReference = regexp.MustCompile(`^([a-z][A-Za-z0-9]*)/(?:\d{4}[^/]*/)?(\S+|` + postcodePattern + `)$`)
	wholePostcode  = regexp.MustCompile(`(?i)^` + postcodePattern + `$`)
	countryCode    = regexp.MustCompile(`^[EWSN]92\d{6}$`)
	areaCode       = regexp.MustCompile(`^[A-Z]\d{8}$`)
	// anyCode has a digit and no space, which no name does.
	anyCode = regexp.MustCompile(`^[A-Z0-9]*\d[A-Z0-9]*$`)
)

// identify is the one rule by which every call names a place. A reference, a
// postcode and a code cost nothing. A name is left to the server, unless that
// would misread it.
func (c *Client) identify(ctx context.Context, q placeQuery) (placeID, error) {
	q.text = strings.TrimSpace(q.text)
	if upper := strings.ToUpper(q.text); areaCode.MatchString(upper) {
		q.text = upper
	}
	if q.isTarget {
		q.sourceQuery = sourceQuery{}
	}
	switch parts := placeReference.FindStringSubmatch(q.text); {
	case parts != nil:
		return placeID{geography: parts[1], code: parts[2]}, nil
	case q.text == "", wholePostcode.MatchString(q.text):
		return placeID{code: q.text}, nil
	case countryCode.MatchString(q.text):
		return placeID{geography: "country", code: q.text}, nil
	case anyCode.MatchString(q.text):
		return placeID{geography: q.geography, code: q.text}, nil
	case q.lookUpName, strings.Contains(q.text, "/"): // a slash would make it a reference
		return c.lookUp(ctx, q)
	}
	return placeID{code: q.text}, nil
}

// lookUp finds the one place that a name means: an area of the query's sources
// or, if there is none, a country or a named location.
func (c *Client) lookUp(ctx context.Context, q placeQuery) (placeID, error) {
	const mostPlaces = 500
	found, _, err := c.FindPlaces(ctx, PlaceQuery{Text: q.text, Limit: mostPlaces})
	if err != nil || len(found) == 0 { // the figures may still have it as a code
		return placeID{code: q.text}, err
	}
	named := keep(found, func(p Place) bool { return p.Match != "prefix" })
	places := keep(named, func(p Place) bool {
		return p.Kind == "area" && p.Geography == cmp.Or(q.geography, p.Geography)
	})
	if len(places) > 0 && !q.isTarget && (len(places) > 1 || q.geography == "") {
		sources, err := c.sources(ctx, q.sourceQuery)
		if err != nil {
			return placeID{}, err
		}
		places = publishedAreas(places, sources)
	}
	if len(places) == 0 {
		places = keep(named, func(p Place) bool { return p.Kind != "area" || p.Geography == "country" })
		places = prefer(places, func(p Place) bool { return p.Kind == "area" })
	}
	return onePlace(q, places, found)
}

// publishedAreas narrows the areas of one name, the best first, to the first
// geography that has a source, and then to the newest source that has any. So a
// name does not also mean the code that its area once had.
func publishedAreas(areas []Place, sources []Source) []Place {
	for _, best := range areas {
		published := keep(sources, func(s Source) bool { return s.Geography.Type == best.Geography })
		if len(published) == 0 {
			continue
		}
		areas = keep(areas, func(p Place) bool { return p.Geography == best.Geography })
		for _, s := range published {
			current := keep(areas, func(p Place) bool { return p.existedIn(s.Geography.CodeYear) })
			if len(current) > 0 {
				return current
			}
		}
		return areas
	}
	return nil
}

// existedIn goes by the ids of an area's releases, which begin with their year.
func (p Place) existedIn(year int) bool {
	return slices.ContainsFunc(p.BoundaryReleases,
		func(id string) bool { return strings.HasPrefix(id, strconv.Itoa(year)) })
}

// onePlace returns what a name means, or an error that offers what was found.
func onePlace(q placeQuery, meant, found []Place) (placeID, error) {
	references := func(places []Place) (list []string) {
		for _, p := range places {
			list = append(list, p.Reference)
		}
		return list
	}
	switch {
	case len(meant) == 0:
		return placeID{}, errorf(ErrNotFound, "atlas: %.100q names no place of this query; the nearest are %q",
			q.text, references(found[:min(len(found), 5)]))
	case slices.ContainsFunc(meant, func(p Place) bool { return p.Code != meant[0].Code }):
		return placeID{}, &ChoiceError{
			Subject: "the catalogue", Field: "place", Given: q.text, Choices: references(meant), Ambiguous: true,
		}
	}
	if q.isTarget { // which of the geographies with that code is for the conversion to say
		return placeID{code: meant[0].Code}, nil
	}
	geography, code, _ := strings.Cut(meant[0].Reference, "/")
	return placeID{geography: geography, code: code}, nil
}

// withArea sets a parameter to one of the areas that a measure is published
// for, as a code and its geography.
func (r request) withArea(name string, q placeQuery) request {
	return r.withLookup(func(ctx context.Context, c *Client, r request) (request, error) {
		id, err := c.identify(ctx, q)
		switch other := r.query.Get("geography"); {
		case err != nil:
			return r, err
		case id.geography == "location", id.geography == "postcode":
			return r, invalidf("atlas: a %s is not an area of a measure, and only Value takes one", id.geography)
		case q.isTarget, id.geography == "":
			return r.with(name, id.code), nil
		case other != "" && other != id.geography:
			return r, invalidf("atlas: %.100q is a %s, but the query is of %s areas", q.text, id.geography, other)
		}
		return r.with(name, id.code).with("geography", id.geography), nil
	})
}

// exists reports whether the server knows a place, in a geography if one is given.
func (c *Client) exists(ctx context.Context, geography, place string) (bool, error) {
	id, err := c.identify(ctx, placeQuery{sourceQuery: sourceQuery{geography: geography}, text: place})
	if err != nil {
		return false, err
	}
	found, _, err := c.FindPlaces(ctx, PlaceQuery{Text: id.code, Geography: cmp.Or(id.geography, geography)})
	return slices.ContainsFunc(found, func(p Place) bool { return p.Match != "prefix" }), err
}

// explainMissing makes a 404 match [ErrNotCovered] if the sources and the places
// all exist. The server says the same of an area with no figure as of a misspelt code.
func (c *Client) explainMissing(ctx context.Context, failure error, q sourceQuery, places ...string) error {
	refusal, ok := errors.AsType[*Error](failure)
	if !ok || refusal.Status != http.StatusNotFound || refusal.Code != "" || slices.Contains(places, "") {
		return failure
	}
	sources, err := c.sources(ctx, q)
	exist := len(sources) > 0
	for _, place := range places {
		if exist && err == nil {
			exist, err = c.exists(ctx, q.geography, place)
		}
	}
	if err != nil && !isUnanswerable(err) {
		return err
	}
	explained := *refusal
	explained.uncovered = exist && err == nil
	return &explained
}

// isUnanswerable reports whether a query failed for what it asked, and not on the way.
func isUnanswerable(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrInvalidInput) || errors.Is(err, ErrAmbiguous)
}

// Postcode is a postcode with the areas that it lies in.
type Postcode struct {
	Postcode   string      `json:"postcode"`
	Status     string      `json:"status"`               // "live" or "terminated"
	Terminated string      `json:"terminated,omitempty"` // YYYY-MM
	Country    string      `json:"country"`              // a code such as E92000001
	Point      *Point      `json:"point"`                // nil if its position is not known
	Placements []Placement `json:"results"`
}

// Postcode looks up one postcode, in any letter case and spacing. For more than
// five, [Client.Postcodes] is cheaper.
func (c *Client) Postcode(ctx context.Context, postcode string, scope Scope) (Postcode, *Response, error) {
	r := route("/postcodes/{postcode}", compactPostcode(postcode)).with("view", "compact").within(scope)
	return fetch[Postcode](ctx, c, r)
}

// PostcodeResult is the outcome for one input of [Client.Postcodes].
type PostcodeResult struct {
	Input    string
	Status   string   // "placed", "not-placed", "invalid", "not-found" or "not-served"
	Postcode Postcode // repeats of a postcode share its slices
	Err      error    // nil if it was placed; otherwise it matches ErrInvalidInput, ErrNotFound or ErrNotCovered
}

// Postcodes looks up any number of postcodes, 100 to a request, and yields a
// result for each in order. Repeats are sent once, and blanks not at all. The
// iterator's own error is for a request that failed or [ErrReleaseChanged], and
// ends it.
func (c *Client) Postcodes(ctx context.Context, postcodes []string, scope Scope) iter.Seq2[PostcodeResult, error] {
	return sequence(func(yield func(PostcodeResult) bool) error {
		ctx := onerelease.Pin(ctx)
		keys := make([]string, len(postcodes))
		for i, input := range postcodes {
			if key := compactPostcode(input); mayBePostcode(key) {
				keys[i] = key
			}
		}
		// The server drops a blank and renumbers the rest, so none is sent.
		known := map[string]PostcodeResult{"": {Status: "invalid", Err: invalidf("not a postcode")}}
		resolve := func(batch []string) ([]PostcodeResult, error) { return c.resolvePostcodes(ctx, batch, scope) }
		return inBatches(keys, known, resolve, func(i int, result PostcodeResult) bool {
			result.Input = postcodes[i]
			return yield(result)
		})
	})
}

func (c *Client) resolvePostcodes(ctx context.Context, batch []string, scope Scope) ([]PostcodeResult, error) {
	r := route("/postcodes:batch").with("view", "compact").within(scope).post(map[string][]string{"postcodes": batch})
	data, _, err := fetch[struct{ Postcodes []postcodeEntry }](ctx, c, r)
	if err := cmp.Or(err, sortEntries(data.Postcodes, len(batch))); err != nil {
		return nil, err
	}
	results := make([]PostcodeResult, len(batch))
	for i, entry := range data.Postcodes {
		results[i] = entry.result(batch[i])
	}
	return results, nil
}

// postcodeEntry is a [PostcodeResult] as the server writes it.
type postcodeEntry struct {
	numbered
	Status, Detail string
	Postcode       Postcode
	Point          *Point
	Results        []Placement
}

func (e postcodeEntry) result(sent string) PostcodeResult {
	// The server calls a postcode placed as soon as it knows its position.
	if e.Status == "placed" && !slices.ContainsFunc(e.Results, func(p Placement) bool { return len(p.Matches) > 0 }) {
		e.Status = "not-placed"
		e.Detail = "no area was found"
		for _, p := range e.Results {
			e.Detail += fmt.Sprintf("; %s: %s", p.Geography, p.Status)
		}
	}
	result := PostcodeResult{Status: e.Status, Postcode: e.Postcode}
	result.Postcode.Point = e.Point
	result.Postcode.Placements = e.Results
	switch why := plain.Text(hidePostcodes(cmp.Or(e.Detail, e.Status), sent)); e.Status {
	case "placed":
	case "invalid":
		result.Err = invalidf("%s", why)
	case "not-found":
		result.Err = fmt.Errorf("%w: %s", ErrNotFound, why)
	default:
		result.Err = errorf(ErrNotCovered, "%s", why)
	}
	return result
}

const postcodePattern = `[A-Z]{1,2}\d[A-Z\d]? *\d[A-Z]{2}`

var postcodeInText = regexp.MustCompile(`(?i)\b` + postcodePattern + `\b`)

func compactPostcode(text string) string {
	return strings.ToUpper(strings.Join(strings.Fields(text), ""))
}

// mayBePostcode rules out only what could never be one. The server judges the rest.
func mayBePostcode(compact string) bool {
	return len(compact) <= 8 && !strings.ContainsFunc(compact, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}
