package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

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
	return Place{Reference: a.Geography + "/" + a.Code, Kind: "area", Name: a.Name, Geography: a.Geography, Code: a.Code}
}

func (l Location) place() Place {
	return Place{Reference: "location/" + l.ID, Kind: "named-location", Name: l.Label, Geography: "named-location", Code: l.ID}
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
	r := route("/places").with("q", q.Text).withInt("limit", q.Limit).with("asOf", q.AsOf).
		with("geography", q.Geography).with("release", q.BoundaryRelease).with("date", q.Date).with("country", q.Country)
	if q.BoundaryRelease == Latest { // in which the server would find nothing
		r = c.withRelease(ctx, r, "release", BoundaryReleaseID{Geography: q.Geography})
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
	places, position := []Place{}, make(map[string]int)
	for _, found := range data.Candidates {
		if found.BoundaryRelease == "" {
			places = append(places, found.Place)
			continue
		}
		// A filtered search lists an area once for each release that has it.
		place := Area{Geography: found.Geography, Code: found.Code, Name: found.Name}.place()
		i, seen := position[place.Reference]
		if !seen {
			i, place.Match = len(places), cmp.Or(found.Matches...)
			position[place.Reference], places = i, append(places, place)
		}
		places[i].BoundaryReleases = append(places[i].BoundaryReleases, found.BoundaryRelease)
		slices.SortFunc(places[i].BoundaryReleases, func(a, b string) int { return cmp.Compare(b, a) }) // ids begin with their date
	}
	return places, resp, nil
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
	Err      error    // nil if it was placed; it may match ErrInvalidInput or ErrNotFound
}

// Postcodes looks up any number of postcodes, 100 to a request, and yields a
// result for each in order. Repeats are sent once, and blanks not at all. The
// iterator's own error is for a request that failed, and ends it.
func (c *Client) Postcodes(ctx context.Context, postcodes []string, scope Scope) iter.Seq2[PostcodeResult, error] {
	return sequence(func(yield func(PostcodeResult) bool) error {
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
	data, _, err := fetch[struct {
		Postcodes []struct {
			numbered
			Status, Detail string
			Postcode       Postcode
			Point          *Point
			Results        []Placement
		}
	}](ctx, c, r)
	if err := cmp.Or(err, sortEntries(data.Postcodes, len(batch))); err != nil {
		return nil, err
	}
	results := make([]PostcodeResult, len(batch))
	for i, entry := range data.Postcodes {
		entry.Postcode.Point, entry.Postcode.Placements = entry.Point, entry.Results
		results[i] = PostcodeResult{Status: entry.Status, Postcode: entry.Postcode}
		switch why := plain.Text(cmp.Or(entry.Detail, entry.Status)); entry.Status {
		case "placed":
		case "invalid":
			results[i].Err = invalidf("%s", why)
		case "not-found":
			results[i].Err = fmt.Errorf("%w: %s", ErrNotFound, why)
		default:
			results[i].Err = errors.New(why)
		}
	}
	return results, nil
}

func compactPostcode(text string) string {
	return strings.ToUpper(strings.Join(strings.Fields(text), ""))
}

// mayBePostcode rules out only what could never be one. The server judges the rest.
func mayBePostcode(compact string) bool {
	return len(compact) <= 8 && !strings.ContainsFunc(compact, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}
