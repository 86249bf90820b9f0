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
	for _, test := range []struct {
		line, text string
		count      int
		message    string
	}{
		{votes, ",derived,", 274, `^atlas: left out 183 sums .*, such as [\w ]+ \(\d+ of \d+\), .*\n  --keep-partial`},
		{votes + " --format geojson", `:2023":null`, 650 - 274, "left out 183 sums"},
		{votes + " --keep-partial", ",partial,", 183, "^$"},
		{votes + " --keep-partial --wide", ",partial\n", 183, "^$"},
		{votes + " --keep-partial --format geojson", `:2023:status":"partial"`, 183, "^$"},
		{votes + " --keep-partial --format svg", "(partial)", 183, "^$"},
		{"table population -g localAuthority --to region", ",derived,", 9, "left out 65 figures .* in no region"},
		{"table population -g lsoa", "\n", 0, "Related measures that have lsoa: .*usual-residents"},
		{"data population -g lsoa", "\n", 0, "Related measures that have lsoa: .*usual-residents"},
	} {
		_, out, messages := runAgainst(t, srv, test.line)
		assert.Equal(t, test.count, strings.Count(out, test.text), test.line)
		assert.Regexp(t, test.message, messages, test.line)
	}
}
