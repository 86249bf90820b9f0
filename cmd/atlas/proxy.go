package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/proxy"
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

It prints the base URL for them to use. A request that would wait longer than
--max-wait is answered 429. On SIGTERM or Ctrl-C it finishes the calls in flight.`,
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
	flags.StringSliceVar(&opts.Hosts, "allow-host", nil, "a `NAME` by which callers reach it, besides its address and localhost")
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

	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
