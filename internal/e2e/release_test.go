//go:build !race

package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func lastError[T any](_ T, err error) error { return err }

// longRows are enough for two requests.
func longRows() []atlas.AreaRow {
	filler := strings.Repeat(" ", 600_000)
	return []atlas.AreaRow{{Area: "E05000993" + filler, Value: 1}, {Area: "E05000994" + filler, Value: 1}}
}

// callsOfSeveralRequests has each way in which a typed call makes more than one request.
var callsOfSeveralRequests = map[string]func(context.Context, *atlas.Client) error{
	"Postcodes": func(ctx context.Context, c *atlas.Client) error {
		return lastError(collect(c.Postcodes(ctx, somePostcodes(201), authoritiesOnly)))
	},
	"Locate": func(ctx context.Context, c *atlas.Client) error {
		return lastError(collect(c.Locate(ctx, somePoints(101), authoritiesOnly)))
	},
	"Areas": func(ctx context.Context, c *atlas.Client) error {
		return lastError(collect(c.Areas(ctx, atlas.AreaQuery{
			Geography: "constituency", BoundaryRelease: atlas.Latest,
		})))
	},
	"Observations": func(ctx context.Context, c *atlas.Client) error {
		q := atlas.ObservationQuery{Measure: "unemployment-rate", Place: "E07000004", Period: "2020"}
		return lastError(collect(c.Observations(ctx, q)))
	},
	"Changes": func(ctx context.Context, c *atlas.Client) error {
		q := atlas.ChangeQuery{Measure: "unemployment-rate", StartPeriod: "2010", EndPeriod: "2015"}
		return lastError(collect(c.Changes(ctx, q)))
	},
	"Convert": func(ctx context.Context, c *atlas.Client) error {
		return lastError(collect(c.Convert(ctx, atlas.ConvertQuery{
			Measure: "population", Geography: "ward", CodeYear: 2023, Period: atlas.Latest,
			Crosswalk: wardsToAuthorities,
		})))
	},
	"Value": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.Value(ctx, atlas.ValueQuery{
			Measure: "population", Place: "Sheffield", Geography: "localAuthority",
		}))
	},
	"Value of a country": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.Value(ctx, atlas.ValueQuery{Measure: "population", Place: "England"}))
	},
	"Series": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.Series(ctx, atlas.SeriesQuery{Measure: "unemployment-rate", Place: "E07000004"}))
	},
	"Series of sums": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.Series(ctx, atlas.SeriesQuery{
			Measure: "usual-residents", Geography: "lsoa", Place: york,
			To: atlas.BoundaryReleaseID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"},
		}))
	},
	"Compare": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.Compare(ctx, atlas.CompareQuery{
			Measure: "unemployment-rate", Baseline: "E07000004", Place: york,
		}))
	},
	"SimilarAreas": func(ctx context.Context, c *atlas.Client) error {
		q := atlas.SimilarQuery{
			Geography: "localAuthority",
			Code:      york,
			Measures:  []string{"total-jobs"},
			Period:    atlas.Latest,
		}
		return errorOf(c.SimilarAreas(ctx, q))
	},
	"Analyses": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.Analyses(ctx, atlas.AnalysisQuery{}))
	},
	"DownloadSeries": func(ctx context.Context, c *atlas.Client) error {
		q := atlas.SeriesFileQuery{
			Measure:    "life-expectancy",
			Dimensions: map[string]string{"sex": "male"},
			Format:     atlas.CSV,
		}
		return lastError(c.DownloadSeries(ctx, q, io.Discard, atlas.DownloadOptions{}))
	},
	"CompareBoundaryReleases": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(
			c.CompareBoundaryReleases(ctx, atlas.BoundaryComparisonQuery{Geography: "itl1", From: "2021-01-uk-bgc"}),
		)
	},
	"Attribution": func(ctx context.Context, c *atlas.Client) error {
		q := atlas.AttributionQuery{
			BoundaryReleases: []atlas.BoundaryReleaseID{{Geography: "ward"}, {Geography: "itl1"}},
		}
		return errorOf(c.Attribution(ctx, q))
	},
	"LocationMembers": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.LocationMembers(ctx, atlas.LocationAreaQuery{Location: "york"}))
	},
	"FindPlaces": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(
			c.FindPlaces(ctx, atlas.PlaceQuery{Text: "Atlantis", Geography: "itl1", BoundaryRelease: atlas.Latest}),
		)
	},
	"AreaChildGeometries": func(ctx context.Context, c *atlas.Client) error {
		q := atlas.ChildGeometryQuery{Area: atlas.AreaID{Geography: "itl1", Code: "TLC"}, Geography: "country"}
		return errorOf(c.AreaChildGeometries(ctx, q))
	},
	"JoinTable": func(ctx context.Context, c *atlas.Client) error {
		return errorOf(c.JoinTable(ctx, atlas.MapID{Geography: "constituency"},
			atlas.JoinQuery{Measure: "valid-votes"}))
	},
	"ValidateAreas": func(ctx context.Context, c *atlas.Client) error {
		return lastError(c.ValidateAreas(ctx, atlas.ValidateQuery{Geography: "ward", Rows: longRows()}))
	},
	"JoinRows": func(ctx context.Context, c *atlas.Client) error {
		return lastError(c.JoinRows(ctx, atlas.JoinRowsQuery{Geography: "ward", Rows: longRows()}))
	},
	"ConvertCounts": func(ctx context.Context, c *atlas.Client) error {
		return lastError(c.ConvertCounts(ctx, atlas.CountQuery{Crosswalk: wardsToAuthorities, Rows: longRows()}))
	},
}

// A publisher is a base transport that makes the mock seem to publish a release
// after some request. It notes the release of each answer but a file, which is
// tied to its index by its hash.
type publisher struct {
	srv   *mockserver.Server
	after int

	mu       sync.Mutex
	releases []string
}

func (p *publisher) RoundTrip(req *http.Request) (*http.Response, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	resp, err := p.srv.Transport().RoundTrip(req)
	if err != nil || resp.Header.Get("Content-Disposition") != "" {
		return resp, err
	}
	// The mock's own Publish would have it build its indexes again for each run.
	if len(p.releases) >= p.after {
		resp.Header.Set("Atlas-Release", "sha256:next")
	}
	p.releases = append(p.releases, resp.Header.Get("Atlas-Release"))
	return resp, nil
}

func TestAReleaseAfterAnyRequestEndsTheCall(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	for name, call := range callsOfSeveralRequests {
		quiet := &publisher{srv: srv, after: 1000}
		require.NoError(t, call(t.Context(), clientOf(t, srv, atlas.WithBaseTransport(quiet))), name)
		require.Greater(t, len(quiet.releases), 1, name)

		for after := 1; after < len(quiet.releases); after++ {
			p := &publisher{srv: srv, after: after}
			err := call(t.Context(), clientOf(t, srv, atlas.WithBaseTransport(p)))
			assert.Len(t, slices.Compact(p.releases), 2)
			assert.ErrorIs(t, err, atlas.ErrReleaseChanged, "%s, after request %d", name, after)
		}
	}
}

func TestPostcodesStopAtANewRelease(t *testing.T) {
	c, srv := clientAndMock(t)
	rows := 0
	for _, err := range c.Postcodes(t.Context(), somePostcodes(150), authoritiesOnly) {
		if errors.Is(err, atlas.ErrReleaseChanged) {
			break
		}
		require.NoError(t, err)
		if rows++; rows == 1 {
			srv.Publish()
		}
	}
	assert.Equal(t, 100, rows)
}

func TestAnOlderReleaseInTheCacheIsNoError(t *testing.T) {
	c, srv := clientAndMock(t)
	find := func(text string) *atlas.Response {
		q := atlas.PlaceQuery{Text: text, Geography: "localAuthority", BoundaryRelease: atlas.Latest}
		_, resp, err := c.FindPlaces(t.Context(), q)
		require.NoError(t, err)
		return resp
	}
	find("E06000050") // which caches what the latest release is
	release := srv.Publish()
	assert.Equal(t, release, find("E06000051").Release)
}
