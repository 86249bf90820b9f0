package api

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// An answer is one figure for a place.
type answer struct {
	Period          string          `json:"period"`
	PeriodDefaulted bool            `json:"periodDefaulted"`
	Status          string          `json:"status"`
	Value           *float64        `json:"value,omitempty"`
	Category        string          `json:"category,omitempty"`
	Interval        *world.Interval `json:"confidenceInterval,omitempty"`
	Unit            string          `json:"unit,omitempty"`
}

// An attempt is the outcome of taking a place to be one candidate.
type attempt struct {
	candidate
	Served bool    `json:"served"`
	Method string  `json:"method,omitempty"`
	Answer *answer `json:"answer,omitempty"`
	Via    string  `json:"via,omitempty"`
	Reason string  `json:"reason,omitempty"`

	source *selection
}

// valueHead is what an answer by place and one by postcode have in common.
type valueHead struct {
	assumptions
	Measure measureHead `json:"measure"`
	Answer  answer      `json:"answer"`
	Via     string      `json:"via"`
	Note    string      `json:"note"`
}

func (a attempt) head() valueHead {
	head := valueHead{a.source.assumed, measureHeadOf(a.source.Measure), *a.Answer, a.Via, world.Note}
	head.Measure.Unit, head.Answer.Unit = a.source.Unit, a.source.Unit
	return head
}

func (c *Call) value() (*Reply, error) {
	text, code := strings.TrimSpace(c.query.Get("place")), c.query.Get("postcode")
	if (text == "") == (code == "") {
		return nil, invalidQuery("Give one of place and postcode.")
	}
	if bare := strings.TrimPrefix(text, "postcode/"); wellFormedPostcode.MatchString(strings.ToUpper(strings.ReplaceAll(bare, " ", ""))) {
		code = bare
	}
	if code != "" {
		return c.eachSeries(func(s world.Series) (any, error) { return c.valueAtPostcode(s, code) })
	}
	candidates := c.placeCandidates(text)
	return c.eachSeries(func(s world.Series) (any, error) {
		if c.asksForAggregate(candidates) {
			return c.aggregateValue(s, text, candidates)
		}
		return c.valueAtPlace(s, text, candidates)
	})
}

// placeCandidates returns what a name, a code or a reference might mean, exact matches first.
func (c *Call) placeCandidates(text string) []candidate {
	const most = 12
	geography, code, isReference := strings.Cut(text, "/")
	if !isReference {
		code = text
	}
	switch {
	case countryNames[code] != "" && (!isReference || geography == "country"):
		return []candidate{{Place: "country/" + code, Kind: "area", Name: countryNames[code], Geography: "country", Code: code, Match: "exact"}}
	case !isReference:
		return c.searchNames(text, most)
	case geography == "location":
		return c.searchLocations(text, false)
	}
	return narrow(c.searchAreas(code, false), func(found candidate) bool { return found.Geography == geography })
}

type placeQuestion struct {
	Place          string  `json:"place"`
	Period         *string `json:"period"`
	PlaceDefaulted bool    `json:"placeDefaulted"`
}

type placeValue struct {
	valueHead
	Question     placeQuestion `json:"question"`
	Place        candidate     `json:"place"`
	Method       string        `json:"method"`
	OtherMatches []attempt     `json:"otherMatches"`
}

func (c *Call) valueAtPlace(s world.Series, text string, candidates []candidate) (any, error) {
	if c.sourcesOf(s, "") == nil {
		return nil, noSuchSource(s)
	}
	if len(candidates) == 0 { // the figures may have an area that the map lacks
		where, err := c.resolvePlace(s, "place")
		if _, refused := errors.AsType[*Problem](err); err != nil && !refused {
			return nil, err
		}
		if where.geography == "" {
			return nil, unknownPlace(text)
		}
		candidates = []candidate{{
			Place: where.geography + "/" + where.code, Kind: "area", Name: where.code, Geography: where.geography, Code: where.code, Match: "exact",
		}}
	}

	var attempts []attempt
	served := func(a attempt) bool { return a.Served }
	for _, where := range candidates {
		if where.Match == "prefix" && slices.ContainsFunc(attempts, func(a attempt) bool { return a.Served && a.Match != "prefix" }) {
			continue
		}
		try := c.tryArea
		if isGroup(where) {
			try = c.tryGroup
		}
		a, err := try(s, where)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
	}
	best := slices.IndexFunc(attempts, served)
	if best < 0 {
		return nil, notServed(attempts).WithCode("place_not_served")
	}
	chosen := attempts[best]
	if text != chosen.Code && text != chosen.Place {
		c.useName(chosen.candidate)
	}
	asked := placeQuestion{text, orNull(c.query.Get("period")), len(narrow(attempts, served)) > 1}
	return placeValue{
		valueHead:    chosen.head(),
		Question:     asked,
		Place:        chosen.candidate,
		Method:       chosen.Method,
		OtherMatches: slices.Delete(attempts, best, best+1),
	}, nil
}

func notServed[T any](candidates []T) *Problem {
	p := NewProblem(http.StatusUnprocessableEntity, "Place Not Served", "The measure has no figure for that place.")
	p.Candidates = append([]T{}, candidates...)
	return p
}

// tryArea looks for an area's own figure, in the newest source that has one.
func (c *Call) tryArea(s world.Series, where candidate) (attempt, error) {
	sources := narrow(c.sourcesOf(s, ""), func(p *world.Partition) bool { return p.Geography.Type == where.Geography })
	slices.SortStableFunc(sources, byCodeYear)
	asked := c.query.Get("period")
	for _, p := range slices.Backward(sources) {
		sel, err := c.selectionOf(s, p)
		if err != nil {
			return attempt{}, err
		}
		for i, period := range slices.Backward(p.Periods) {
			r := findRecord(sel.all[i], where.Code)
			if r == nil || cmp.Or(asked, period) != period {
				continue
			}
			if asked == "" {
				sel.assumed.Defaults["period"] = period
			}
			o := r.Observation()
			return attempt{
				candidate: where, Served: true, Method: "source-exact", source: sel,
				Answer: &answer{period, asked == "", o.Status, o.Value, o.Category, o.Interval, ""},
				Via:    dataLink(p, "/series", url.Values{"place": {where.Code}}),
			}, nil
		}
	}
	return attempt{candidate: where, Reason: "The measure has no figure for it."}, nil
}

// dataLink returns the address of an operation on one partition.
func dataLink(p *world.Partition, operation string, more url.Values) string {
	query := memberQuery(p.Members)
	query.Set("geography", p.Geography.Type)
	query.Set("codeYear", strconv.Itoa(p.Geography.CodeYear))
	maps.Copy(query, more)
	return dataHref(p.Measure) + operation + "?" + query.Encode()
}
