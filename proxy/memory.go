package proxy

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/atlasgo/atlas-go/internal/download"
)

// The bounds on bodies in memory. Small and large ones have a pool each, so
// that callers who are slow with large files hold up no ordinary answer.
const (
	tinyBody  = 16 << 10 // needs no room, as the number of calls is bounded
	smallBody = 256 << 10
	smallPool = 16 << 20
	largePool = 64 << 20
	// maxLoads bounds the reads from the cache, whose size is known only afterwards.
	maxLoads = 2
	// maxStreams bounds the answers that are still coming from the API. The buffers
	// of each, for TLS and gzip, take some 150 KiB.
	maxStreams = 256
)

var errNoRoom = errors.New("no memory is free for the body")

// memory bounds the bodies that all calls hold together.
type memory struct {
	small, large, loads, streams *semaphore.Weighted
	loading                      download.Locks // by URL

	mu   sync.Mutex  // also for the fields of every claim
	held []*heldBody // from the cache
}

// A heldBody is the one copy of a body that several calls are sending.
type heldBody struct {
	content []byte
	room    room
	calls   int
}

// A room is a part of a pool. The zero value is none.
type room struct {
	pool *semaphore.Weighted
	size int64
}

func newMemory() *memory {
	return &memory{
		small:   semaphore.NewWeighted(smallPool),
		large:   semaphore.NewWeighted(largePool),
		loads:   semaphore.NewWeighted(maxLoads),
		streams: semaphore.NewWeighted(maxStreams),
	}
}

// roomFor returns the room that a body needs, without taking it.
func (m *memory) roomFor(size int) room {
	switch {
	case size <= tinyBody:
		return room{}
	case size <= smallBody:
		return room{pool: m.small, size: int64(size)}
	}
	return room{pool: m.large, size: int64(size)}
}

func (r room) take() bool { return r.pool == nil || r.pool.TryAcquire(r.size) }

func (r room) free() {
	if r.pool != nil {
		r.pool.Release(r.size)
	}
}

// A claim is one call's share of the memory. It is the call's callopt.Memory.
type claim struct {
	*memory
	ctx    context.Context
	cancel context.CancelCauseFunc
	url    string
	until  time.Time // when it stops waiting for room

	upload, buffer, stream room
	bodies                 []*heldBody
	ended                  bool
	cramped                bool // the buffer was refused room
}

// newClaim starts a claim, whose context ends if it waits for room in vain.
func (m *memory) newClaim(r *http.Request, until time.Time) *claim {
	c := &claim{memory: m, url: r.URL.RequestURI(), until: until}
	c.ctx, c.cancel = context.WithCancelCause(r.Context())
	return c
}

// wait takes a room as soon as it is free.
func (c *claim) wait(r room) bool {
	if r.take() {
		return true
	}
	ctx, cancel := context.WithDeadline(c.ctx, c.until)
	defer cancel()
	if r.pool.Acquire(ctx, r.size) != nil {
		c.cancel(errNoRoom)
		return false
	}
	return true
}

// growUpload waits until the request's body may take size bytes.
func (c *claim) growUpload(size int) bool {
	next := c.roomFor(size)
	if !c.wait(next) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.upload.free()
	c.upload = next
	return true
}

// startStream reports whether the call is now one of those whose answers stream.
func (c *claim) startStream(take func(room) bool) bool {
	place := room{pool: c.streams, size: 1}
	if c.stream != place && take(place) { // only the call's own goroutine sets it
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stream = place
	}
	return c.stream == place
}

// Grow reports whether the cache may buffer size bytes of the server's answer.
// It does not wait, as the answer is paid for and can pass through unbuffered.
func (c *claim) Grow(size int) bool {
	const longestShare = 10 * time.Second // that others wait for the body of a call that has gone
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.roomFor(size)
	if !next.take() {
		c.cramped = true
		return false
	}
	c.buffer.free()
	c.buffer = next
	if c.ended {
		time.AfterFunc(longestShare, c.end)
	}
	return true
}

func (c *claim) wasCramped() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cramped
}

// Load reads from the cache. If there is no room for what it finds, it lets go
// of that, waits, and reads again.
func (c *claim) Load(get func() []byte) []byte {
	var taken room
	for {
		body, needed, finished := c.loadOnce(get, taken)
		if finished || !c.wait(needed) {
			return body
		}
		taken = needed
	}
}

// loadOnce returns the room that is needed if it has not finished. Calls for one
// URL take turns, so that a crowd of them does not keep the others from the cache.
func (c *claim) loadOnce(get func() []byte, taken room) (body []byte, needed room, finished bool) {
	unlock, err := c.loading.Lock(c.ctx, c.url)
	if err == nil {
		defer unlock()
		err = c.loads.Acquire(c.ctx, 1)
	}
	if err != nil {
		taken.free()
		return nil, room{}, true
	}
	defer c.loads.Release(1)
	found := get()
	body, finished = c.hold(found, taken)
	return body, c.roomFor(len(found)), finished
}

// hold returns the copy of a body that the call may keep, if there is room for
// it now. It uses or frees a room that was taken for it.
func (c *claim) hold(content []byte, taken room) (kept []byte, ok bool) {
	needed := c.roomFor(len(content))
	if needed.size == 0 {
		taken.free()
		return content, true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.held, func(b *heldBody) bool { return bytes.Equal(b.content, content) })
	if i >= 0 || taken != needed {
		taken.free()
	}
	if i < 0 {
		if taken != needed && !needed.take() {
			return nil, false
		}
		i = len(c.held)
		c.held = append(c.held, &heldBody{content: content, room: needed})
	}
	c.held[i].calls++
	c.bodies = append(c.bodies, c.held[i])
	return c.held[i].content, true
}

// end frees all that the call holds.
func (c *claim) end() {
	c.cancel(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.bodies {
		if b.calls--; b.calls == 0 {
			b.room.free()
			c.held = slices.DeleteFunc(c.held, func(other *heldBody) bool { return other == b })
		}
	}
	c.upload.free()
	c.buffer.free()
	c.stream.free()
	c.stream = room{}
	c.upload = room{}
	c.buffer = room{}
	c.bodies = nil
	c.ended = true
}
