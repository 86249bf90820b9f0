package pacer

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/budget"
)

var cheap = budget.Request{Route: "cheap", Cost: 1}

func response(status int, header ...string) *http.Response {
	resp := &http.Response{StatusCode: status, Header: make(http.Header)}
	for i := 0; i < len(header); i += 2 {
		resp.Header.Set(header[i], header[i+1])
	}
	return resp
}

// exchangeOne makes one call, and answers it at once.
func (p *Pacer) exchangeOne(t *testing.T, r budget.Request, resp *http.Response) {
	pass, err := p.Acquire(t.Context(), &Place{Demand: r})
	require.NoError(t, err)
	p.Settle(pass, p.Judge(pass, resp, false))
}

func TestAnAnswersOutcome(t *testing.T) {
	for _, c := range []struct {
		resp *http.Response
		want budget.Outcome
	}{
		{response(200), budget.Served},
		{response(404), budget.Answered},
		{response(429), budget.Refused},
		{response(403, "Retry-After", "1"), budget.Refused},
		{response(503, "Retry-After", "1"), budget.Busy},
		{response(503), budget.Failed},
		{response(500), budget.Failed},
	} {
		assert.Equal(t, c.want, Judge(c.resp, false).Outcome, "%d %v", c.resp.StatusCode, c.resp.Header)
	}
}

func TestADeadlineThatPassesInTheQueueNamesTheRateLimit(t *testing.T) {
	empty := response(200, "RateLimit-Policy", `"d";q=60;w=600`, "RateLimit", `"d";r=0;t=600`)
	for status, resp := range map[int]*http.Response{0: empty, 429: response(429, "Retry-After", "10")} {
		synctest.Test(t, func(t *testing.T) {
			p := newPacer(&Config{MaxInFlight: 16, MaxWait: time.Minute}, Key{})
			p.exchangeOne(t, cheap, resp)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := p.Acquire(ctx, &Place{Demand: cheap})

			var denied *Denied
			require.ErrorAs(t, err, &denied)
			assert.Equal(t, status, denied.Status)
			assert.InDelta(t, 9, denied.RetryAfter.Seconds(), 0.5)
		})
	}
}

func TestTheRefusalOfAGuessFailsNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(&Config{MaxInFlight: 16, MaxWait: time.Minute, Logger: slog.New(slog.DiscardHandler)}, Key{})
		hourly := func(status int, left string) *http.Response {
			return response(status, "RateLimit-Policy", `"h";q=100;w=3600`, "RateLimit", `"h";t=3600;r=`+left)
		}
		p.exchangeOne(t, cheap, hourly(200, "1"))
		p.exchangeOne(t, cheap, response(500)) // which may or may not have taken the last token

		start := time.Now()
		refusal := hourly(429, "0")
		refusal.Header.Set("Retry-After", "3600")
		p.exchangeOne(t, cheap, refusal)
		assert.Zero(t, time.Since(start), "the guess is tested at once")
		p.exchangeOne(t, cheap, hourly(200, "99"))
		assert.InDelta(t, 60, time.Since(start).Minutes(), 1)
	})
}

func TestSuccessUnderAnotherPolicyDoesNotExcuseEndlessRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(&Config{MaxInFlight: 16, MaxWait: 30 * time.Second}, Key{})
		search, start := &Place{Demand: budget.Request{Route: "search", Cost: 1}}, time.Now()
		for time.Since(start) < time.Minute {
			p.exchangeOne(t, cheap, response(200, "RateLimit", `"core";r=900;t=60`))
			pass, err := p.Acquire(t.Context(), search)
			if err != nil {
				break
			}
			p.Settle(pass, p.Judge(pass, response(429, "RateLimit", `"search";r=0;t=5`, "Retry-After", "5"), false))
		}
		assert.InDelta(t, 30, time.Since(start).Seconds(), 5)
	})
}

func TestAPromotedCallLeavesTheHoldbackAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(&Config{MaxInFlight: 16, MaxWait: time.Minute, Holdback: 40}, Key{})
		p.exchangeOne(t, cheap, response(200, "RateLimit-Policy", `"d";q=60;w=60`, "RateLimit", `"d";r=10;t=50`))
		call := &Place{Demand: cheap, Background: true}
		time.AfterFunc(time.Second, call.Promote)
		pass, err := p.Acquire(t.Context(), call)
		require.NoError(t, err)
		assert.Equal(t, time.Second, pass.Waited)
	})
}

func TestABudgetInUseIsNotForgotten(t *testing.T) {
	r := NewRegistry(Config{MaxInFlight: 16})
	busy := r.Get(Key{})
	_, err := busy.Acquire(t.Context(), &Place{Demand: cheap})
	require.NoError(t, err)
	for i := range 2 * maxPacers {
		r.Get(Key{Identity: [32]byte{1, byte(i), byte(i >> 8)}})
	}
	assert.Len(t, r.All(), maxPacers)
	assert.Same(t, busy, r.Get(Key{}))
}
