package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// tieredCosts states the tiered profile's costs up front.
func tieredCosts(req *http.Request) int {
	switch {
	case strings.HasPrefix(req.URL.Path, "/v1/exports/"):
		return 50
	case req.URL.Path == "/v1/areas":
		return 5
	}
	return 1
}

func TestAMixedJobKeepsToEachTier(t *testing.T) {
	for _, c := range []struct {
		tier            string
		capacity, calls int
	}{{"public", 60, 500}, {"partner", 600, 500}, {"internal", 6000, 1500}} {
		for _, stated := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, costs stated: %v", c.tier, stated), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) { tieredJob(t, c.tier, c.capacity, c.calls, stated) })
			})
		}
	}
}

func tieredJob(t *testing.T, tier string, capacity, calls int, stated bool) {
	latency := mockserver.Fault{Latency: 30 * time.Millisecond}
	srv, err := mockserver.New(mockserver.WithProfile(mockserver.Tiered), mockserver.WithFaults(latency))
	require.NoError(t, err)
	opts := []atlas.Option{atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()), atlas.WithCache(nil)}
	if tier != "public" {
		key, err := srv.IssueKey(tier)
		require.NoError(t, err)
		opts = append(opts, atlas.WithAPIKey(key))
	}
	if stated {
		opts = append(opts, atlas.WithCosts(tieredCosts))
	}
	client, err := atlas.NewClient(opts...)
	require.NoError(t, err)

	ctx, start := t.Context(), time.Now()
	exports, _, err := client.Exports(ctx)
	require.NoError(t, err)
	small := slices.MinFunc(exports, func(a, b atlas.Export) int { return int(a.Files[0].Bytes - b.Files[0].Bytes) }).Files[0]
	var next atomic.Int64
	for _, o := range fakeCrowd(16, func(int) (o fakeOutcome) {
		for i := int(next.Add(1)); i <= calls && o.err == nil; i = int(next.Add(1)) {
			switch {
			case i%10 == 0 && (i%50 == 0 || tier == "internal"):
				_, o.err = client.Download(ctx, small, io.Discard, atlas.DownloadOptions{})
			case i%5 == 0:
				_, o.err = client.Get(ctx, "/areas", url.Values{"geography": {"localAuthority"}, "limit": {fmt.Sprint(1 + i/5%40)}}, nil)
			default:
				_, _, o.err = client.Tile(ctx, atlas.MapID{Geography: "localAuthority"}, 12, i, 0)
			}
		}
		return o
	}) {
		require.NoError(t, o.err)
	}

	floor := 60 * float64(srv.Spent()-capacity) / float64(capacity)
	refused, seen := 0, map[int]bool{}
	for _, r := range srv.Requests() {
		cost := tieredCosts(&http.Request{URL: &url.URL{Path: r.Path}})
		if r.Status != http.StatusTooManyRequests {
			seen[cost] = true
		} else if stated || seen[cost] { // until then nothing could have told
			refused++
		}
	}
	t.Logf("%.3f times the floor of %.0f s, %d refusals", time.Since(start).Seconds()/floor, floor, refused)
	assert.LessOrEqual(t, time.Since(start).Seconds(), 1.05*floor)
	assert.LessOrEqual(t, refused, calls/100)
}
