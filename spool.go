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

func (s *spool) start(e httpcache.Entry, length int64) {
	room := 4096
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
func (s *spool) fill(body io.Reader) (whole []byte, err error) {
	encoded := s.encoded
	for len(encoded) < s.limit && err == nil {
		if len(encoded) == cap(encoded) {
			encoded = slices.Grow(encoded, len(encoded))
		}
		var n int
		n, err = body.Read(encoded[len(encoded):cap(encoded)])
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
func (s *spool) end(body io.ReadCloser, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended, s.err = true, err; err == nil && !s.closed {
		s.rest = body
	} else {
		body.Close()
	}
	s.signal()
}

func (s *spool) signal() {
	select {
	case s.more <- struct{}{}:
	default:
	}
}

// A spoolReader is the body that a flight's leader gets.
type spoolReader struct {
	flight *flight
	ctx    context.Context
	left   sync.Once
}

func (r *spoolReader) Read(p []byte) (int, error) {
	s := &r.flight.spool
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
			return r.readRest(rest, p)
		case ended:
			return 0, err
		}
		select {
		case <-s.more:
		case <-r.ctx.Done():
			r.left.Do(r.flight.leave)
			return 0, context.Cause(r.ctx)
		}
	}
}

// readRest reads from the network, where the leader is now alone.
func (r *spoolReader) readRest(rest io.Reader, p []byte) (int, error) {
	defer context.AfterFunc(r.ctx, r.flight.cancel)()
	n, err := rest.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && r.ctx.Err() != nil {
		err = context.Cause(r.ctx)
	}
	return n, err
}

func (r *spoolReader) Close() error {
	s := &r.flight.spool
	s.mu.Lock()
	rest := s.rest
	s.closed, s.rest = true, nil
	s.mu.Unlock()
	s.signal()
	r.left.Do(r.flight.leave)
	if rest != nil {
		return rest.Close()
	}
	return nil
}
