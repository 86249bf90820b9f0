package api

import (
	"cmp"
	"regexp"
	"strings"
)

// A parameter is a query parameter of a route.
type parameter struct {
	name     string
	required bool
	repeats  bool
	values   []string // the only ones allowed, if there are any
}

// parseParameters reads names separated by spaces. A name may be followed by []
// if it can be repeated, by ! if it is required, and by its values, as in =json|csv.
func parseParameters(text string) []parameter {
	return each(strings.Fields(text), func(field string) (p parameter) {
		name, values, limited := strings.Cut(field, "=")
		if limited {
			p.values = strings.Split(values, "|")
		}
		name, p.required = strings.CutSuffix(name, "!")
		p.name, p.repeats = strings.CutSuffix(name, "[]")
		return p
	})
}

// parameterTypes has the JSON type of each parameter, of a path or a query, that is not a string.
var parameterTypes = map[string]string{
	"limit": "integer", "codeYear": "integer", "depth": "integer", "within": "integer", "gridrefDigits": "integer",
	"lng": "number", "lon": "number", "longitude": "number", "lat": "number", "accuracy": "number",
	"easting": "number", "northing": "number", "x": "number", "y": "number", "z": "integer",
}

func (p parameter) schema() *schema {
	s := &schema{Type: cmp.Or(parameterTypes[p.name], "string"), Enum: p.values}
	if p.repeats {
		return &schema{Type: "array", Items: s}
	}
	return s
}

var pathVariable = regexp.MustCompile(`\{(\w+)\}`)
