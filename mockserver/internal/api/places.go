package api

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A candidate is a place that some text might mean.
type candidate struct {
	Place            string   `json:"place"`
	Kind             string   `json:"kind"`
	Name             string   `json:"name"`
	Geography        string   `json:"geography"`
	Code             string   `json:"code"`
	Match            string   `json:"match"`
	BoundaryReleases []string `json:"boundaryReleases,omitempty"`
	Ask              string   `json:"ask,omitempty"`
}

func (c *Call) candidateOf(a *world.Area, match string) candidate {
	return candidate{
		Place: a.Geography + "/" + a.Code, Kind: "area", Name: a.Name, Geography: a.Geography,
		Code: a.Code, Match: match, BoundaryReleases: c.world.Geography(a.Geography).ReleaseIDs(),
	}
}

// searchAreas returns the areas with this code or name, and then, if asked,
// those whose names begin with it. Larger areas come first.
func (c *Call) searchAreas(text string, prefixes bool) []candidate {
	var exact, partial []candidate
	for _, id := range []string{world.LocalAuthority, world.Constituency, world.Ward, world.LSOA} {
		g := c.world.Release(id, "")
		if a := g.Find(strings.ToUpper(text)); a != nil {
			return []candidate{c.candidateOf(a, "exact")}
		}
		if areaCode.MatchString(text) {
			continue
		}
		for _, a := range g.Areas() {
			switch {
			case strings.EqualFold(a.Name, text):
				exact = append(exact, c.candidateOf(a, "exact"))
			case slices.ContainsFunc(a.Aliases, func(alias string) bool { return strings.EqualFold(alias, text) }):
				exact = append(exact, c.candidateOf(a, "exact-without-title"))
			case prefixes && len(a.Name) > len(text) && strings.EqualFold(a.Name[:len(text)], text):
				partial = append(partial, c.candidateOf(a, "prefix"))
			}
		}
	}
	return append(exact, partial...)
}

var areaCode = regexp.MustCompile(`^[A-Z][0-9]{8}$`)

func (c *Call) searchPlaces() (*Reply, error) {
	text, textErr := c.required("q")
	limit, limitErr := c.limit(pageSize{10, 500})
	if err := cmp.Or(textErr, limitErr); err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]string{"geography", "release", "date", "country"}, c.query.Has) {
		return c.searchWithin(text)
	}

	type postcodeCandidate struct {
		candidate
		Status  string `json:"status"`
		Country string `json:"country"`
		Point   *point `json:"point"`
		Href    string `json:"href"`
		Edition string `json:"edition"`
	}
	candidates := []any{} // an area and a postcode have different extras
	if p, problem := c.findPostcode(text); problem == nil {
		candidates = append(candidates, postcodeCandidate{
			candidate{Place: "postcode/" + p.compact(), Kind: "postcode", Name: p.Postcode, Geography: "postcode", Code: p.compact(), Match: "exact"},
			p.Status, p.Country, p.in(compactView).point, p.href(), postcodeEdition,
		})
	} else {
		found := c.searchAreas(text, true)
		for _, area := range found[:min(limit, len(found))] {
			candidates = append(candidates, area)
		}
	}
	return c.ok(struct {
		Query      string `json:"query"`
		Note       string `json:"note"`
		Candidates []any  `json:"candidates"`
	}{text, world.Note, candidates})
}

// searchWithin is the filtered search, which has a shape of its own and only exact matches.
func (c *Call) searchWithin(text string) (*Reply, error) {
	if c.query.Has("date") && (!c.query.Has("geography") || c.query.Has("release")) {
		return nil, invalidQuery("date needs geography, and cannot be combined with release.")
	}
	s, err := c.scope(world.LocalAuthority, world.Constituency, world.Ward, world.LSOA)
	if err != nil {
		return nil, err
	}
	type query struct {
		Value           string `json:"value"`
		Geography       string `json:"geography,omitempty"`
		BoundaryRelease string `json:"boundaryRelease,omitempty"`
	}
	type match struct {
		areaEntry
		Matches     []string `json:"matches"`
		DossierHref string   `json:"dossierHref"`
	}
	asked, matches := query{Value: text}, []match{}
	if len(s) == 1 {
		asked.Geography, asked.BoundaryRelease = s[0].Geography.ID, s[0].ID
	}
	for _, found := range c.searchAreas(text, false) {
		for _, r := range s {
			if r.ID == "" || r.Geography.ID != found.Geography {
				continue
			}
			if a := r.Find(found.Code); cmp.Or(c.query.Get("country"), a.Country.Code) == a.Country.Code {
				matches = append(matches, match{areaEntryOf(r.Release, a), []string{found.Match}, "/v1/areas/" + areaNameOf(r.Release, a).ID + "?include=dossier"})
			}
		}
	}
	return c.ok(struct {
		Query      query             `json:"query"`
		Candidates []match           `json:"candidates"`
		Search     map[string]string `json:"search"`
		Note       string            `json:"note"`
	}{asked, matches, map[string]string{"href": "/v1/places?q=" + url.QueryEscape(text), "note": world.Note}, world.Note})
}
