package budget

import "time"

// workers is the evidence on whether a policy has one count, or one for each of
// the server's workers. Pacing does not need to know. Failing a call early does.
type workers struct {
	shown    float64 // the last reading
	ceiling  float64 // the most supply that one count can have had at since
	since    time.Time
	agreeing int  // readings in a row that one count explains
	one      bool // there have been enough of those
	several  bool // a bucket has shown more than one could hold
}

const (
	// enoughAgreeing readings show one count, with two more for each request in flight.
	enoughAgreeing = 8
	// The Atlas is deployed with two workers. Where several are seen, twice that is allowed for.
	usualWorkers, mostWorkers = 2, 4
)

// most returns how many counts there may be.
func (w *workers) most() float64 {
	switch {
	case w.several:
		return mostWorkers
	case w.one:
		return 1
	case w.shown >= enoughAgreeing: // a few round trips will tell
		return mostWorkers
	}
	return usualWorkers
}

// observe compares a reading with the most that the earlier ones allow one count.
func (w *workers) observe(r reading, f refill, inFlight int) {
	if f == nil {
		f = choose(r)
	}
	w.shown = r.Remaining + f.rates().lo*r.took().Seconds()
	ceiling := w.ceiling + f.rates().hi*r.ended.Sub(w.since).Seconds()
	first := w.since.IsZero() || r.recounted
	above := !first && r.supply.lo > ceiling
	w.several = w.several || above && isBucket(f)
	w.agreeing++
	w.one = w.one || w.agreeing >= enoughAgreeing+2*inFlight
	if first || above || r.missing() < 1 { // full buckets all look the same
		w.agreeing = 0
		w.one = false
	}
	if hi := r.supply.hi + 1; w.agreeing == 0 || hi+f.rates().hi*r.took().Seconds() < ceiling {
		w.ceiling = hi
		w.since = r.sent
	}
}
