package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/sim"
)

// respelling gives a server's answers other headers: each of names maps to its new name, and the rest go.
func respelling(s *sim.Server, names map[string]string) http.RoundTripper {
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := s.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		header := http.Header{}
		for old, name := range names {
			header.Set(name, resp.Header.Get(old))
		}
		resp.Header = header
		return resp, nil
	})
}

func TestPacesWhateverTheFieldsAreCalled(t *testing.T) {
	const limit, remaining, reset = "X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset"
	for name, c := range map[string]struct {
		policy          sim.Policy
		names           map[string]string
		calls, refusals int
	}{
		"Remain": {
			policy: sim.Nearby(sim.FixedWindow, 600, 5*time.Minute, sim.EpochUp), calls: 700,
			names: map[string]string{limit: limit, remaining: "X-Ratelimit-Remain", reset: reset},
		},
		"a vendor's name": {
			policy: sim.Nearby(sim.Bucket, 50, time.Minute, sim.EpochUp), calls: 300, refusals: 1,
			names: map[string]string{
				limit:     "acme-ratelimit-requests-limit",
				remaining: "acme-ratelimit-requests-remaining",
				reset:     "acme-ratelimit-requests-reset",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := sim.NewServer(c.policy, 1)
				simJob(t, newTransport(t, respelling(s, c.names)), "/items/", c.calls)
				assert.LessOrEqual(t, s.Refusals(), c.refusals)
			})
		})
	}
}

func TestARefusalWithOnlyAResetIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sim.NewServer(sim.Nearby(sim.FixedWindow, 50, 90*time.Second, sim.EpochUp), 1)
		transport := newTransport(t, respelling(s, map[string]string{"X-RateLimit-Reset": "X-RateLimit-Reset"}))
		assert.InDelta(t, 271, simJob(t, transport, "/items/", 180).Seconds(), 3)
		assert.LessOrEqual(t, s.Refusals(), 3*16, "those in flight as each window ends")
	})
}

func TestAnEmptyPartitionHoldsNoOtherAndItsKeyIsNotShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, logging := fakeLog()
		transport := newTransport(t, fakeFunc(func(_ int, req *http.Request) fakeReply {
			if strings.HasSuffix(req.URL.Path, "/a") {
				return fakeStatus(200, `RateLimit: "api";r=0;t=51;pk=:YWxpY2U=:`) // alice
			}
			return fakeStatus(200, `RateLimit: "api";r=99;t=51;pk=:Ym9i:`)
		}), logging)
		get(t.Context(), transport, "/a")
		assert.Zero(t, get(t.Context(), transport, "/b").took+get(t.Context(), transport, "/b").took)
		assert.Equal(t, "api", transport.Stats().Budgets[0].Policy)
		assert.Equal(t, 51*time.Second, get(t.Context(), transport, "/a").took)
		assert.NotContains(t, log.String()+fmt.Sprint(transport.Stats()), "alice")
	})
}

func TestAWaitOfOverAMinuteIsLoggedOnceAsItBegins(t *testing.T) {
	for window, warnings := range map[time.Duration]int{50 * time.Second: 0, time.Hour: 1} {
		synctest.Test(t, func(t *testing.T) {
			var log logText
			logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
			s := sim.NewServer(sim.Nearby(sim.FixedWindow, 10, window, sim.Named), 1)
			transport := newTransport(t, s, atlas.WithLogger(logger))
			start := time.Now()
			took := simJob(t, transport, "/items/", 15)
			assert.InDelta(t, window, took, float64(time.Minute+time.Second))
			const layout = "2006-01-02T15:04:05"
			line := fmt.Sprintf(`time=%s\S* level=WARN .* for=tokens until=%s`,
				start.Format(layout), start.Add(took).Format(layout))
			assert.Len(t, regexp.MustCompile(line).FindAllString(log.String(), -1), warnings, log.String())
			assert.Equal(t, warnings, strings.Count(log.String(), "level=WARN"))
		})
	}
}
