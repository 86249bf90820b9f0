package flight_test

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/flight"
	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// A source answers "body" after a second, or after its delay.
type source struct {
	result flight.Result
	delay  time.Duration
	most   int // that its buffer may grow to, if not 0
	body   string

	stored string
	err    error
}

var kept = flight.Result{Store: true, Share: true}

func (s *source) Fetch(req *http.Request) (*http.Response, flight.Result) {
	select {
	case <-time.After(cmp.Or(s.delay, time.Second)):
		body := io.NopCloser(strings.NewReader(cmp.Or(s.body, "body")))
		return &http.Response{Body: body, ContentLength: -1}, s.result
	case <-req.Context().Done():
		s.err = context.Cause(req.Context())
		return nil, flight.Result{Err: s.err}
	}
}

func (s *source) Store(stored []byte) {
	entry, _ := httpcache.Decode(stored)
	s.stored = string(entry.Body)
}

func (s *source) Grow(size int) bool      { return s.most == 0 || size <= s.most }
func (*source) Promote()                  {}
func (*source) Explain(cause error) error { return cause }

// call returns what a caller reads, or its error's text.
func call(ctx context.Context, g *flight.Group, s *source, mustLead bool) string {
	resp, err := func() (*http.Response, error) {
		req := new(http.Request).WithContext(ctx)
		f, leads := g.Join(flight.Key{}, s, mustLead)
		if leads {
			return f.Lead(req, nil)
		}
		defer f.Leave(ctx)
		if _, err := f.Result(ctx, nil); err != nil {
			return nil, err
		}
		return f.Copy(req)
	}()
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return string(text)
}

func start(ctx context.Context, g *flight.Group, s *source) <-chan string {
	text := make(chan string, 1)
	go func() { text <- call(ctx, g, s, false) }()
	synctest.Wait()
	return text
}

func TestABodyIsStoredOrSharedAsItsResultSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			g, stored := new(flight.Group), &source{result: flight.Result{Store: true}}
			assert.Equal(t, "body", call(ctx, g, new(source), false))
			assert.Equal(t, "body", call(ctx, g, stored, false))
			assert.Equal(t, "body", stored.stored)

			shared := &source{result: flight.Result{Share: true}}
			leader := start(ctx, g, shared)
			assert.Equal(t, "body", call(ctx, g, nil, false))
			assert.Equal(t, "body", <-leader)
			assert.Empty(t, shared.stored)
		}
	})
}

func TestTheRequestLastsUntilTheLastCallerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := new(flight.Group), new(source)
		first, leave := context.WithCancel(t.Context())
		last, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		leader, waiter := start(first, g, s), start(last, g, nil)
		leave()
		assert.Equal(t, "context canceled", <-leader)
		assert.Equal(t, "context deadline exceeded", <-waiter)
		require.ErrorIs(t, s.err, context.DeadlineExceeded)
	})
}

func TestAnAnswerIsNotStoredOverThatOfALaterRequest(t *testing.T) {
	for delay, want := range map[time.Duration]string{time.Millisecond: "", time.Minute: "body"} {
		synctest.Test(t, func(t *testing.T) {
			g, earlier, later := new(flight.Group), &source{result: kept}, &source{result: kept, delay: delay}
			leader := start(t.Context(), g, earlier)
			call(t.Context(), g, later, true)
			assert.Equal(t, "body", <-leader)
			assert.Equal(t, want, earlier.stored)
			assert.Equal(t, "body", later.stored)
		})
	}
}

func TestABodyWithNoRoomStreamsToTheLeaderAlone(t *testing.T) {
	for _, c := range []struct {
		size, most int
		kept       bool
	}{
		{size: 100, most: 1},
		{size: 10000, most: 9000},
		{size: flight.MaxBody + 1},
		{size: flight.MaxBody, most: flight.MaxBody + 1, kept: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, s := new(flight.Group), &source{result: kept, most: c.most, body: strings.Repeat("x", c.size)}
			leader := start(t.Context(), g, s)
			assert.Equal(t, c.kept, call(t.Context(), g, nil, false) != flight.ErrUnshared.Error(), c)
			assert.Equal(t, c.size, len(<-leader))
			assert.Equal(t, c.kept, s.stored == s.body, c)
		})
	}
}
