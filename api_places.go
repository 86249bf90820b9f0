package atlas

import (
	"cmp"
	"context"
	"slices"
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

// SearchPlaces finds places by name, code or postcode, the best first. A limit
// of 0 is the server's, which is 10.
func (c *Client) SearchPlaces(ctx context.Context, text string, limit int) ([]Place, *Response, error) {
	return c.FindPlaces(ctx, PlaceQuery{Text: text, Limit: limit})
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

// FindPlaces is [Client.SearchPlaces] with filters, for 1 token.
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
