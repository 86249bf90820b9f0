package budget

import "time"

// briefWindow is the longest policy whose Reset, in whole seconds, cannot tell
// a bucket from a window.
const briefWindow = 3 * time.Second

// A trial tells them apart by how the level moves. The policy is taken for a
// bucket, but half of it is left unspent, so that a window shows by its lack
// of refill before anything is refused.
type trial struct {
	proved bool // to be a bucket

	low          float64 // a ceiling on the level at the lowest recent reading
	before, upTo float64 // what had been spent when its request left, and ended
	begun        bool
}

// observe looks for tokens that came back, but too few for a new window.
func (t *trial) observe(level span, spentBefore, spent, limit float64) {
	if t.begun && level.lo+spent-t.upTo > t.low && level.hi+spent-t.before < limit-1 {
		t.proved = true
	}
	if !t.begun || level.hi < t.low || spent-t.upTo > limit/2 {
		t.low, t.before, t.upTo, t.begun = level.hi, spentBefore, spent, true
	}
}

func (f *refill) brief() bool { return f.window > 0 && f.window <= briefWindow }

func (f *refill) onTrial() bool { return f.kind == published && f.brief() && !f.trial.proved }

// try moves a brief policy's trial on by a reading.
func (f *refill) try(level span, spentBefore, spent float64) {
	if !f.brief() || f.trial.proved || f.limit <= 0 {
		return
	}
	if f.trial.observe(level, spentBefore, spent, f.limit); f.trial.proved {
		f.kind, f.rate = published, f.limit/f.window.Seconds()
	}
}

// doubt takes a brief policy for a window, until it proves otherwise.
func (f *refill) doubt() {
	if f.brief() {
		f.kind, f.rate, f.trial = window, 0, trial{}
	}
}
