package routes

import (
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoRouteHidesAnother(t *testing.T) {
	assert.Len(t, table, 77, "the service has 77 paths")
	placeholder := regexp.MustCompile(`\{\w+\}`)
	for _, route := range table {
		assert.Equal(t, route, Find(placeholder.ReplaceAllString(route.Pattern, "a%2Fb")))
	}
}

func TestPathsThatAreNotRoutes(t *testing.T) {
	for _, path := range []string{
		"", "measures", "/measures/", "/measures/a/b",
		"/data//series", "/documents/.json", "/documents/a.yaml", "/v1/measures",
	} {
		assert.Zero(t, Find(path), path)
	}
}

func TestCosts(t *testing.T) {
	for target, want := range map[string]int{
		"/unknown":                            1,
		"/measures?geography=ward,lsoa":       1,
		"/areas:near?geography=ward,lsoa":     5,
		"/crosswalks/x:convert":               10,
		"/postcodes/M11AE":                    3,
		"/postcodes:batch":                    15,
		"/postcodes:batch?geography=ward":     5,
		"/areas:containsBatch":                10,
		"/areas:contains?release=2024-12-bgc": 3,
		"/areas:containsBatch?geography=ward,lsoa&geography=ward&release=msoa/latest&release=ward/latest": 30,
	} {
		u, err := url.Parse(target)
		require.NoError(t, err)
		assert.Equal(t, want, Find(u.EscapedPath()).Cost(u.Query()), target)
	}
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		Find("/map-resources/ward/latest/tiles/9/254/164.mvt")
	}
}
