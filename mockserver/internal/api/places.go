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
	BoundaryReleases []string `json:"boundaryReleases,omitzero"`
	Ask              string   `json:"ask,omitempty"`
	*locationDefinition
}

func (c *Call) candidateOf(a *world.Area, match string) candidate {
	return candidate{
		Place: a.Geography + "/" + a.Code, Kind: "area", Name: a.Name, Geography: a.Geography,
		Code: a.Code, Match: match, BoundaryReleases: idsOf(c.world.Geography(a.Geography).Holding(a.Code)),
	}
}

var likenessInSearch = [...]string{
	world.ExactName: "exact", world.ExactAlias: "exact-without-title", world.WithoutTitle: "exact-without-title", world.Prefix: "prefix",
}

// searchAreas returns the areas with this code or name, and then, if asked, those whose names begin with it.
func (c *Call) searchAreas(text string, prefixes bool) []candidate {
	return each(c.world.Search(text, prefixes), c.matchCandidate)
}

func (c *Call) matchCandidate(m world.NameMatch) candidate {
	return c.candidateOf(m.Area, likenessInSearch[m.Likeness])
}

// searchLocations returns the named locations with this name, reference or, if asked, beginning.
func (c *Call) searchLocations(text string, prefixes bool) (found []candidate) {
	folded := world.Fold(text)
	for _, l := range c.world.Locations() {
		reference, label, match := "location/"+l.ID, world.Fold(l.Label), "exact"
		if text != reference && label != folded {
			match = "prefix"
		}
		if match == "exact" || (prefixes && folded != "" && strings.HasPrefix(label, folded)) {
			found = append(found, candidate{
				Place: reference, Kind: "named-location", Name: l.Label, Geography: "named-location", Code: l.ID, Match: match,
				BoundaryReleases: []string{}, locationDefinition: definitionOf(l, c.query.Get("asOf")),
			})
		}
	}
	return found
}

var areaCode = regexp.MustCompile(`^[A-Z][0-9]{8}$`)

type postcodeCandidate struct {
	candidate
	Status  string `json:"status"`
	Country string `json:"country"`
	Point   *point `json:"point"`
	Href    string `json:"href"`
	Edition string `json:"edition"`
}

type placeSearch struct {
	Query      string `json:"query"`
	Note       string `json:"note"`
	Candidates []any  `json:"candidates"`
}

func (c *Call) searchPlaces() (*Reply, error) {
	text, textErr := c.required("q")
	limit, limitErr := c.limit(pageSize{10, 500})
	_, dayErr := c.day("asOf")
	if err := cmp.Or(textErr, limitErr, dayErr); err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]string{"geography", "release", "date", "country"}, c.query.Has) {
		return c.searchWithin(text)
	}

	candidates := []any{} // an area and a postcode have different extras
	if p, problem := c.findPostcode(text); problem == nil {
		candidates = append(candidates, postcodeCandidate{
			candidate{Place: "postcode/" + p.compact(), Kind: "postcode", Name: p.Postcode, Geography: "postcode", Code: p.compact(), Match: "exact"},
			p.Status, p.Country, p.in(compactView).point, p.href(), postcodeEdition,
		})
	} else {
		for _, found := range c.searchNames(text, limit) {
			candidates = append(candidates, found)
		}
	}
	return c.ok(placeSearch{Query: text, Note: world.Note, Candidates: candidates})
}

// searchNames returns the best areas and locations. A location comes before the
// areas if it matches exactly, and otherwise after them.
func (c *Call) searchNames(text string, limit int) []candidate {
	var exact, partial []candidate
	for _, location := range c.searchLocations(text, true) {
		if location.Match == "exact" {
			exact = append(exact, location)
		} else {
			partial = append(partial, location)
		}
	}
	areas := each(first(c.world.Search(text, true), limit), c.matchCandidate)
	return first(slices.Concat(exact, areas, partial), limit)
}

// searchedReleases returns the releases that a filtered search looks in, and how it chose if that was by date.
func (c *Call) searchedReleases() ([]*world.Release, *releaseForDate, error) {
	if c.query.Has("date") {
		if c.query.Has("release") {
			return nil, nil, invalidQuery("Give date or release, but not both.")
		}
		chosen, err := c.releaseOnDate()
		if err != nil {
			return nil, nil, err
		}
		return []*world.Release{chosen.release}, chosen, nil
	}
	geographies, pinned, err := c.pinnedReleases()
	if len(geographies) == 0 && err == nil {
		geographies = each(c.world.LargestFirst(), func(g *world.Geography) string { return g.ID })
	}
	var releases []*world.Release
	for _, geography := range geographies {
		r, err := c.findRelease(geography, pinned[geography])
		switch {
		case err != nil:
			return nil, nil, err
		case pinned[geography] != "" || c.world.Catalogue == world.Sample: // its answers are promised not to change
			releases = append(releases, r)
		default:
			releases = append(releases, r.Geography.Releases...)
		}
	}
	return releases, nil, err
}

type searchSelection struct {
	Policy string `json:"policy"`
	*releaseForDate
}

type areaMatch struct {
	areaEntry
	Matches     []string `json:"matches"`
	DossierHref string   `json:"dossierHref"`
}

type areaSearch struct {
	Query struct {
		Value           string `json:"value"`
		Geography       string `json:"geography,omitempty"`
		BoundaryRelease string `json:"boundaryRelease,omitempty"`
	} `json:"query"`
	Selection  *searchSelection  `json:"selection,omitempty"`
	Candidates []areaMatch       `json:"candidates"`
	Search     map[string]string `json:"search"`
	Note       string            `json:"note"`
}

// searchWithin is the filtered search, which has a shape of its own and only exact matches.
func (c *Call) searchWithin(text string) (*Reply, error) {
	releases, chosen, releasesErr := c.searchedReleases()
	country, countryErr := c.optionalChoice("country", world.WholeUK...)
	if err := cmp.Or(releasesErr, countryErr); err != nil {
		return nil, err
	}
	var data areaSearch
	data.Query.Value, data.Query.Geography, data.Candidates, data.Note = text, c.query.Get("geography"), []areaMatch{}, world.Note
	data.Search = map[string]string{"href": "/v1/places?q=" + url.QueryEscape(text), "note": world.Note}
	if len(releases) == 1 {
		data.Query.Geography, data.Query.BoundaryRelease = releases[0].Geography.ID, releases[0].ID
	}
	if chosen != nil {
		data.Selection = &searchSelection{datedPolicy, chosen}
	}
	for _, r := range releases {
		for _, m := range r.Search(text) {
			if cmp.Or(country, m.Country.Code) == m.Country.Code {
				found := areaMatch{areaEntryOf(r, m.Area), []string{likenessInSearch[m.Likeness]}, areaHref(r, m.Area) + "?include=dossier"}
				data.Candidates = append(data.Candidates, found)
			}
		}
	}
	return c.ok(data)
}
