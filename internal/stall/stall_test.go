package stall_test

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/stall"
)

// A server waits before its header, and then before each of five bytes.
type server struct {
	status       int
	header, each time.Duration
	ctx          context.Context
}

func (s server) wait(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

func (s server) RoundTrip(req *http.Request) (*http.Response, error) {
	s.ctx = req.Context()
	if err := s.wait(s.header); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: s.status, Body: io.NopCloser(io.LimitReader(s, 5))}, nil
}

func (s server) Read([]byte) (int, error) {
	if err := s.wait(s.each); err != nil {
		return 0, err
	}
	return 1, nil
}

func send(t *testing.T, s server, timeout time.Duration) (*http.Response, error) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://api.invalid", nil)
	require.NoError(t, err)
	fixed := func(*http.Request) time.Duration { return timeout }
	return (&stall.Transport{Next: s, Timeout: fixed}).RoundTrip(req)
}

func TestWhatTimesOut(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		server        server
		timeout, took time.Duration
		want          error
	}{
		"no header":       {server{status: 200, header: time.Hour}, 30 * s, 30 * s, stall.Error(30 * s)},
		"a silent body":   {server{status: 200, each: time.Hour}, 30 * s, 30 * s, stall.Error(30 * s)},
		"a slow body":     {server{status: 200, each: 20 * s}, 30 * s, 100 * s, nil},
		"a slow error":    {server{status: 404, each: 20 * s}, 30 * s, 30 * s, stall.Error(30 * s)},
		"a slow redirect": {server{status: 302, each: 20 * s}, 30 * s, 30 * s, stall.Error(30 * s)},
		"no timeout":      {server{status: 200, header: time.Hour}, 0, time.Hour, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			resp, err := send(t, c.server, c.timeout)
			if err == nil {
				_, err = io.ReadAll(resp.Body)
				resp.Body.Close()
			}
			assert.Equal(t, c.want, err, name)
			assert.Equal(t, c.took, time.Since(start), name)
		})
	}
}

func TestCloseEndsARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resp, err := send(t, server{status: 200, each: time.Hour}, 0)
		require.NoError(t, err)
		time.AfterFunc(time.Second, func() { resp.Body.Close() })
		_, err = io.ReadAll(resp.Body)
		assert.ErrorIs(t, err, context.Canceled)
	})
}
