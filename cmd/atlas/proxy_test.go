package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
)

func TestTheProxyFinishesItsCallsAfterASignal(t *testing.T) {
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
