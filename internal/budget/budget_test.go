package budget_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
)

// FuzzModel plays a server that says anything at all. The other tests are of
// honest servers.
func FuzzModel(f *testing.F) {
	for seed := range 40 {
		script := make([]byte, 400)
		for i := range script {
			script[i] = byte((i*i*(2*seed+1) + seed*i) >> 3)
		}
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		next := func(n int) int {
			if len(script) == 0 {
				return 0
			}
			b := script[0]
			script = script[1:]
			return int(b) % n
		}
		count := func() float64 { return []float64{0, 1, 2, 7, 60, 600, 1e15}[next(7)] }
		delay := func() time.Duration {
			return []time.Duration{0, time.Millisecond, time.Second, 3 * time.Second, time.Minute, dialect.Forever}[next(6)]
		}
		m, now := budget.New(4), time.Unix(1e9, 0)
		var flying []*budget.Ticket
		for len(script) > 0 {
			now = now.Add(min(delay(), time.Hour))
			r := budget.Request{Route: string(rune('a' + next(3))), Cost: max(count(), 1), Keep: float64(next(2) * 50)}
			wait := m.Admit(now, r, budget.Ahead{})
			switch {
			case wait.Reason == "":
				flying = append(flying, m.Send(now, r))
			case wait.Until.IsZero():
				require.NotEmpty(t, flying, "nothing will ever end this wait: %+v", wait)
			default:
				require.True(t, wait.Until.After(now), "this wait would spin: %+v", wait)
				require.LessOrEqual(t, wait.Until.Sub(now), 24*time.Hour)
			}
			if len(flying) > 0 && next(3) > 0 {
				reading := dialect.Quota{Name: string(rune('a' + next(2))), Limit: count(), Window: delay(), Remaining: count(), Reset: delay()}
				if next(4) == 0 {
					reading.Limit = dialect.Unknown
				}
				if next(4) == 0 {
					reading.Reset = dialect.Unknown
				}
				i := next(len(flying))
				m.Settle(now, flying[i], budget.Answer{Outcome: budget.Outcome(next(5)), Quotas: []dialect.Quota{reading}[:min(next(5), 1)], RetryAfter: delay()})
				flying = append(flying[:i], flying[i+1:]...)
			}
			state := m.Tightest(now)
			require.False(t, math.IsNaN(state.Remaining+state.Rate+m.Cost(r)) || math.IsInf(state.Rate, 0), "%+v", state)
		}
	})
}
