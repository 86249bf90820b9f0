package api

import (
	"cmp"
	"errors"
	"fmt"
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
	ground string // the codes that the figure is of; a location may cover the same ones as an area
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
	head := valueHead{
		assumptions: a.source.assumed, Measure: measureHeadOf(a.source.Measure), Answer: *a.Answer, Via: a.Via,
		Note: world.Note,
	}
	head.Measure.Unit = a.source.Unit
	head.Answer.Unit = a.source.Unit
	return head
}

func (c *Call) value() (*Reply, error) {
	text, code := strings.TrimSpace(c.query.Get("place")), c.query.Get("postcode")
	if (text == "") == (code == "") {
		return nil, invalidQuery("Give one of place and postcode.")
	}
	bare := strings.TrimPrefix(text, "postcode/")
	if wellFormedPostcode.MatchString(strings.ToUpper(strings.ReplaceAll(bare, " ", ""))) {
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
	if country := world.CountryByGSS(strings.TrimPrefix(text, "country/")); country != nil {
		return []candidate{areaCandidate("country", country.GSS, country.Name)} // even if the map has no countries
	}
	return c.searchNames(text, mostCandidates)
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
		candidates = []candidate{areaCandidate(where.geography, where.code, where.code)}
	}

	attempts, err := c.tryEach(s, candidates)
	if err != nil {
		return nil, err
	}
	best := bestAttempt(attempts)
	if best < 0 {
		return nil, notServed(attempts).WithCode("place_not_served")
	}
	chosen := attempts[best]
	differs := slices.ContainsFunc(attempts, func(a attempt) bool { return a.Served && a.ground != chosen.ground })
	if text != chosen.Code && text != chosen.Place {
		c.useName(chosen.candidate)
	}
	asked := placeQuestion{Place: text, Period: orNull(c.query.Get("period")), PlaceDefaulted: differs}
	return placeValue{
		valueHead:    chosen.head(),
		Question:     asked,
		Place:        chosen.candidate,
		Method:       chosen.Method,
		OtherMatches: slices.Delete(attempts, best, best+1),
	}, nil
}

// tryEach tries the exact matches, and the others only if none of those has a figure.
func (c *Call) tryEach(s world.Series, candidates []candidate) (attempts []attempt, err error) {
	answered := false
	for _, where := range candidates {
		if answered && !where.isExact() {
			break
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
		answered = answered || (a.Served && a.isExact())
	}
	return attempts, nil
}

// bestAttempt returns the index of the first that was served, or -1. A total
// gives way to a published figure for the same ground.
func bestAttempt(attempts []attempt) int {
	return slices.IndexFunc(attempts, func(a attempt) bool {
		published := func(other attempt) bool { return other.ground == a.ground && !isGroup(other.candidate) }
		return a.Served && (published(a) || !slices.ContainsFunc(attempts, published))
	})
}

func groundOf(p *world.Partition, period string, codes ...string) string {
	return fmt.Sprint(p.Geography, period, codes)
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
				ground: groundOf(p, period, where.Code),
				Answer: &answer{
					Period: period, PeriodDefaulted: asked == "", Status: o.Status, Value: o.Value,
					Category: o.Category, Interval: o.Interval,
				},
				Via: dataLink(p, "/series", url.Values{"place": {where.Code}}),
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
