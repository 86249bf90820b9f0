package pacer

import (
	"cmp"
	"container/heap"
	"math/bits"
	"slices"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// backgroundShare is how much the foreground spends for each token that the
// background gets, when both want more.
const backgroundShare = 7

// A queue holds the waiting calls in lanes, one for each priority, set of
// policies and size of cost. So no call waits behind one that waits for another
// policy, and a cheap one can pass one that is saving up.
type queue struct {
	lanes    []*lane // some may be empty
	len      int
	holdback float64 // what the foreground may spend before it owes anything
	spent    float64 // in the foreground while the background waited
}

// A lane is a heap of places, first come first served.
type lane struct {
	laneKind
	places []*Place
	cost   float64     // of them all
	wait   budget.Wait // what the first last had to wait for
}

type laneKind struct {
	scope      budget.Scope
	background bool
	size       int // of a foreground call's cost, in bits
}

func (q *queue) add(pl *Place, scope budget.Scope, cost float64) {
	kind := laneKind{scope: scope, background: pl.Background}
	if !pl.Background {
		kind.size = bits.Len(uint(cost))
	}
	i := slices.IndexFunc(q.lanes, func(l *lane) bool { return l.laneKind == kind })
	if i < 0 {
		q.lanes = slices.DeleteFunc(q.lanes, func(l *lane) bool { return l.Len() == 0 })
		i, q.lanes = len(q.lanes), append(q.lanes, &lane{laneKind: kind})
	}
	pl.lane, pl.cost = q.lanes[i], cost
	pl.lane.cost += cost
	q.len++
	heap.Push(pl.lane, pl)
}

func (q *queue) remove(pl *Place) {
	heap.Remove(pl.lane, pl.index)
	q.len--
	pl.lane.cost -= pl.cost
	pl.lane = nil
}

// find returns the waiting calls that match, in the order that they came.
func (q *queue) find(match func(*Place) bool) (found []*Place) {
	for _, l := range q.lanes {
		for _, pl := range l.places {
			if match(pl) {
				found = append(found, pl)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Place) int { return cmp.Compare(a.number, b.number) })
	return found
}

// heads appends the first call of each lane, in the order of their turns.
func (q *queue) heads(heads []*Place) []*Place {
	for _, l := range q.lanes {
		if l.Len() > 0 {
			heads = append(heads, l.places[0])
		}
	}
	rank := func(pl *Place) int {
		switch {
		case q.due(pl):
			return 0
		case !pl.Background:
			return 1
		}
		return 2
	}
	slices.SortFunc(heads, func(a, b *Place) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.number, b.number))
	})
	return heads
}

// due reports whether a background call has yielded for long enough.
func (q *queue) due(pl *Place) bool {
	return pl.Background && q.spent-q.holdback >= backgroundShare*pl.cost
}

// served records that a call is about to be let through.
func (q *queue) served(pl *Place) {
	switch {
	case q.due(pl):
		q.spent = q.holdback
	case pl.Background || !slices.ContainsFunc(q.lanes, func(l *lane) bool { return l.background && l.Len() > 0 }):
		q.spent = 0
	default:
		q.spent += pl.cost
	}
}

func (l *lane) Len() int           { return len(l.places) }
func (l *lane) Less(i, j int) bool { return l.places[i].number < l.places[j].number }

func (l *lane) Swap(i, j int) {
	l.places[i], l.places[j] = l.places[j], l.places[i]
	l.places[i].index, l.places[j].index = i, j
}

func (l *lane) Push(x any) {
	pl := x.(*Place)
	pl.index = len(l.places)
	l.places = append(l.places, pl)
}

func (l *lane) Pop() any {
	last := len(l.places) - 1
	pl := l.places[last]
	l.places[last], l.places = nil, l.places[:last]
	return pl
}
