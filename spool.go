package atlas

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// maxEntrySize bounds a body that is cached or shared. A longer one streams on
// to the caller who asked first.
const maxEntrySize = 8 << 20

// A spool gathers a response in its stored form while one caller reads it.
type spool struct {
	live *http.Response
	more chan struct{} // holds a signal when there is news for the reader

	mu      sync.Mutex
	encoded []byte
	read    int // how far the reader has come
	limit   int
	ended   bool
	err     error         // what follows the spooled bytes, unless rest does
	rest    io.ReadCloser // the remainder of a body that is too long
	closed  bool
}

func (s *spool) start(e httpcache.Entry, live *http.Response) {
	s.live = live
	room, length := 4096, live.ContentLength
	if length >= 0 {
		room = int(min(length, 1<<20)) + 1 // one over, to see the end without growing
	}
	s.encoded = e.EncodeHead(room)
	s.read = len(s.encoded)
	if s.limit = s.read; length <= maxEntrySize {
		s.limit += maxEntrySize + 1
	}
}

// fill reads the body up to the limit. It returns the stored form if that was
// all of it, and the error that ended the body if one did.
func (s *spool) fill() (whole []byte, err error) {
	encoded := s.encoded
	for len(encoded) < s.limit && err == nil {
		if len(encoded) == cap(encoded) {
			encoded = slices.Grow(encoded, len(encoded))
		}
		var n int
		n, err = s.live.Body.Read(encoded[len(encoded):cap(encoded)])
		encoded = encoded[:len(encoded)+n]
		s.mu.Lock()
		s.encoded = encoded
		s.mu.Unlock()
		if err == nil {
			s.signal()
		}
	}
	if err != io.EOF {
		return nil, err
	}
	if cap(encoded)-len(encoded) > len(encoded)/4 {
		encoded = slices.Clone(encoded) // the cache would pay for the spare room
	}
	return encoded, err
}

// end closes the body, or hands it to the reader if it has not ended.
func (s *spool) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended, s.err = true, err; err == nil && !s.closed {
		s.rest = s.live.Body
	} else {
		s.live.Body.Close()
	}
	s.signal()
}

// take reads what is spooled, and then any rest straight from the network.
func (s *spool) take(ctx context.Context, p []byte) (int, error) {
	for {
		s.mu.Lock()
		n := copy(p, s.encoded[s.read:])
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
	s.mu.Unlock()
	if s.signal(); rest != nil {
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
	flight *flight
	ctx    context.Context
	unhook func() bool // or nil
	left   sync.Once
}

// attach makes b the body of the flight's response, and returns that.
func (b *leaderBody) attach(req *http.Request) *http.Response {
	if b.ctx.Done() != nil && !b.flight.spool.finished() {
		b.unhook = context.AfterFunc(b.ctx, b.leave)
	}
	resp := b.flight.resp
	resp.Body, resp.Request = b, req
	return resp
}

func (b *leaderBody) leave() { b.left.Do(b.flight.leave) }

func (b *leaderBody) Read(p []byte) (int, error) {
	n, err := b.flight.spool.take(b.ctx, p)
	if errors.Is(err, io.EOF) {
		b.flight.resp.Trailer = b.flight.spool.live.Trailer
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
	return b.flight.spool.close()
}
