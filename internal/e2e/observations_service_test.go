//go:build !race

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// readRawPages reads a table's pages without the client, and names their artifact.
func readRawPages(
	t *testing.T, srv *mockserver.Server, q atlas.ObservationQuery,
) (rows []atlas.Observation, artifact string) {
	t.Helper()
	query := url.Values{
		"geography": {q.Geography},
		"codeYear":  {strconv.Itoa(q.CodeYear)},
		"period":    {q.Period},
		"limit":     {"500"},
	}
	for dimension, member := range q.Dimensions {
		query.Set(dimension, member)
	}
	for {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet,
			srv.URL+"/data/"+q.Measure+"?"+query.Encode(), nil)
		require.NoError(t, err)
		req.Header.Set("Accept-Encoding", "identity")
		resp, err := srv.Transport().RoundTrip(req)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, resp.StatusCode)
		var page struct {
			Meta struct{ NextCursor string }
			Data struct {
				Measure    struct{ Unit string }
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
			row.CodeYear = q.CodeYear
			row.Unit = page.Data.Measure.Unit
			rows = append(rows, row)
		}
		if page.Meta.NextCursor == "" {
			return rows, page.Data.Provenance.Source.Observations.Artifact
		}
		query.Set("cursor", page.Meta.NextCursor)
	}
}

func sameObservation(a, b atlas.Observation) bool {
	if a.Interval != nil && b.Interval != nil && *a.Interval == *b.Interval {
		a.Interval = b.Interval
	}
	return a == b
}

// In full this pages through five million rows.
func TestEverySourceOfTheService(t *testing.T) {
	t.Parallel()
	var sources, large atomic.Int64
	t.Cleanup(func() {
		assert.EqualValues(t, 511, sources.Load())
		if isLongRun() {
			assert.EqualValues(t, 296, large.Load())
		}
	})
	for name, isResidents := range map[string]bool{"residents": true, "others": false} { // about half of the rows each
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { // so the index stays fresh, however slow the machine
				s, seen := newSourceSweep(t), 0
				for _, m := range s.measures {
					for _, series := range m.Series {
						for _, source := range series.Sources {
							if (m.ID == "usual-residents") != isResidents {
								continue
							}
							sources.Add(1)
							seen++
							if (isLongRun() || seen%100 == 0) && s.check(t, m.ID, series, source) > 1500 {
								large.Add(1)
							}
						}
					}
				}
			})
		})
	}
}

type sourceSweep struct {
	srv      *mockserver.Server
	warm     *atlas.Client // it has the index, and each shared table after its first series
	measures []atlas.Measure
	exports  []atlas.Export
	matches  map[string]atlas.ExportMatch
}

func newSourceSweep(t *testing.T) (s sourceSweep) {
	t.Helper()
	s.srv = newMock(t, mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(1_000_000, 10))
	s.warm = clientOf(t, s.srv, withDiskCache(t, t.TempDir()))
	var err error
	s.measures, _, err = s.warm.Measures(t.Context())
	require.NoError(t, err)
	s.exports, _, err = s.warm.Exports(t.Context())
	require.NoError(t, err)
	s.matches = atlas.MatchExports(s.exports, s.measures)
	return s
}

// check reads the latest period of a source both ways, and counts its rows.
func (s sourceSweep) check(t *testing.T, measure string, series atlas.MeasureSeries, source atlas.Source) int {
	t.Helper()
	q := atlas.ObservationQuery{
		Measure: measure, Dimensions: series.Dimensions,
		Geography: source.Geography.Type, CodeYear: source.Geography.CodeYear,
		Period: source.Periods[len(source.Periods)-1],
	}
	name := fmt.Sprint(q.Measure, q.Dimensions, source.Geography)
	want, artifact := readRawPages(t, s.srv, q)
	i := slices.IndexFunc(s.exports, func(e atlas.Export) bool {
		return e.Artifact == artifact && s.matches[e.ID].Measure == measure &&
			assert.ObjectsAreEqual(s.matches[e.ID].Series, &series)
	})
	require.GreaterOrEqual(t, i, 0, "no export is matched to %s", name)
	file := s.exports[i].Files[0]

	c, most := s.warm, 3
	switch {
	case len(want) <= 1500:
		q.Via = atlas.ViaExport // which it would not choose
	case s.warm.OpenCost(t.Context(), file) == 0:
		most = 1
	default:
		c = clientOf(t, s.srv)
	}
	got, how := readTable(t.Context(), t, c, s.srv, q)
	require.True(t, slices.EqualFunc(want, got, sameObservation), name)
	assert.Equal(t, atlas.ViaExport, how.via, name)
	assert.LessOrEqual(t, how.tokens, most, name)

	if len(s.exports[i].Columns) > 1 && c != s.warm {
		content, err := s.warm.OpenFile(t.Context(), file)
		require.NoError(t, err)
		content.Close()
	}
	return len(want)
}
