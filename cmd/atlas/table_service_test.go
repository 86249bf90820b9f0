//go:build !race

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestTableSaysWhatItLeavesOut(t *testing.T) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	require.NoError(t, err)
	const votes = "table party-votes -g ward -d party=lab -p 2023 --to constituency -q"
	// England has 543 constituencies, of which 274 have a whole sum and 183 a partial one.
	const absent = `^atlas: no figure is published for 86 rows, .*\n$`
	for _, test := range []struct {
		line, text string
		count      int
		message    string
	}{
		{votes, ",derived,", 274, `^atlas: left out 183 sums .*, such as [\w ]+ \(\d+ of \d+\), .*\n  --keep-partial`},
		{votes + " --format geojson", `:2023":null`, 650 - 274, "left out 183 sums"},
		{votes + " --keep-partial", ",partial,", 183, absent},
		{votes + " --keep-partial --wide", ",partial\n", 183, absent},
		{votes + " --keep-partial --format geojson", `:2023:status":"partial"`, 183, absent},
		{votes + " --keep-partial --format svg", "(partial)", 183, absent},
		{"table population -g localAuthority --to region", ",derived,", 9, "left out 65 figures .* in no region"},
		{
			"table total-jobs --place E06000001 --place E06000041 -q", ",E06", 1,
			`^atlas: no figure .* 1 row, .* in 2024\n$`,
		},
		{"table population -g ward --to localAuthority --place E07000192 -q", "\n", 1, `^atlas: no figure .* 1 row, `},
		{"table population -g ward --to localAuthority -q", ",derived,", 316, `left out 1 sum (?s:.*) for 1 row, `},
		{"table population -g localAuthority -p all --place london -q", ",E09", 33 * 14, "^$"},
		{"table gdp -g itl3 --to itl1", "\n", 0, "No crosswalk leads from its areas"},
		{"table population-density -o map.png", "\n", 0, `cannot write \.png`},
		{"table population -g lsoa", "\n", 0, "Related measures that have lsoa: .*usual-residents"},
		{"data population -g lsoa", "\n", 0, "Related measures that have lsoa: .*usual-residents"},
	} {
		_, out, messages := runAgainst(t, srv, test.line)
		assert.Equal(t, test.count, strings.Count(out, test.text), test.line)
		assert.Regexp(t, test.message, messages, test.line)
	}
}
