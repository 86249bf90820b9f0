package api

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A place is the area that a query means. Its geography is "" if only the code is known.
type place struct {
	geography, code string
	named           []candidate // the synthetic areas that fit, if it was given by name
}

// findPlace reads a code, a place reference or a name, within what a series serves.
// It takes the largest area if a name fits several.
func (c *Call) findPlace(s world.Series, text string) (place, error) {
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
			slices.ContainsFunc(s, func(p *world.Partition) bool { return p.Geography.Type == geography })
	}
	for _, p := range s {
		if !served(p.Geography.Type) {
			continue
		}
		rows, err := p.Rows()
		if err != nil {
			return place{}, err
		}
		if slices.ContainsFunc(rows, func(records []world.Record) bool { return recordsOf(records, text) != nil }) {
			return place{geography: p.Geography.Type, code: text}, nil
		}
	}
	if areaCode.MatchString(text) {
		return place{code: text}, nil
	}

	all := c.searchAreas(text, false)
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
func (c *Call) resolvePlace(s world.Series, text string) (place, error) {
	found, err := c.findPlace(s, text)
	if p, ok := errors.AsType[*Problem](err); ok && p.Code == "place_not_served" {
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
	p := NewProblem(http.StatusConflict, "Ambiguous Place", "Several areas are called %q.", text).WithCode("ambiguous_place")
	p.Choices = found.named
	return place{}, p
}

func unknownPlace(text string) *Problem {
	return NewProblem(http.StatusNotFound, "Unknown Place", "%q names no area that the measure covers.", text)
}

func notServed(candidates []candidate) *Problem {
	type unserved struct {
		candidate
		Served bool   `json:"served"`
		Reason string `json:"reason"`
	}
	list := []unserved{}
	for _, c := range candidates {
		list = append(list, unserved{c, false, "The measure has no figure for it."})
	}
	p := NewProblem(http.StatusUnprocessableEntity, "Place Not Served", "The measure has no figure for that place.")
	p.Code, p.Candidates = "place_not_served", list
	return p
}
