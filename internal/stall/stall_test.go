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

	"github.com/atlasgo/atlas-go/internal/callopt"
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

func send(t *testing.T, s server, timeout, own time.Duration) (*http.Response, error) {
	req, err := http.NewRequestWithContext(callopt.With(t.Context(), callopt.Options{StallTimeout: own}), http.MethodGet, "http://api.invalid", nil)
	require.NoError(t, err)
	return (&stall.Transport{Next: s, Timeout: timeout}).RoundTrip(req)
}

func TestWhatTimesOut(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		server             server
		timeout, own, took time.Duration
		want               error
	}{
		"no header":          {server{status: 200, header: time.Hour}, 30 * s, 0, 30 * s, stall.Error(30 * s)},
		"a silent body":      {server{status: 200, each: time.Hour}, 30 * s, 0, 30 * s, stall.Error(30 * s)},
		"a slow body":        {server{status: 200, each: 20 * s}, 30 * s, 0, 100 * s, nil},
		"a slow error":       {server{status: 404, each: 20 * s}, 30 * s, 0, 30 * s, stall.Error(30 * s)},
		"a slow redirect":    {server{status: 302, each: 20 * s}, 30 * s, 0, 30 * s, stall.Error(30 * s)},
		"its own is longer":  {server{status: 200, header: 60 * s}, 30 * s, 120 * s, 60 * s, nil},
		"its own is shorter": {server{status: 200, header: 20 * s}, 30 * s, s, 20 * s, nil},
		"no timeout":         {server{status: 200, header: time.Hour}, 0, s, time.Hour, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			resp, err := send(t, c.server, c.timeout, c.own)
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
		resp, err := send(t, server{status: 200, each: time.Hour}, 0, 0)
		require.NoError(t, err)
		time.AfterFunc(time.Second, func() { resp.Body.Close() })
		_, err = io.ReadAll(resp.Body)
		assert.ErrorIs(t, err, context.Canceled)
	})
}
