package pacer

import (
	"container/list"
	"crypto/sha256"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/fleet"
	"github.com/atlasgo/atlas-go/internal/origin"
)

// maxPacers bounds the budgets remembered, beyond those that are in use.
const maxPacers = 1024

// Config is what all the pacers of a Registry have in common.
type Config struct {
	MaxInFlight int
	MaxRate     float64 // requests a second, or 0 for no ceiling
	Holdback    int
	MaxWait     time.Duration
	Shared      fleet.Store // or nil
	Logger      *slog.Logger
}

// Key names a budget.
type Key struct {
	Origin   origin.Origin
	Identity [sha256.Size]byte // a digest of the credential
}

// A Registry holds a Pacer for each origin and credential.
type Registry struct {
	cfg    Config
	mu     sync.Mutex
	byKey  map[Key]*list.Element
	recent list.List // of keyedPacer, the last used first
}

// NewRegistry returns an empty Registry.
func NewRegistry(cfg Config) *Registry {
	return &Registry{cfg: cfg, byKey: make(map[Key]*list.Element)}
}

type keyedPacer struct {
	key Key
	*Pacer
}

// Get returns the Pacer of a budget, and makes one if there is none.
func (ps *Registry) Get(key Key) *Pacer {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if e := ps.byKey[key]; e != nil {
		ps.recent.MoveToFront(e)
		return e.Value.(keyedPacer).Pacer
	}
	ps.evict()
	p := &Pacer{cfg: &ps.cfg, origin: key.Origin, model: budget.New(ps.cfg.MaxInFlight), queue: queue{holdback: float64(ps.cfg.Holdback)}}
	if ps.cfg.MaxRate > 0 {
		p.ceiling = rate.NewLimiter(rate.Limit(ps.cfg.MaxRate), 1)
	}
	if ps.cfg.Shared != nil {
		p.sharing = newSharing(key)
	}
	ps.byKey[key] = ps.recent.PushFront(keyedPacer{key, p})
	return p
}

// evict makes room by forgetting the idle pacers that were used longest ago.
func (ps *Registry) evict() {
	for e := ps.recent.Back(); e != nil && len(ps.byKey) >= maxPacers; {
		p, newer := e.Value.(keyedPacer), e.Prev()
		if p.idle() {
			delete(ps.byKey, p.key)
			ps.recent.Remove(e)
		}
		e = newer
	}
}

// All returns the pacers, the last used first.
func (ps *Registry) All() []*Pacer {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	all := make([]*Pacer, 0, len(ps.byKey))
	for e := ps.recent.Front(); e != nil; e = e.Next() {
		all = append(all, e.Value.(keyedPacer).Pacer)
	}
	return all
}

func (p *Pacer) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.len() == 0 && p.model.InFlight() == 0
}
