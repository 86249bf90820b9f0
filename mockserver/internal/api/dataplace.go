package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A place is the area that a query means. Its geography is "" if only the code is known.
type place struct{ geography, code string }

// holders returns the query's sources of a series that have a figure for a code.
func (c *Call) holders(s world.Series, code string) (found world.Series, err error) {
	for _, p := range c.sourcesOf(s, "") {
		rows, err := p.Rows()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rows, func(records []world.Record) bool { return findRecord(records, code) != nil }) {
			found = append(found, p)
		}
	}
	return found, nil
}

// resolvePlace reads a parameter that holds a code, a place reference or a name,
// among the areas that a series is published for. It refuses to guess.
func (c *Call) resolvePlace(s world.Series, parameter string) (place, error) {
	text := strings.TrimSpace(c.query.Get(parameter))
	geography, code, isReference := strings.Cut(text, "/")
	switch {
	case text == "":
		return place{}, nil
	case geography == "location" && isReference:
		return place{}, invalidQuery("A named location is not an area of the source. Ask /value for its total.")
	case geography == "postcode" && isReference:
		return place{}, invalidQuery("Only /value takes a postcode.")
	case isReference && cmp.Or(c.query.Get("geography"), geography) != geography:
		return place{}, invalidQuery("%s names a %s, but geography is %s.", parameter, geography,
			c.query.Get("geography"))
	case isReference:
		return place{geography: geography, code: code}, nil
	}
	holders, err := c.holders(s, text)
	switch {
	case err != nil:
		return place{}, err
	case holders != nil:
		return place{geography: holders[0].Geography.Type, code: text}, nil
	case areaCode.MatchString(text):
		return place{code: text}, nil
	}

	sources := c.sourcesOf(s, "")
	named := narrow(c.searchAreas(text), func(found candidate) bool {
		return slices.ContainsFunc(sources, func(p *world.Partition) bool {
			return p.Geography.Type == found.Geography
		})
	})
	named = prefer(named, func(found candidate) bool { // a name does not also mean a code of another year
		return slices.ContainsFunc(sources, func(p *world.Partition) bool {
			return p.Geography.Type == found.Geography && c.world.Home(p).Find(found.Code) != nil
		})
	})
	switch len(named) {
	case 0:
		return place{}, unknownPlace(text)
	case 1:
		c.useName(named[0])
		return place{geography: named[0].Geography, code: named[0].Code}, nil
	}
	query := maps.Clone(c.query)
	for i, choice := range named {
		query.Set(parameter, choice.Code)
		query.Set("geography", choice.Geography)
		named[i].Ask = c.r.URL.EscapedPath() + "?" + query.Encode()
	}
	p := NewProblem(http.StatusConflict, "Ambiguous Place", "Several areas are called %q.", text).
		WithCode("ambiguous_place")
	p.Choices = named
	return place{}, p
}

func unknownPlace(text string) *Problem {
	return NewProblem(http.StatusNotFound, "Unknown Place", "%q names no area that the measure covers.", text)
}

func findRecord(records []world.Record, code string) *world.Record {
	for i := range records {
		if records[i].AreaCode == code {
			return &records[i]
		}
	}
	return nil
}
