package mockserver

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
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

func (a *area) candidate(match string) candidate {
	return candidate{
		Place: a.geography.id + "/" + a.code, Kind: "area", Name: a.name, Geography: a.geography.id,
		Code: a.code, Match: match, BoundaryReleases: a.geography.releases,
	}
}

// searchAreas returns the areas with this code or name, and then, if asked,
// those whose names begin with it. Larger areas come first.
func searchAreas(text string, prefixes bool) []candidate {
	var exact, partial []candidate
	for _, g := range []*geography{authorities, constituencies, wards, lsoas} {
		if a := g.find(strings.ToUpper(text)); a != nil {
			return []candidate{a.candidate("exact")}
		}
		if areaCode.MatchString(text) {
			continue
		}
		for _, a := range g.areas() {
			switch {
			case strings.EqualFold(a.name, text):
				exact = append(exact, a.candidate("exact"))
			case slices.ContainsFunc(a.aliases, func(alias string) bool { return strings.EqualFold(alias, text) }):
				exact = append(exact, a.candidate("exact-without-title"))
			case prefixes && len(a.name) > len(text) && strings.EqualFold(a.name[:len(text)], text):
				partial = append(partial, a.candidate("prefix"))
			}
		}
	}
	return append(exact, partial...)
}

var areaCode = regexp.MustCompile(`^[A-Z][0-9]{8}$`)

// A place is the area that a query means. Its geography is "" if only the code is known.
type place struct {
	geography, code string
	named           []candidate // the synthetic areas that fit, if it was given by name
}

// findPlace reads a code, a place reference or a name, within what a series serves.
// It takes the largest area if a name fits several.
func (c *call) findPlace(s series, text string) (place, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return place{}, nil
	}
	if geography, code, ok := strings.Cut(text, "/"); ok {
		if geography == "location" {
			return place{}, notMocked("named locations")
		}
		return place{geography: geography, code: code}, nil
	}
	served := func(geography string) bool {
		return cmp.Or(c.query.Get("geography"), geography) == geography &&
			slices.ContainsFunc(s, func(p *partition) bool { return p.geography.Type == geography })
	}
	for _, p := range s {
		if !served(p.geography.Type) {
			continue
		}
		rows, err := p.rows()
		if err != nil {
			return place{}, err
		}
		if slices.ContainsFunc(rows, func(records []Record) bool { return recordsOf(records, text) != nil }) {
			return place{geography: p.geography.Type, code: text}, nil
		}
	}
	if areaCode.MatchString(text) {
		return place{code: text}, nil
	}

	all := searchAreas(text, false)
	if len(all) == 0 {
		return place{}, unknownPlace(text)
	}
	fits := slices.DeleteFunc(slices.Clone(all), func(found candidate) bool { return !served(found.Geography) })
	if len(fits) == 0 {
		return place{}, notServed(all)
	}
	return place{fits[0].Geography, fits[0].Code, fits}, nil
}

// resolvePlace is findPlace for the routes that refuse to guess.
func (c *call) resolvePlace(s series, text string) (place, error) {
	found, err := c.findPlace(s, text)
	if p, ok := errors.AsType[*problem](err); ok && p.Code == "place_not_served" {
		return found, unknownPlace(text)
	}
	if err != nil || len(found.named) <= 1 {
		return found, err
	}
	query := maps.Clone(c.query)
	for i, choice := range found.named {
		query.Set("place", choice.Code)
		query.Set("geography", choice.Geography)
		found.named[i].Ask = c.r.URL.EscapedPath() + "?" + query.Encode()
	}
	p := newProblem(http.StatusConflict, "Ambiguous Place", "Several areas are called %q.", text).withCode("ambiguous_place")
	p.Choices = found.named
	return place{}, p
}

func unknownPlace(text string) *problem {
	return newProblem(http.StatusNotFound, "Unknown Place", "%q names no area that the measure covers.", text)
}

func notServed(candidates []candidate) *problem {
	type unserved struct {
		candidate
		Served bool   `json:"served"`
		Reason string `json:"reason"`
	}
	list := []unserved{}
	for _, c := range candidates {
		list = append(list, unserved{c, false, "The measure has no figure for it."})
	}
	p := newProblem(http.StatusUnprocessableEntity, "Place Not Served", "The measure has no figure for that place.")
	p.Code, p.Candidates = "place_not_served", list
	return p
}

func (c *call) searchPlaces() (*reply, error) {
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
	if p, problem := findPostcode(text); problem == nil {
		candidates = append(candidates, postcodeCandidate{
			candidate{Place: "postcode/" + p.compact(), Kind: "postcode", Name: p.Postcode, Geography: "postcode", Code: p.compact(), Match: "exact"},
			p.Status, p.Country, p.in(compactView).point, p.href(), postcodeEdition,
		})
	} else {
		found := searchAreas(text, true)
		for _, area := range found[:min(limit, len(found))] {
			candidates = append(candidates, area)
		}
	}
	return c.ok(struct {
		Query      string `json:"query"`
		Note       string `json:"note"`
		Candidates []any  `json:"candidates"`
	}{text, mockNote, candidates})
}

// searchWithin is the filtered search, which has a shape of its own and only exact matches.
func (c *call) searchWithin(text string) (*reply, error) {
	if c.query.Has("date") && (!c.query.Has("geography") || c.query.Has("release")) {
		return nil, invalidQuery("date needs geography, and cannot be combined with release.")
	}
	s, err := c.scope(authorities.id, constituencies.id, wards.id, lsoas.id)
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
		asked.Geography, asked.BoundaryRelease = s[0].geography.id, s[0].id
	}
	for _, found := range searchAreas(text, false) {
		for _, r := range s {
			if r.id == "" || r.geography.id != found.Geography {
				continue
			}
			if a := r.find(found.Code); cmp.Or(c.query.Get("country"), a.country.code) == a.country.code {
				matches = append(matches, match{r.area(a), []string{found.Match}, "/v1/areas/" + r.name(a).ID + "?include=dossier"})
			}
		}
	}
	return c.ok(struct {
		Query      query             `json:"query"`
		Candidates []match           `json:"candidates"`
		Search     map[string]string `json:"search"`
		Note       string            `json:"note"`
	}{asked, matches, map[string]string{"href": "/v1/places?q=" + url.QueryEscape(text), "note": mockNote}, mockNote})
}
