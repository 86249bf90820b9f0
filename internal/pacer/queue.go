package pacer

import (
	"container/heap"

	"github.com/atlasgo/atlas-go/internal/budget"
)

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

func (q *queue) lineOf(p *Place) *line {
	if p.Background {
		return &q.back
	}
	return &q.fore
}

func (q *queue) add(p *Place) {
	p.queued = true
	heap.Push(q.lineOf(p), p)
}

func (q *queue) remove(p *Place) {
	p.queued = false
	heap.Remove(q.lineOf(p), p.index)
}

// head returns the call whose turn it is. Nothing overtakes it, so a dear
// request is not starved by cheap ones. It is due if it is a background call
// that has yielded for long enough.
func (q *queue) head(cost func(budget.Request) float64) (p *Place, due bool) {
	if len(q.back) == 0 {
		return q.fore[0], false
	}
	due = q.spent-q.holdback >= backgroundShare*cost(q.back[0].Demand)
	if due || len(q.fore) == 0 {
		return q.back[0], due
	}
	return q.fore[0], false
}

// served records that a call has been let through.
func (q *queue) served(p *Place, cost float64, due bool) {
	switch {
	case due:
		q.spent = q.holdback
	case p.Background || len(q.back) == 0:
		q.spent = 0
	default:
		q.spent += cost
	}
}

// A line is a heap of places by their turn.
type line []*Place

func (l line) Len() int           { return len(l) }
func (l line) Less(i, j int) bool { return l[i].number < l[j].number }

func (l line) Swap(i, j int) {
	l[i], l[j] = l[j], l[i]
	l[i].index, l[j].index = i, j
}

func (l *line) Push(x any) {
	p := x.(*Place)
	p.index = len(*l)
	*l = append(*l, p)
}

func (l *line) Pop() any {
	last := len(*l) - 1
	p := (*l)[last]
	(*l)[last], *l = nil, (*l)[:last]
	return p
}
