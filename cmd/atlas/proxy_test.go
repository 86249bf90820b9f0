package main

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/proxy"
)

func TestTheProxyFinishesItsCallsAfterASignal(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "off") // or the command would limit the tests' process
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signal()
		_, _ = io.WriteString(w, r.URL.Path)
	}))
	defer api.Close()

	args := []string{"proxy", "--addr", "127.0.0.1:0", "--base-url", api.URL + "/v1", "--no-cache"}
	assert.True(t, drains(args))
	stdout, toStdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer toStdout.Close()
		exited <- run(ctx, args, console.New(nil, toStdout, io.Discard))
	}()
	base, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	resp, err := http.Get(strings.TrimSpace(base) + "/measures")
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, "/v1/measures", string(body))
	assert.Equal(t, exitOK, <-exited)
}

func TestTheProxysShutdownIsBounded(t *testing.T) {
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	endless := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		signal()
		<-r.Context().Done()
	})
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	require.NoError(t, err)

	opts := proxy.Options{Timeout: time.Second, Logger: slog.New(slog.DiscardHandler)}
	require.NoError(t, serveUntilDone(ctx, listener, endless, opts))
	answer, _ := io.ReadAll(conn)
	assert.Empty(t, answer)
}

func TestAConnectionPastTheBoundWaitsForAnotherToClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hook, accepted := boundConnections(t.Context(), 2), 0
		go func() {
			for range 4 {
				hook(new(net.TCPConn), http.StateNew)
				accepted++
			}
		}()
		synctest.Wait()
		assert.Equal(t, 2, accepted)
		hook(nil, http.StateClosed)
		synctest.Wait()
		assert.Equal(t, 3, accepted)
	})
}
