//go:build !race

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestAddNamesTheMeasuresThatHaveAGeography(t *testing.T) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("rows.csv", []byte("postcode,lsoa\nM1 1AE,Alderbeck 001A\n"), 0o666))
	for _, line := range []string{"postcodes rows.csv --add population@lsoa", "match rows.csv -g lsoa --add population"} {
		code, _, messages := runAgainst(t, srv, line)
		assert.Equal(t, exitUsage, code, line)
		assert.Regexp(t, `Choose from: .*ward\n  Related measures that have lsoa: usual-residents\n$`, messages, line)
	}
}
