package table

import (
	"iter"
	"slices"
)

// countries holds codes such as "GB-ENG". With none, it may be any of them.
type countries []string

var countryByLetter = map[byte]string{'E': "GB-ENG", 'N': "GB-NIR", 'S': "GB-SCT", 'W': "GB-WLS"}

var countryNames = map[string]string{
	"GB-ENG": "England", "GB-NIR": "Northern Ireland", "GB-SCT": "Scotland", "GB-WLS": "Wales",
}

// countryOf returns the country of an official code such as E05000932, or else "".
func countryOf(code string) string {
	if len(code) != len("E05000932") {
		return ""
	}
	return countryByLetter[code[0]]
}

// countriesOf returns the set of some codes' countries, which may hold "".
func countriesOf(codes iter.Seq[string]) map[string]bool {
	found := make(map[string]bool)
	for code := range codes {
		found[countryOf(code)] = true
	}
	return found
}

func (c countries) mayHold(code string) bool {
	country := countryOf(code)
	return len(c) == 0 || country == "" || slices.Contains(c, country)
}

func (c countries) mayOverlap(other countries) bool {
	return len(c) == 0 || len(other) == 0 || len(c.without(other)) < len(c)
}

func (c countries) without(other countries) countries {
	return slices.DeleteFunc(slices.Clone(c), func(country string) bool { return slices.Contains(other, country) })
}

// areAmong reports whether each of the countries has one of some codes.
func (c countries) areAmong(codes iter.Seq[string]) bool {
	found := countriesOf(codes)
	return !slices.ContainsFunc(c, func(country string) bool { return !found[country] })
}
