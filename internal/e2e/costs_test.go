package e2e

import (
	"io"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestClientKnowsWhatTheMockCharges(t *testing.T) {
	for method, paths := range map[string][]string{
		http.MethodGet: {
			"/measures", "/data/turnout", "/exports/x", "/areas:near", "/areas:validate", "/areas:intersects",
			"/areas/a/b/c", "/areas/a/b/c/children/geometry", "/areas/a/b/c%2Fd/neighbours", "/areas/a/b/c/overlap",
			"/areas:contains", "/areas:contains?geography=ward", "/postcodes/M11AE", "/postcodes/M11AE?geography=ward,lsoa&geography=ward",
			"/postcodes/M11AE?geography=ward&release=2024-12-uk-bgc", "/postcodes/M11AE?geography=ward&release=ward/latest&release=lsoa/latest",
		},
		http.MethodPost: {
			"/postcodes:batch", "/postcodes:batch?geography=ward", "/areas:containsBatch", "/areas:containsBatch?geography=ward,lsoa",
			"/areas:validate", "/boundary-releases/a/b:join", "/crosswalks/x:convert",
		},
	} {
		for _, path := range paths {
			c, srv := clientAndMock(t, atlas.WithRetries(0))
			believed := c.DownloadCost(t.Context(), atlas.File{Href: path})
			if method == http.MethodGet { // many are refused, but all are charged
				_, _ = c.Get(t.Context(), path, nil, nil)
			} else {
				_, _ = c.Post(t.Context(), path, nil, struct{}{}, nil)
			}
			assert.Equal(t, srv.Spent(), believed, path)
		}
	}
}

func TestClientLearnsOneCostForAllOfARoute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientOf(t, newMock(t, mockserver.WithProfile(mockserver.Tiered)))
		lookups, _, err := c.Lookups(t.Context())
		require.NoError(t, err)
		first, other := lookups[0].Files[0], lookups[1].Files[1]
		assert.Equal(t, 1, c.DownloadCost(t.Context(), other))
		_, err = c.Download(t.Context(), first, io.Discard, atlas.DownloadOptions{})
		require.NoError(t, err)
		assert.Equal(t, 50, c.DownloadCost(t.Context(), other))
	})
}
