package table_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

// edition gives the same areas other names, figures and parents each time.
func edition(n int) mockserver.Fixtures {
	f := mockserver.Fixtures{Crosswalks: []mockserver.CrosswalkFixture{{From: "zone", To: "shire"}}}
	for i := range 2 {
		zone := fmt.Sprint("Z", i)
		shire := fmt.Sprint("H", (i+n)%2)
		f.Areas = append(f.Areas,
			mockserver.AreaFixture{Geography: "zone", Release: "2021-12", Code: zone, Name: fmt.Sprint("Zone ", i, n)},
			mockserver.AreaFixture{Geography: "shire", Release: "2021-12", Code: shire, Name: fmt.Sprint("Shire", n)})
		f.Crosswalks[0].Rows = append(f.Crosswalks[0].Rows, mockserver.CrosswalkRow{Source: zone, Target: shire})
	}
	for i, period := range []string{"2020", "2021"} {
		value := float64(100*n + 10*i)
		f.Observations = append(f.Observations, mockserver.ObservationFixture{
			Measure: "sheep", Unit: "sheep", Geography: "zone", Period: period,
			Values: map[string]float64{"Z0": value, "Z1": value + 1},
		})
	}
	return f
}

// publishingAfter is an option that sends so many requests to one server, and the rest to the next.
func publishingAfter(requests int, old, next *mockserver.Server) atlas.Option {
	var sent atomic.Int64
	return atlas.WithBaseTransport(roundTripper(func(req *http.Request) (*http.Response, error) {
		if sent.Add(1) > int64(requests) {
			return next.Transport().RoundTrip(req)
		}
		return old.Transport().RoundTrip(req)
	}))
}

func TestAReleaseAfterAnyRequestGivesOneReleaseOrAnError(t *testing.T) {
	var servers [2]*mockserver.Server
	for i := range servers {
		srv, err := mockserver.New(mockserver.WithFixtures(edition(i)), mockserver.WithBucket(1_000_000, 10))
		require.NoError(t, err)
		servers[i] = srv
	}
	servers[1].Publish()

	type job = func(context.Context, *atlas.Client) (string, error)
	reading := func(q table.Query, draws bool) job {
		q.Measures = []string{"sheep"}
		return func(ctx context.Context, c *atlas.Client) (string, error) {
			plan, err := table.NewPlan(ctx, c, q)
			if err != nil {
				return "", err
			}
			if draws {
				var picture strings.Builder
				_, err := plan.WriteSVG(ctx, &picture, table.MapOptions{})
				return picture.String(), err
			}
			rows, err := drain(ctx, plan)
			return figures(rows), err
		}
	}
	all := []string{table.AllPeriods}
	for _, test := range []struct {
		name     string
		fileCost int
		job      job
	}{
		{"files", 1, reading(table.Query{Periods: all}, false)},
		{"pages", 50, reading(table.Query{Periods: all}, false)},
		{"conversion", 50, reading(table.Query{Periods: all, To: "shire"}, false)},
		{"places", 1, reading(table.Query{Places: []string{"shire/H0"}}, false)},
		{"map", 1, reading(table.Query{}, true)},
		{"FindPlaces", 1, func(ctx context.Context, c *atlas.Client) (string, error) {
			codes, err := table.FindPlaces(ctx, c, "zone", 0, []string{"shire/H0"})
			return fmt.Sprint(codes), err
		}},
	} {
		client := func(requests int) *atlas.Client {
			return newClient(t, servers[0], costingFiles(test.fileCost),
				publishingAfter(requests, servers[0], servers[1]))
		}
		old, err := test.job(t.Context(), client(1000))
		require.NoError(t, err, test.name)
		c := client(0)
		revised, err := test.job(t.Context(), c)
		require.NoError(t, err, test.name)
		require.NotEqual(t, old, revised, test.name)

		for requests := range int(c.Transport().Stats().Sent) {
			c := client(requests)
			got, err := test.job(t.Context(), c)
			want := []string{old, revised}
			if errors.Is(err, atlas.ErrReleaseChanged) {
				got, err = test.job(t.Context(), c)
				want = want[1:]
			}
			require.NoError(t, err, "%s after %d", test.name, requests)
			assert.Contains(t, want, got, "%s after %d", test.name, requests)
		}
	}
}
