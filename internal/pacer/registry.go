package pacer

import (
	"crypto/sha256"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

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
	MaxJitter   time.Duration // added to a pause, so that separate processes do not return together
	Shared      fleet.Store   // or nil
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
	pacers *simplelru.LRU[Key, *Pacer] // bounded by evict, which spares those in use
}

// NewRegistry returns an empty Registry.
func NewRegistry(cfg Config) *Registry {
	pacers, _ := simplelru.NewLRU[Key, *Pacer](math.MaxInt, nil) // it fails only for a size below 1
	return &Registry{cfg: cfg, pacers: pacers}
}

// Get returns the Pacer of a budget, and makes one if there is none.
func (r *Registry) Get(key Key) *Pacer {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, ok := r.pacers.Get(key)
	if !ok {
		r.evict()
		p = newPacer(&r.cfg, key)
		r.pacers.Add(key, p)
	}
	return p
}

// evict makes room by forgetting the idle pacers that were used longest ago.
func (r *Registry) evict() {
	for unseen := r.pacers.Len(); unseen > 0 && r.pacers.Len() >= maxPacers; unseen-- {
		if key, p, _ := r.pacers.RemoveOldest(); !p.idle() {
			r.pacers.Add(key, p)
		}
	}
}

// All returns the pacers, the last used first.
func (r *Registry) All() []*Pacer {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := r.pacers.Values()
	slices.Reverse(all)
	return all
}
