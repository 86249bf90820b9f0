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

// firstRoom bounds the first buffer for a body, whose stated length may be false.
const firstRoom = 1 << 20

// A grower says whether a buffer may grow to size bytes.
type grower interface{ Grow(size int) bool }

// A spool buffers a body, after a head, while the leader reads it.
type spool struct {
	live *http.Response
	more chan struct{} // holds a signal when there is news for the reader
	room grower
	head int // its length

	mu     sync.Mutex
	buffer []byte
	read   int // how far the reader has come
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

func (s *spool) start(live *http.Response, head func(room int) []byte, room grower) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live = live
	s.more = make(chan struct{}, 1)
	s.room = room
	s.buffer = head(s.nextRoom(0))
	s.head = len(s.buffer)
	s.read = s.head
}

// nextRoom returns how much of the body to make room for once so much is held,
// or 0 if no more is to be buffered. It allows a byte over, to see the end.
func (s *spool) nextRoom(held int) int {
	length, room := s.live.ContentLength, max(2*held, 4096)
	if length > MaxBody || held > MaxBody {
		return 0
	}
	if length >= int64(held) {
		room = min(max(room, firstRoom), int(length)+1)
	}
	room = min(room, MaxBody+1)
	if !s.room.Grow(room) {
		return 0
	}
	return room
}

// fill reads the body for as long as there is room. If that was all of it, it
// returns the body with its head and without. The error is what ended the body.
func (s *spool) fill() (whole, body []byte, err error) {
	buffer := s.buffer
	for err == nil {
		if len(buffer) == cap(buffer) {
			room := s.nextRoom(len(buffer) - s.head)
			if room == 0 {
				return nil, nil, nil
			}
			buffer = append(make([]byte, 0, s.head+room), buffer...)
		}
		var n int
		n, err = s.live.Body.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		if err == io.EOF && cap(buffer)-len(buffer) > len(buffer)/4 {
			buffer = slices.Clone(buffer) // the cache would pay for the spare room
		}
		s.mu.Lock()
		s.buffer = buffer
		s.mu.Unlock()
		if err == nil {
			s.signal()
		}
	}
	if err != io.EOF {
		return nil, nil, err
	}
	return buffer, buffer[s.head:], err
}

// end closes the body, or hands it to the reader if it has not ended.
func (s *spool) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	aborted := s.ended
	s.ended = true
	s.err = err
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
		if s.rest != nil && s.buffer != nil && s.read == len(s.buffer) { // a long body need not hold its start
			s.buffer = nil
			s.read = 0
			s.room.Grow(0)
		}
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
	s.closed = true
	s.rest = nil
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
	flight *Flight
	unhook func() bool // or nil
	left   sync.Once
}

// attach makes b the body of the response.
func (b *leaderBody) attach(ctx context.Context, f *Flight) {
	b.ctx = ctx
	b.flight = f
	if ctx.Done() != nil && !f.spool.finished() {
		b.unhook = context.AfterFunc(ctx, b.leave)
	}
	f.resp.Body = b
}

func (b *leaderBody) leave() { b.left.Do(func() { b.flight.Leave(b.ctx) }) }

func (b *leaderBody) Read(p []byte) (int, error) {
	n, err := b.flight.spool.take(b.ctx, p)
	if errors.Is(err, io.EOF) {
		b.flight.resp.Trailer = b.flight.spool.live.Trailer.Clone()
	} else if err != nil && b.ctx.Err() != nil {
		err = context.Cause(b.ctx)
	}
	return n, err
}

// Bytes returns all of the body without a copy, or nil unless the spool has it all.
func (b *leaderBody) Bytes() []byte {
	s := &b.flight.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if !errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.buffer[s.head:]
}

func (b *leaderBody) Close() error {
	if b.unhook != nil {
		b.unhook()
	}
	defer b.leave()
	return b.flight.spool.close()
}
