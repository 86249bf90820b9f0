package atlas

import (
	"container/list"
	"crypto/sha256"
	"sync"

	"golang.org/x/time/rate"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// maxPacers bounds the budgets remembered, beyond those that are in use.
const maxPacers = 1024

// pacers holds a pacer for each origin and credential.
type pacers struct {
	mu     sync.Mutex
	byKey  map[pacerKey]*list.Element
	recent list.List // of keyedPacer, the last used first
}

type pacerKey struct {
	origin   origin
	identity [sha256.Size]byte
}

type keyedPacer struct {
	key pacerKey
	*pacer
}

func (ps *pacers) get(t *Transport, o origin, identity [sha256.Size]byte) *pacer {
	key := pacerKey{o, identity}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if e := ps.byKey[key]; e != nil {
		ps.recent.MoveToFront(e)
		return e.Value.(keyedPacer).pacer
	}
	if ps.byKey == nil {
		ps.byKey = make(map[pacerKey]*list.Element)
	}
	ps.evict()
	p := &pacer{cfg: t.config, origin: o, model: budget.New(t.maxInFlight), queue: queue{holdback: float64(t.holdback)}}
	if t.maxRate > 0 {
		p.ceiling = rate.NewLimiter(rate.Limit(t.maxRate), 1)
	}
	if t.shared != nil {
		p.sharing = newSharing(key)
	}
	ps.byKey[key] = ps.recent.PushFront(keyedPacer{key, p})
	return p
}

// evict makes room by forgetting the idle pacers that were used longest ago.
func (ps *pacers) evict() {
	for e := ps.recent.Back(); e != nil && len(ps.byKey) >= maxPacers; {
		p, newer := e.Value.(keyedPacer), e.Prev()
		if p.idle() {
			delete(ps.byKey, p.key)
			ps.recent.Remove(e)
		}
		e = newer
	}
}

// all returns the pacers, the last used first.
func (ps *pacers) all() []*pacer {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	all := make([]*pacer, 0, len(ps.byKey))
	for e := ps.recent.Front(); e != nil; e = e.Next() {
		all = append(all, e.Value.(keyedPacer).pacer)
	}
	return all
}

func (p *pacer) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.len() == 0 && p.model.InFlight() == 0
}
