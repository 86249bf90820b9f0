package budget

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

var cheap = Request{Route: "cheap", Cost: 1}

// hourly is a reading of a fixed window of 100 tokens.
func hourly(left float64) dialect.Quota {
	return dialect.Quota{Name: "hourly", Limit: 100, Window: time.Hour, Remaining: left, Reset: time.Hour}
}

// emptyBucket is a reading of a bucket of 60 tokens that fills in the given time.
func emptyBucket(name string, fill time.Duration) dialect.Quota {
	return dialect.Quota{Name: name, Limit: 60, Window: fill, Reset: fill}
}

// serve sends a request at the epoch, and answers it at once.
func (m *Model) serve(r Request, quotas ...dialect.Quota) {
	m.Settle(epoch, m.Send(epoch, r), Answer{Outcome: Served, Quotas: quotas})
}

func TestACostThatTheServerStatesOutlastsANewPolicy(t *testing.T) {
	m, stated := New(16), hourly(50)
	stated.Cost = 7
	m.serve(cheap, stated)
	assert.EqualValues(t, 7, m.Cost(cheap))
	m.serve(cheap, hourly(43), emptyBucket("second", time.Minute))
	assert.EqualValues(t, 7, m.Cost(cheap))
}

func TestInAWindowAReadingLowersAnOverstatedCost(t *testing.T) {
	m, r := New(16), Request{Route: "dear", Cost: 10}
	m.serve(r, hourly(50))
	m.serve(r, hourly(48))
	assert.EqualValues(t, 2, m.Cost(r))
}

func TestADeadlineIsNotJudgedByAGuess(t *testing.T) {
	m, soon := New(16), hourly(40)
	soon.Window, soon.Reset = 30*time.Second, 30*time.Second
	m.serve(cheap, soon)
	soon.Remaining = 10
	m.serve(cheap, soon)
	assert.EqualValues(t, 30, m.Cost(cheap))
	assert.Equal(t, epoch, m.Earliest(epoch, cheap, 0), "a cost that was seen once")

	m = New(16)
	m.serve(cheap, dialect.Quota{Limit: 100, Reset: dialect.Unknown})
	assert.Equal(t, epoch, m.Earliest(epoch, cheap, 0), "a rate that has to be learned")
}

func TestASharedBudgetTakesThePlaceOfTheLocalEstimate(t *testing.T) {
	m, shared := New(16), cheap
	shared.Shared = true
	m.serve(cheap, emptyBucket("default", time.Minute))
	assert.Equal(t, Tokens, m.Admit(epoch, cheap, Ahead{}).Reason)
	assert.Zero(t, m.Admit(epoch, shared, Ahead{}))
}

func TestAWaitUnderTwoPoliciesSaysWhenTheFirstIsFree(t *testing.T) {
	m := New(16)
	m.serve(cheap, emptyBucket("quick", time.Minute), emptyBucket("slow", 10*time.Minute))
	wait := m.Admit(epoch, cheap, Ahead{})
	assert.WithinDuration(t, at(1), wait.FirstFree, time.Second/2)
	assert.WithinDuration(t, at(10), wait.Until, time.Second/2)
}

func TestOneMoreProbeGoesEachTimeTheSilenceDoubles(t *testing.T) {
	m, now := New(16), epoch
	for _, seconds := range []float64{1, 2, 4, 8} {
		m.Send(now, cheap)
		now = m.Admit(now, cheap, Ahead{}).Until
		assert.Equal(t, at(seconds), now)
	}
}

func TestBusyAnswersThatNameNoWaitAreSpacedOut(t *testing.T) {
	m := New(16)
	for _, now := range []time.Time{at(0), at(1)} {
		m.Settle(now, m.Send(now, cheap), Answer{Outcome: Busy})
	}
	assert.Equal(t, Wait{Reason: Throttle, Until: at(1).Add(firstGap)}, m.Admit(at(1), cheap, Ahead{}))
}

func TestARefusalThatShowsNoBudgetMeansTooManyAtOnce(t *testing.T) {
	m := New(16)
	for range 10 {
		m.Send(epoch, cheap)
	}
	m.Settle(epoch, m.Send(epoch, cheap), Answer{Outcome: Refused, RetryAfter: time.Second})
	assert.Equal(t, 10, m.slots.limit)
}

func TestSlotsWaitLongerAfterEachFailedTryButNotAfterEachRefusal(t *testing.T) {
	s := slots{limit: 16, most: 16}
	s.shrink(at(1), at(0), 8)
	s.shrink(at(1), at(0), 8)
	assert.Equal(t, minCalm, s.calm, "one volley")
	s.shrink(at(3), at(2), 8)
	assert.Equal(t, 2*minCalm, s.calm, "a second try")

	for s.limit < 12 {
		s.succeeded(at(60))
	}
	s.shrink(at(61), at(60), 11)
	assert.Equal(t, minCalm, s.calm, "a new limit")
}

func TestTheThrottleIsCutOnceForAVolleyAndLetsGoInTheEnd(t *testing.T) {
	var th throttle
	th.refused(at(1), at(0), true)
	first := th.rate
	th.succeeded(at(1))
	th.refused(at(1), at(0), true)
	assert.InDelta(t, first+rateStep, th.rate, 1e-9, "one volley")
	th.refused(at(3), at(2), true)
	assert.InDelta(t, (first+rateStep)*rateCut, th.rate, 1e-9, "a second")

	for range 200 {
		th.succeeded(at(4))
	}
	assert.Zero(t, th.rate)
}
