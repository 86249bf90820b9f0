package main

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/proxy"
)

// With the bounds of package proxy, these keep the process under 250 MiB.
const (
	maxProxyConnections = 2048
	maxProxyHeader      = 12 << 10  // net/http adds 4 KiB
	proxyMemoryLimit    = 192 << 20 // at which garbage is collected early
)

func (a *app) proxyCommand() *cobra.Command {
	var (
		addr string
		opts proxy.Options
	)
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Serve the API to scripts, with one paced budget and one cache",
		Long: `Serve the API to scripts, with one paced budget and one cache.

It prints the base URL for them to use, and also serves /healthz and /metrics.
A request that would wait longer than --max-wait is answered 429, and a caller
who is silent for --timeout is dropped. On SIGTERM or Ctrl-C the calls under way
have --timeout to finish.`,
		Example:           "  atlas proxy --addr 127.0.0.1:8081",
		Annotations:       map[string]string{"drains": "true"},
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.online(func(ctx context.Context, c *atlas.Client, _ []string) error {
			return a.serveProxy(ctx, c, addr, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&addr, "addr", "127.0.0.1:8081", "the `HOST:PORT` to listen on; port 0 takes a free one")
	flags.StringSliceVar(&opts.Hosts, "allow-host", nil,
		"a `NAME` by which callers reach it, besides its address and localhost")
	flags.StringSliceVar(&opts.AllowOrigins, "allow-origin", nil, "a web `ORIGIN` whose pages may call it")
	return cmd
}

func (a *app) serveProxy(ctx context.Context, c *atlas.Client, addr string, opts proxy.Options) error {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return usageError(err, "--addr must look like 127.0.0.1:8081.")
	}
	if host != "" {
		opts.Hosts = append(opts.Hosts, host)
	}
	opts.MaxWait = max(a.server.maxWait, 1) // as 0 would mean the default
	opts.Timeout = cmp.Or(a.server.timeout, 30*time.Second)
	opts.Logger = slog.New(slog.DiscardHandler)
	if !a.Quiet {
		opts.Logger = a.Logger()
	}
	handler, err := proxy.New(c, opts)
	if err != nil {
		return usageError(err)
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return usageError(err)
	}
	defer listener.Close()
	bound := listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsLoopback() {
		opts.Logger.Warn("listening beyond loopback: whoever can connect spends your key and tokens")
	}
	if bound.IP.IsUnspecified() {
		bound = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: bound.Port}
	}
	if _, err := a.Out.Write([]byte("http://" + bound.String() + "/v1\n")); err != nil {
		return err
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(proxyMemoryLimit)
	}
	return serveUntilDone(ctx, listener, handler, opts)
}

// serveUntilDone serves until the context ends, and then for at most the timeout.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, opts proxy.Options) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: opts.Timeout,
		IdleTimeout:       opts.Timeout,
		MaxHeaderBytes:    maxProxyHeader,
		ConnState:         boundConnections(ctx, maxProxyConnections),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), opts.Timeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		opts.Logger.Warn("dropping the calls that did not finish within --timeout")
	}
	return server.Close()
}

// boundConnections returns a hook that keeps a server from accepting more than
// n connections. The others wait in the system's queue.
func boundConnections(ctx context.Context, n int64) func(net.Conn, http.ConnState) {
	open := semaphore.NewWeighted(n)
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			// A buffer of megabytes would hide for minutes that a slow caller is reading.
			_ = conn.(*net.TCPConn).SetWriteBuffer(256 << 10)
			_ = open.Acquire(ctx, 1)
		case http.StateClosed:
			if ctx.Err() == nil { // or else it may have taken no place
				open.Release(1)
			}
		default:
		}
	}
}
