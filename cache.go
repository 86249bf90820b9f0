package atlas

import (
	"container/list"
	"io"
	"sync"
)

// Cache keeps responses as bytes. It may forget anything at any time, so its
// methods have no errors: a failure is a miss. Keys are 64 hex digits and hold
// no credential. Neither side changes a value once it has passed between them.
// It must be safe for concurrent use.
type Cache interface {
	Get(key string) (value []byte, ok bool)
	Set(key string, value []byte)
	Delete(key string)
}

// FileCache is a [Cache] that can also keep whole files, as package diskcache
// does. A [Client] keeps the exports that it reads there, and verifies them
// again at each use. Delete removes a file too.
type FileCache interface {
	Cache
	GetFile(key string) (content io.ReadSeekCloser, ok bool)
	SetFile(key string, content io.Reader, size int64)
}

// NewMemoryCache returns a cache that holds at most maxBytes, and forgets what
// was used longest ago.
func NewMemoryCache(maxBytes int64) Cache {
	return &memoryCache{room: maxBytes, most: maxBytes, byKey: make(map[string]*list.Element)}
}

type memoryCache struct {
	mu         sync.Mutex
	room, most int64
	byKey      map[string]*list.Element
	recent     list.List // of *memoryEntry, the last used first
}

type memoryEntry struct {
	key   string
	value []byte
}

func (e *memoryEntry) size() int64 {
	const bookkeeping = 160
	return int64(len(e.key) + cap(e.value) + bookkeeping)
}

func (c *memoryCache) Get(key string) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.byKey[key]
	if e == nil {
		return nil, false
	}
	c.recent.MoveToFront(e)
	return e.Value.(*memoryEntry).value, true
}

func (c *memoryCache) Set(key string, value []byte) {
	entry := &memoryEntry{key, value}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.byKey[key])
	if entry.size() > c.most {
		return
	}
	for c.room < entry.size() {
		c.remove(c.recent.Back())
	}
	c.room -= entry.size()
	c.byKey[key] = c.recent.PushFront(entry)
}

func (c *memoryCache) Delete(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.byKey[key])
}

func (c *memoryCache) remove(e *list.Element) {
	if e != nil {
		entry := c.recent.Remove(e).(*memoryEntry)
		delete(c.byKey, entry.key)
		c.room += entry.size()
	}
}
