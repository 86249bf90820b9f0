//go:build !race

package atlas_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func rigService(t *testing.T) *mockserver.Server {
	t.Helper()
	return rigServer(t, mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(1_000_000, 10))
}

// rigPaged reads a table's pages without the client, and names their artifact.
func rigPaged(t *testing.T, srv *mockserver.Server, q atlas.ObservationQuery) (rows []atlas.Observation, artifact string) {
	t.Helper()
	query := url.Values{"geography": {q.Geography}, "codeYear": {strconv.Itoa(q.CodeYear)}, "period": {q.Period}, "limit": {"500"}}
	for dimension, member := range q.Dimensions {
		query.Set(dimension, member)
	}
	for {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, srv.URL+"/data/"+q.Measure+"?"+query.Encode(), nil)
		require.NoError(t, err)
		req.Header.Set("Accept-Encoding", "identity")
		resp, err := srv.Transport().RoundTrip(req)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, resp.StatusCode)
		var page struct {
			Meta struct{ NextCursor string }
			Data struct {
				Records    []atlas.Observation
				Provenance struct {
					Source struct{ Observations struct{ Artifact string } }
				}
			}
		}
		require.NoError(t, json.NewDecoder(resp.Body).Decode(&page))
		resp.Body.Close()
		for _, row := range page.Data.Records {
			row.Period = q.Period
			rows = append(rows, row)
		}
		if page.Meta.NextCursor == "" {
			return rows, page.Data.Provenance.Source.Observations.Artifact
		}
		query.Set("cursor", page.Meta.NextCursor)
	}
}

func rigSameRow(a, b atlas.Observation) bool {
	if a.Interval != nil && b.Interval != nil && *a.Interval == *b.Interval {
		a.Interval = b.Interval
	}
	return a == b
}

func TestEverySourceOfTheService(t *testing.T) {
	t.Parallel()
	srv := rigService(t)
	warm := rigClient(t, srv, rigDisk(t, t.TempDir()), atlas.WithStallTimeout(0)) // the mock's first index is slow
	measures, _, err := warm.Measures(t.Context())
	require.NoError(t, err)
	exports, _, err := warm.Exports(t.Context())
	require.NoError(t, err)
	matches := atlas.MatchExports(exports, measures)

	sources, large, fetched := 0, 0, map[string]bool{}
	for _, m := range measures {
		for _, series := range m.Series {
			for _, source := range series.Sources {
				sources++
				q := atlas.ObservationQuery{
					Measure: m.ID, Dimensions: series.Dimensions,
					Geography: source.Geography.Type, CodeYear: source.Geography.CodeYear, Period: source.Periods[len(source.Periods)-1],
				}
				name := fmt.Sprint(q.Measure, q.Dimensions, source.Geography)
				want, artifact := rigPaged(t, srv, q)
				assert.True(t, slices.ContainsFunc(exports, func(e atlas.Export) bool {
					match := matches[e.ID]
					return e.Artifact == artifact && match.Measure == m.ID && assert.ObjectsAreEqual(match.Series, &series)
				}), "no export is matched to %s", name)

				c, most := warm, 3
				switch {
				case len(want) <= 1500:
					q.Via = atlas.ViaExport // which it would not choose
				case fetched[artifact]:
					large, most = large+1, 1
				default: // with nothing cached
					large++
					c = rigClient(t, srv)
				}
				got, how := rigRead(t.Context(), t, c, srv, q)
				require.True(t, slices.EqualFunc(want, got, rigSameRow), name)
				assert.Equal(t, atlas.ViaExport, how.via, name)
				assert.LessOrEqual(t, how.tokens, most, name)
				if e := exports[slices.IndexFunc(exports, func(e atlas.Export) bool { return e.Artifact == artifact })]; len(e.Columns) > 1 && !fetched[artifact] {
					content, err := warm.OpenFile(t.Context(), e.Files[0])
					require.NoError(t, err)
					content.Close()
					fetched[artifact] = true
				}
			}
		}
	}
	assert.Equal(t, 511, sources)
	assert.Equal(t, 296, large)
}
