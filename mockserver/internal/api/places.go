package api

import (
	"cmp"
	"net/http"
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
	MatchedLabel     string   `json:"matchedLabel,omitempty"` // if it is not the name
	BoundaryReleases []string `json:"boundaryReleases,omitzero"`
	Ask              string   `json:"ask,omitempty"`
	*locationDefinition
}

// The ways in which text can match a place.
const (
	exactMatch  = "exact"
	prefixMatch = "prefix"
)

var likenessInSearch = [...]string{
	world.ExactName: exactMatch, world.ExactAlias: exactMatch,
	world.WithoutTitle: "exact-without-title", world.Prefix: prefixMatch,
}

func areaCandidate(geography, code, name string) candidate {
	return candidate{
		Place: geography + "/" + code, Kind: "area", Name: name, Geography: geography, Code: code, Match: exactMatch,
	}
}

func matchCandidate(m world.NameMatch) candidate {
	found := areaCandidate(m.Geography, m.Code, m.Name)
	found.Match = likenessInSearch[m.Likeness]
	if m.Label != m.Name {
		found.MatchedLabel = m.Label
	}
	return found
}

func (p candidate) isExact() bool { return p.Match != prefixMatch }

func (p candidate) isLocation() bool { return p.Kind == world.NamedLocation }

// searchNames returns the areas and locations that a name, a code or a reference
// might mean, in the service's order. Exact matches come first.
func (c *Call) searchNames(text string, limit int) []candidate {
	const shortestPrefix = 3
	return c.search(text, limit, len(world.Fold(text)) >= shortestPrefix)
}

func (c *Call) search(text string, limit int, prefixes bool) []candidate {
	found := append(each(c.world.Search(text, prefixes), matchCandidate), c.searchLocations(text, prefixes)...)
	tier := map[string]int{prefixMatch: 1}
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(tier[a.Match]-tier[b.Match], world.CompareGeographies(a.Geography, b.Geography),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Code, b.Code))
	})
	found = first(found, limit)
	for i, p := range found {
		if !p.isLocation() {
			found[i].BoundaryReleases = idsOf(c.world.Geography(p.Geography).Holding(p.Code))
		}
	}
	return found
}

// mostCandidates is the number of places that a data route considers for a name.
const mostCandidates = 12

// searchAreas returns the areas that a data route takes a code or a name to mean.
func (c *Call) searchAreas(text string) []candidate {
	return slices.DeleteFunc(c.search(text, mostCandidates, false), candidate.isLocation)
}

// searchLocations returns the named locations with this name, reference or, if asked, beginning.
func (c *Call) searchLocations(text string, prefixes bool) (found []candidate) {
	folded := world.Fold(text)
	for _, l := range c.world.Locations() {
		reference, label, match := "location/"+l.ID, world.Fold(l.Label), exactMatch
		if text != reference && label != folded {
			match = prefixMatch
		}
		if match == exactMatch || (prefixes && strings.HasPrefix(label, folded)) {
			found = append(found, candidate{
				Place: reference, Kind: world.NamedLocation, Name: l.Label, Geography: world.NamedLocation, Code: l.ID,
				Match: match, BoundaryReleases: []string{}, locationDefinition: definitionOf(l, c.query.Get("asOf")),
			})
		}
	}
	return found
}

var areaCode = regexp.MustCompile(`^[A-Z][0-9]{8}$`)

type postcodeCandidate struct {
	candidate
	Status     string `json:"status"`
	Terminated string `json:"terminated,omitempty"`
	Country    string `json:"country"`
	Point      *point `json:"point"`
	Href       string `json:"href"`
	Edition    string `json:"edition"`
}

type placeSearch struct {
	Query        string `json:"query"`
	PostcodeHint string `json:"postcodeHint,omitempty"` // why a postcode is no candidate
	Note         string `json:"note"`
	Candidates   []any  `json:"candidates"`
}

// partOfPostcode matches a postcode district or sector, such as M1 or M1 1.
var partOfPostcode = regexp.MustCompile(`(?i)^[A-Z]{1,2}[0-9][A-Z0-9]?( [0-9])?$`)

func (c *Call) searchPlaces() (*Reply, error) {
	text, err := c.required("q")
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]string{"geography", "release", "date", "country"}, c.query.Has) {
		return c.searchWithin(text)
	}
	limit, limitErr := c.limit(pageSize{fallback: 10, most: 500})
	_, dayErr := c.day("asOf")
	if err := cmp.Or(limitErr, dayErr); err != nil {
		return nil, err
	}

	data := placeSearch{Query: text, Note: world.Note, Candidates: []any{}}
	switch p, problem := c.findPostcode(strings.TrimPrefix(text, "postcode/")); {
	case problem == nil:
		return c.ok(placeSearch{Query: text, Note: world.Note, Candidates: []any{postcodeCandidateOf(p)}})
	case problem.Status != http.StatusBadRequest || partOfPostcode.MatchString(text):
		data.PostcodeHint = problem.Detail
	}
	for _, found := range c.searchNames(text, limit) {
		data.Candidates = append(data.Candidates, found)
	}
	return c.ok(data)
}

func postcodeCandidateOf(p postcode) postcodeCandidate {
	return postcodeCandidate{
		candidate: candidate{
			Place: "postcode/" + p.compact(), Kind: "postcode", Name: p.Postcode, Geography: "postcode",
			Code: p.Postcode, Match: exactMatch,
		},
		Status: p.Status, Terminated: p.Terminated, Country: p.Country,
		Point: p.in(compactView).point, Href: p.href(), Edition: postcodeEdition,
	}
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
	// As on the service, these are compared as given: an unknown one, or "latest", finds nothing and is no error.
	geography, id := c.query.Get("geography"), c.query.Get("release")
	var releases []*world.Release
	for _, g := range c.world.LargestFirst() {
		for _, r := range g.Releases {
			if (geography == "" || geography == g.ID) && (id == "" || id == r.ID) {
				releases = append(releases, r)
			}
		}
	}
	return releases, nil, nil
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
	_, countryErr := c.optionalChoice("country", world.WholeUK...) // it only helps to choose a release by date
	if err := cmp.Or(releasesErr, countryErr); err != nil {
		return nil, err
	}
	var data areaSearch
	data.Query.Value = text
	data.Query.Geography = c.query.Get("geography")
	data.Query.BoundaryRelease = c.query.Get("release")
	data.Candidates = []areaMatch{}
	data.Note = world.Note
	data.Search = map[string]string{"href": "/v1/places?q=" + url.QueryEscape(text), "note": world.Note}
	if chosen != nil {
		data.Query.BoundaryRelease = chosen.release.ID
		data.Selection = &searchSelection{Policy: datedPolicy, releaseForDate: chosen}
	}
	for _, r := range releases {
		for _, m := range r.Search(text) {
			match := likenessInSearch[m.Likeness]
			if strings.EqualFold(m.Code, text) {
				match = "code-exact"
			}
			data.Candidates = append(data.Candidates, areaMatch{
				areaEntry: areaEntryOf(r, m.Area), Matches: []string{match},
				DossierHref: areaHref(r, m.Area) + "?include=dossier",
			})
		}
	}
	return c.ok(data)
}
