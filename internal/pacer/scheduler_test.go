package pacer_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
	"github.com/atlasgo/atlas-go/internal/pacer"
)

// A script plays the callers and the server for one scheduler. The server has
// the Atlas's bucket, and shows whatever level the test gives.
type script struct {
	*pacer.Scheduler
	t    *testing.T
	now  time.Time
	wake time.Time // that the last dispatch asked for
}

const tick = 10 * time.Millisecond

// newScript returns a scheduler that has seen a level, and round trips of 40 ms.
func newScript(t *testing.T, level float64) *script {
	cfg := &pacer.Config{MaxInFlight: 16, MaxWait: time.Hour}
	s := &script{Scheduler: pacer.NewScheduler(cfg), t: t, now: time.Unix(1e9, 0)}
	for _, left := range []float64{level + 1, level} {
		call := s.call("cheap", 1)
		s.await(call)
		s.sleep(4 * tick)
		s.serve(call, left)
	}
	return s
}

func (s *script) call(route string, cost float64) *pacer.Place {
	return s.join(&pacer.Place{Demand: budget.Request{Route: route, Cost: cost}})
}

func (s *script) callInBackground(route string, cost float64) *pacer.Place {
	return s.join(&pacer.Place{Demand: budget.Request{Route: route, Cost: cost, Background: true}, Background: true})
}

func (s *script) join(call *pacer.Place) *pacer.Place {
	s.Join(s.now, call)
	s.wake = s.Dispatch(s.now)
	return call
}

func (s *script) sleep(d time.Duration) {
	for range d / tick {
		s.now = s.now.Add(tick)
		if !s.wake.IsZero() && !s.now.Before(s.wake) {
			s.wake = s.Dispatch(s.now)
		}
	}
}

func sent(call *pacer.Place) bool {
	_, denied, over := call.Outcome()
	return over && denied == nil
}

// await returns how much longer a call waits for its turn.
func (s *script) await(call *pacer.Place) (waited time.Duration) {
	for ; !sent(call); waited += tick {
		require.Less(s.t, waited, time.Hour)
		s.sleep(tick)
	}
	return waited
}

func (s *script) serve(call *pacer.Place, left float64) {
	s.answer(call, left, budget.Served, 0)
}

func (s *script) refuse(call *pacer.Place, left float64) {
	s.answer(call, left, budget.Refused, timeFor(call.Demand.Cost-left))
}

func (s *script) answer(call *pacer.Place, left float64, outcome budget.Outcome, retryAfter time.Duration) {
	require.True(s.t, sent(call))
	pass, _, _ := call.Outcome()
	quota := dialect.Quota{Name: "default", Limit: 600, Window: time.Minute, Remaining: left, Reset: timeFor(600 - left)}
	answer := budget.Answer{Outcome: outcome, Quotas: []dialect.Quota{quota}, RetryAfter: retryAfter}
	s.Settle(s.now, pass, pacer.Verdict{Answer: answer, Pause: retryAfter})
	s.wake = s.Dispatch(s.now)
}

// timeFor returns the whole seconds that the bucket takes to give some tokens.
func timeFor(tokens float64) time.Duration { return time.Duration(math.Ceil(tokens/10)) * time.Second }

func TestAVolleyOfRefusalsCostsTheReserveOfOne(t *testing.T) {
	waitAfter := func(refusals int) time.Duration {
		s := newScript(t, 590)
		var volley []*pacer.Place
		for range refusals {
			volley = append(volley, s.call("dear", 30))
		}
		s.sleep(4 * tick)
		for _, call := range volley {
			s.refuse(call, 0)
		}
		return s.await(s.call("cheap", 1))
	}
	assert.Less(t, waitAfter(1), 2*time.Second)
	assert.Equal(t, waitAfter(1), waitAfter(12))
}

func TestAfterARefusalTokensAreSpentWhileASlowRetryIsInFlight(t *testing.T) {
	s := newScript(t, 590)
	slow := s.call("slow", 10)
	s.sleep(20 * time.Second)
	s.serve(slow, 590) // so the next slow request is given long to answer

	slow = s.call("slow", 30)
	s.sleep(20 * time.Second)
	s.refuse(slow, 25)
	s.await(s.join(slow))
	assert.Less(t, s.await(s.call("cheap", 1)), 2*time.Second)
}

// longestCheapWait makes cheap calls for a time, while a neighbour keeps the bucket at 30 tokens.
// Each call that leaves is answered at once.
func (s *script) longestCheapWait(length time.Duration) (longest time.Duration) {
	for end := s.now.Add(length); s.now.Before(end); s.sleep(time.Second / 2) {
		call := s.call("cheap", 1)
		longest = max(longest, s.await(call))
		s.serve(call, 30)
	}
	return longest
}

func TestBackgroundWorkThatCannotSaveUpNeverHoldsTheForeground(t *testing.T) {
	s := newScript(t, 30)
	dear := s.callInBackground("dear", 100)
	assert.Less(t, s.longestCheapWait(10*time.Minute), time.Second)
	assert.False(t, sent(dear))
}

func TestADearCallIsPassedForAMinuteFromWhenItLeadsItsLane(t *testing.T) {
	s := newScript(t, 30)
	first, second := s.call("dear", 100), s.call("dear", 100)
	assert.Less(t, s.longestCheapWait(55*time.Second), time.Second)
	s.Leave(first)
	assert.Less(t, s.longestCheapWait(55*time.Second), time.Second)
	require.False(t, sent(second))

	s.longestCheapWait(10 * time.Second)
	assert.True(t, sent(second))
}

func TestARouteThatTakesTenRoundTripsLeavesTheLastSlot(t *testing.T) {
	s := newScript(t, 590)
	for range 15 {
		s.call("slow", 1)
	}
	s.sleep(time.Second / 2)
	assert.False(t, sent(s.call("slow", 1)))
	assert.True(t, sent(s.call("cheap", 1)))
}

func TestACallFailsOnceNoAnswerIsDueThatCouldSaveIt(t *testing.T) {
	s := newScript(t, 0)
	dear, deadline := budget.Request{Route: "cheap", Cost: 10}, s.now.Add(1800*time.Millisecond)
	first := s.join(&pacer.Place{Demand: dear, Deadline: deadline})
	second := s.join(&pacer.Place{Demand: dear, Deadline: deadline})
	s.await(first)
	_, _, over := second.Outcome()
	require.False(t, over, "a second worker could serve it in time")

	s.serve(first, 1)
	_, denied, _ := second.Outcome()
	assert.NotNil(t, denied)
}
