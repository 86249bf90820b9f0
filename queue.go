package atlas

import (
	"container/heap"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// A place is a call's standing with its pacer, whose lock guards it.
type place struct {
	demand     budget.Request
	background bool
	deadline   time.Time // or zero

	number uint64        // its turn, which a retry keeps
	paused time.Duration // pause.total when it came
	queued bool
	index  int

	// The outcome of a wait, set before ready is signalled.
	ready  chan struct{}
	pass   pass
	denied *Error
}

// misses reports whether a wait that lasts until then would outlast the call.
func (p *place) misses(until time.Time) bool {
	return !p.deadline.IsZero() && until.After(p.deadline)
}

// A queue holds the waiting calls, first come first served within a priority.
type queue struct {
	fore, back line
	holdback   float64 // what the foreground may spend before it owes anything
	spent      float64 // in the foreground while the background waited
}

// backgroundShare is how much the foreground spends for each token that the
// background gets, when both want more.
const backgroundShare = 7

func (q *queue) len() int { return len(q.fore) + len(q.back) }

func (q *queue) lineOf(p *place) *line {
	if p.background {
		return &q.back
	}
	return &q.fore
}

func (q *queue) add(p *place) {
	p.queued = true
	heap.Push(q.lineOf(p), p)
}

func (q *queue) remove(p *place) {
	p.queued = false
	heap.Remove(q.lineOf(p), p.index)
}

// head returns the call whose turn it is. Nothing overtakes it, so a dear
// request is not starved by cheap ones. It is due if it is a background call
// that has yielded for long enough.
func (q *queue) head(cost func(budget.Request) float64) (p *place, due bool) {
	if len(q.back) == 0 {
		return q.fore[0], false
	}
	due = q.spent-q.holdback >= backgroundShare*cost(q.back[0].demand)
	if due || len(q.fore) == 0 {
		return q.back[0], due
	}
	return q.fore[0], false
}

// served records that a call has been let through.
func (q *queue) served(p *place, cost float64, due bool) {
	switch {
	case due:
		q.spent = q.holdback
	case p.background || len(q.back) == 0:
		q.spent = 0
	default:
		q.spent += cost
	}
}

// A line is a heap of places by their turn.
type line []*place

func (l line) Len() int           { return len(l) }
func (l line) Less(i, j int) bool { return l[i].number < l[j].number }

func (l line) Swap(i, j int) {
	l[i], l[j] = l[j], l[i]
	l[i].index, l[j].index = i, j
}

func (l *line) Push(x any) {
	p := x.(*place)
	p.index = len(*l)
	*l = append(*l, p)
}

func (l *line) Pop() any {
	last := len(*l) - 1
	p := (*l)[last]
	(*l)[last], *l = nil, (*l)[:last]
	return p
}
