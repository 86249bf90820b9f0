package httpcache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Memory is a [Store] that forgets what was used longest ago.
type Memory struct {
	maxBytes int64

	mu     sync.Mutex
	bytes  int64
	values *simplelru.LRU[string, []byte]
}

// NewMemory returns a store that holds at most maxBytes.
func NewMemory(maxBytes int64) *Memory {
	m := &Memory{maxBytes: maxBytes}
	m.values = newLRU(math.MaxInt, func(key string, value []byte) { m.bytes -= sizeOf(key, value) })
	return m
}

func newLRU[K comparable, V any](size int, onRemove func(K, V)) *simplelru.LRU[K, V] {
	lru, _ := simplelru.NewLRU(size, onRemove) // fails only for a size below 1
	return lru
}

func sizeOf(key string, value []byte) int64 {
	const bookkeeping = 160
	return int64(len(key) + cap(value) + bookkeeping)
}

// Get implements [Store].
func (m *Memory) Get(key string) ([]byte, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values.Get(key)
}

// Set implements [Store].
func (m *Memory) Set(key string, value []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values.Remove(key)
	size := sizeOf(key, value)
	if size > m.maxBytes {
		return
	}
	for m.bytes+size > m.maxBytes {
		m.values.RemoveOldest()
	}
	m.bytes += size
	m.values.Add(key, value)
}

// Delete implements [Store].
func (m *Memory) Delete(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values.Remove(key)
}
