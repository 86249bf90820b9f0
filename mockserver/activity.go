package mockserver

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// activitySeconds is how far back the live page's charts go.
const activitySeconds = 60

// activity is the last minute of traffic, and the level of the bucket that was last used.
type activity struct {
	mu      sync.Mutex
	seconds []second  // oldest first; the last is in progress
	end     time.Time // of the second in progress
	reading reading
}

// A second is one step of the charts.
type second struct {
	Tokens  float64 `json:"tokens"` // the fewest that the bucket held
	Served  int     `json:"served"`
	Refused int     `json:"refused"`
	Failed  int     `json:"failed"`
}

// A reading is a bucket's level at one time.
type reading struct {
	Caller   string  `json:"caller"`
	Capacity int     `json:"capacity"`
	Refill   float64 `json:"refill"`
	Tokens   float64 `json:"tokens"`
	at       time.Time
}

func newReading(caller string, p limiter.Policy, tokens float64) reading {
	return reading{caller, p.Capacity, p.Refill, max(0, min(tokens, float64(p.Capacity))), time.Now()}
}

func (r reading) tokensAt(t time.Time) float64 {
	return min(float64(r.Capacity), r.Tokens+r.Refill*max(0, t.Sub(r.at).Seconds()))
}

// An outcome is the kind of answer that a request got.
type outcome string

const (
	served  outcome = "served"
	refused outcome = "refused"
	failed  outcome = "failed"
)

func outcomeOf(status int) outcome {
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return refused
	case status == 0 || status >= http.StatusBadRequest:
		return failed
	}
	return served
}

// reset forgets the traffic so far, and starts from a reading.
func (a *activity) reset(r reading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seconds, a.end, a.reading = nil, time.Time{}, r
}

func (a *activity) observe(r reading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.advance()
	now.Tokens, a.reading = min(now.Tokens, r.Tokens), r
}

func (a *activity) count(status int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch now := a.advance(); outcomeOf(status) {
	case served:
		now.Served++
	case refused:
		now.Refused++
	case failed:
		now.Failed++
	}
}

// snapshot returns the bucket as it is now, and the last minute.
func (a *activity) snapshot() (reading, []second) {
	a.mu.Lock()
	defer a.mu.Unlock()
	bucket := a.reading
	bucket.Tokens = bucket.tokensAt(time.Now())
	a.advance()
	return bucket, slices.Clone(a.seconds)
}

// advance adds the seconds that have begun, and returns the last.
func (a *activity) advance() *second {
	now := time.Now()
	if oldest := now.Add(-activitySeconds * time.Second); a.end.Before(oldest) {
		a.end = oldest
	}
	for ; !a.end.After(now); a.end = a.end.Add(time.Second) {
		a.seconds = append(a.seconds, second{Tokens: a.reading.tokensAt(a.end)})
	}
	a.seconds = a.seconds[len(a.seconds)-activitySeconds:]
	return &a.seconds[activitySeconds-1]
}
