package mockserver

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

const (
	activitySeconds = 60 // how far back the live page's charts go
	maxLines        = 32 // the buckets that they show
)

// activity is the last minute of traffic, and of the levels of the buckets used most recently.
type activity struct {
	workers []int // the numbers of the workers that have their own buckets, or just 0

	mu        sync.Mutex
	seconds   []second  // oldest first; the last is in progress
	end       time.Time // of the second in progress
	lines     []*line   // in order of first use
	latest    *line     // the one that was charged last
	drained   bool      // the buckets do not refill
	storeDown bool
}

// A second counts the answers in one step of the charts.
type second struct {
	Served  int `json:"served"`
	Refused int `json:"refused"`
	Failed  int `json:"failed"`
}

// A reading is a bucket's level at one time.
type reading struct {
	Caller   string   `json:"caller"`
	Worker   int      `json:"worker,omitempty"` // from 1; 0 if the workers share their buckets
	Capacity int      `json:"capacity"`
	Refill   float64  `json:"refill"`
	Tokens   *float64 `json:"tokens"` // nil if it is not known
	at       time.Time
}

func newReading(caller string, worker int, p limiter.Policy, tokens float64) reading {
	return reading{
		Caller:   caller,
		Worker:   worker,
		Capacity: p.Capacity,
		Refill:   p.Refill,
		Tokens:   new(max(0, min(tokens, float64(p.Capacity)))),
		at:       time.Now(),
	}
}

// A line is one bucket's last reading, and its lowest level in each second.
type line struct {
	reading
	Lowest []*float64 `json:"lowest"` // nil where it is not known
}

func (l *line) record(r reading) {
	l.reading = r
	if lowest := &l.Lowest[activitySeconds-1]; *lowest == nil || *r.Tokens < **lowest {
		*lowest = r.Tokens
	}
}

// An outcome is the kind of answer that a request got.
type outcome string

const (
	served  outcome = "served"
	refused outcome = "refused"
	failed  outcome = "failed"
)

func (r Request) outcome() outcome {
	switch {
	case r.Status == http.StatusTooManyRequests || r.Status == http.StatusServiceUnavailable:
		return refused
	case r.Status == 0 || r.Status >= http.StatusBadRequest || r.Fault.Body != 0:
		return failed
	}
	return served
}

// reset forgets the traffic so far, and starts from one caller's level on every worker.
func (a *activity) reset(r reading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seconds, a.end, a.lines = nil, time.Time{}, nil
	a.advance()
	for _, r.Worker = range a.workers {
		a.lineOf(r).record(r)
	}
	a.latest = a.lines[0]
	if a.storeDown {
		a.forgetLevels()
	}
}

// observe records the level that a charge left.
func (a *activity) observe(r reading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance()
	a.latest, a.storeDown = a.lineOf(r), false
	a.latest.record(r)
}

// lineOf returns the line of a bucket. A new one may replace the one that was read longest ago.
func (a *activity) lineOf(r reading) *line {
	for _, l := range a.lines {
		if l.Caller == r.Caller && l.Worker == r.Worker {
			return l
		}
	}
	if len(a.lines) == maxLines {
		oldest := slices.MinFunc(a.lines, func(x, y *line) int { return x.at.Compare(y.at) })
		a.lines = slices.DeleteFunc(a.lines, func(l *line) bool { return l == oldest })
	}
	added := &line{Lowest: make([]*float64, activitySeconds)}
	a.lines = append(a.lines, added)
	return added
}

// set records that some callers' buckets were given a level, and whether they are held there.
func (a *activity) set(buckets map[string]limiter.Policy, tokens int, drained bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance()
	a.drained, a.storeDown = drained, false
	for _, l := range a.lines {
		if policy, ok := buckets[l.Caller]; ok {
			l.record(newReading(l.Caller, l.Worker, policy, float64(tokens)))
		}
	}
}

// storeFailed ends every line, as a store that comes back may have lost its buckets.
func (a *activity) storeFailed() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance()
	a.storeDown = true
	a.forgetLevels()
}

func (a *activity) forgetLevels() {
	for _, l := range a.lines {
		l.Tokens, l.Lowest[activitySeconds-1] = nil, nil
	}
}

func (a *activity) count(o outcome) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.advance()
	switch now := &a.seconds[activitySeconds-1]; o {
	case served:
		now.Served++
	case refused:
		now.Refused++
	case failed:
		now.Failed++
	}
}

// A lastMinute is what the live page's charts show.
type lastMinute struct {
	Seconds   []second `json:"seconds"`
	Buckets   []line   `json:"buckets"`
	StoreDown bool     `json:"storeDown"`
}

// snapshot returns the bucket that was charged last, and the last minute, with every level as it is now.
func (a *activity) snapshot() (reading, lastMinute) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	a.advance()
	minute := lastMinute{Seconds: slices.Clone(a.seconds), Buckets: []line{}, StoreDown: a.storeDown}
	for _, l := range a.lines {
		if l.Capacity > 0 {
			minute.Buckets = append(minute.Buckets, line{reading: a.readingAt(l, now), Lowest: slices.Clone(l.Lowest)})
		}
	}
	return a.readingAt(a.latest, now), minute
}

// readingAt returns a line's last reading, refilled until t.
func (a *activity) readingAt(l *line, t time.Time) reading {
	r := l.reading
	if r.Tokens != nil && !a.drained {
		r.Tokens = new(min(float64(r.Capacity), *r.Tokens+r.Refill*max(0, t.Sub(r.at).Seconds())))
	}
	return r
}

// advance adds the seconds that have begun.
func (a *activity) advance() {
	now := time.Now()
	if oldest := now.Add(-activitySeconds * time.Second); a.end.Before(oldest) {
		a.end = oldest
	}
	for ; !a.end.After(now); a.end = a.end.Add(time.Second) {
		a.seconds = append(a.seconds, second{})
		for _, l := range a.lines {
			l.Lowest = append(l.Lowest[1:], a.readingAt(l, a.end).Tokens)
		}
	}
	a.seconds = a.seconds[len(a.seconds)-activitySeconds:]
}
