package flight_test

import (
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
)

// A source answers "body" after a second.
type source struct {
	keep   bool
	stored string
	err    error
}

func (s *source) Fetch(req *http.Request) (*http.Response, bool, error) {
	select {
	case <-time.After(time.Second):
		return &http.Response{Body: io.NopCloser(strings.NewReader("body"))}, s.keep, nil
	case <-req.Context().Done():
		s.err = context.Cause(req.Context())
		return nil, false, s.err
	}
}

func (*source) Head(int) []byte           { return []byte("head ") }
func (s *source) Store(whole []byte)      { s.stored = string(whole) }
func (*source) Explain(cause error) error { return cause }

var key = flight.Key{Resource: "x"}

// call returns what a caller reads, or its error's text.
func call(ctx context.Context, g *flight.Group[*source], s *source) string {
	text, err := func() ([]byte, error) {
		f, leads := g.Join(key, s)
		if leads {
			resp, err := f.Lead((&http.Request{}).WithContext(ctx))
			if err != nil {
				return nil, err
			}
			defer resp.Body.Close()
			return io.ReadAll(resp.Body)
		}
		defer f.Leave(ctx)
		if err := f.Header(ctx); err != nil {
			return nil, err
		}
		return f.Whole(ctx)
	}()
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func start(ctx context.Context, g *flight.Group[*source], s *source) <-chan string {
	text := make(chan string, 1)
	go func() { text <- call(ctx, g, s) }()
	synctest.Wait()
	return text
}

func TestABodyIsBufferedOnlyIfItIsKeptOrAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			g, passed, kept := new(flight.Group[*source]), new(source), &source{keep: true}
			assert.Equal(t, "body", call(ctx, g, passed))
			assert.Empty(t, passed.stored)
			assert.Equal(t, "body", call(ctx, g, kept))
			assert.Equal(t, "head body", kept.stored)

			leader := start(ctx, g, passed)
			assert.Equal(t, "head body", call(ctx, g, nil))
			assert.Equal(t, "body", <-leader)
		}
	})
}

func TestTheRequestLastsUntilTheLastCallerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := new(flight.Group[*source]), new(source)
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

func TestAnInvalidatedFlightIsNeitherJoinedNorStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, old := new(flight.Group[*source]), &source{keep: true}
		leader := start(t.Context(), g, old)
		g.Invalidate(key.Resource)
		assert.Equal(t, "body", call(t.Context(), g, new(source)))
		assert.Equal(t, "body", <-leader)
		assert.Empty(t, old.stored)
	})
}
