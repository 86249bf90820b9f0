package flight

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
)

// MaxBody bounds a body that is stored or shared. A longer one streams on to
// the leader.
const MaxBody = 8 << 20

// A spool buffers a body, after a head, while the leader reads it.
type spool struct {
	live *http.Response
	more chan struct{} // holds a signal when there is news for the reader

	mu     sync.Mutex
	buffer []byte
	read   int // how far the reader has come
	limit  int
	ended  bool
	err    error         // what follows the spooled bytes, unless rest does
	rest   io.ReadCloser // the remainder of a body that is too long
	closed bool
}

// passThrough leaves all of the body to the reader.
func (s *spool) passThrough(live *http.Response) {
	s.live = live
	s.end(nil)
}

func (s *spool) passedThrough() bool { return s.more == nil }

func (s *spool) start(live *http.Response, head func(room int) []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live, s.more = live, make(chan struct{}, 1)
	room, length := 4096, live.ContentLength
	if length >= 0 {
		room = int(min(length, 1<<20)) + 1 // one over, to see the end without growing
	}
	s.buffer = head(room)
	s.read = len(s.buffer)
	s.limit = s.read
	if length <= MaxBody {
		s.limit += MaxBody + 1
	}
}

// fill reads the body up to the limit. It returns the head and the body if that was
// all of it, and the error that ended the body if one did.
func (s *spool) fill() (whole []byte, err error) {
	buffer := s.buffer
	for len(buffer) < s.limit && err == nil {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, len(buffer))
		}
		var n int
		n, err = s.live.Body.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		s.mu.Lock()
		s.buffer = buffer
		s.mu.Unlock()
		if err == nil {
			s.signal()
		}
	}
	if err != io.EOF {
		return nil, err
	}
	if cap(buffer)-len(buffer) > len(buffer)/4 {
		buffer = slices.Clone(buffer) // the cache would pay for the spare room
	}
	return buffer, err
}

// end closes the body, or hands it to the reader if it has not ended.
func (s *spool) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	aborted := s.ended
	s.ended, s.err = true, err
	if err == nil && !s.closed {
		s.rest = s.live.Body
	} else if !aborted {
		s.live.Body.Close()
	}
	s.signal()
}

// abort ends a fill that is under way, once the reader has closed.
func (s *spool) abort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended && s.live != nil {
		s.ended = true
		s.live.Body.Close()
	}
}

// take reads what is spooled, and then any rest straight from the network.
func (s *spool) take(ctx context.Context, p []byte) (int, error) {
	for {
		s.mu.Lock()
		n := copy(p, s.buffer[s.read:])
		s.read += n
		ended, closed, rest, err := s.ended, s.closed, s.rest, s.err
		s.mu.Unlock()
		switch {
		case closed:
			return 0, http.ErrBodyReadAfterClose
		case n > 0 || len(p) == 0:
			return n, nil
		case rest != nil:
			return rest.Read(p)
		case ended:
			return 0, err
		}
		select {
		case <-s.more:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// finished reports whether the network is done with.
func (s *spool) finished() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended && s.rest == nil
}

// close ends the reading, but not the filling.
func (s *spool) close() error {
	s.mu.Lock()
	rest := s.rest
	s.closed, s.rest = true, nil
	s.signal()
	s.mu.Unlock()
	if rest != nil {
		return rest.Close()
	}
	return nil
}

func (s *spool) signal() {
	select {
	case s.more <- struct{}{}:
	default:
	}
}

// A leaderBody reads a flight's spool. Its caller leaves the flight when it is
// closed, or when its context ends.
type leaderBody struct {
	ctx    context.Context
	spool  *spool
	resp   *http.Response
	flight interface{ Leave(context.Context) }
	unhook func() bool // or nil
	left   sync.Once
}

// attach makes b the body of the response.
func (b *leaderBody) attach(ctx context.Context, s *spool, resp *http.Response, f interface{ Leave(context.Context) }) {
	b.ctx, b.spool, b.resp, b.flight = ctx, s, resp, f
	if ctx.Done() != nil && !s.finished() {
		b.unhook = context.AfterFunc(ctx, b.leave)
	}
	resp.Body = b
}

func (b *leaderBody) leave() { b.left.Do(func() { b.flight.Leave(b.ctx) }) }

func (b *leaderBody) Read(p []byte) (int, error) {
	n, err := b.spool.take(b.ctx, p)
	if errors.Is(err, io.EOF) {
		b.resp.Trailer = b.spool.live.Trailer
	} else if err != nil && b.ctx.Err() != nil {
		err = context.Cause(b.ctx)
	}
	return n, err
}

func (b *leaderBody) Close() error {
	if b.unhook != nil {
		b.unhook()
	}
	defer b.leave()
	return b.spool.close()
}
