package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

const shutdownGrace = 3 * time.Second

func (s *settings) serve(cmd *cobra.Command) error {
	level := slog.LevelInfo
	if s.verbose {
		level = slog.LevelDebug
	}
	logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))

	opts, err := s.options(cmd.Flags().Changed)
	if err != nil {
		return err
	}
	if s.redis != "" {
		client, err := connect(s.redis)
		if err != nil {
			return err
		}
		defer client.Close()
		if err := client.Ping(cmd.Context()).Err(); err != nil {
			logger.Warn("Redis is not answering", "until_it_does", s.redisDown, "error", err)
		} else if strings.Contains(client.Info(cmd.Context(), "cluster").Val(), "cluster_enabled:1") {
			logger.Warn("--redis names a node of a Redis Cluster: " +
				"callers whose buckets are on another node will get 503, so use a single Redis")
		}
		opts = append(opts, mockserver.WithStore(redisstore.NewBuckets(client)))
	}

	// Listen first, so that early clients wait while a large data folder is indexed.
	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	mock, err := mockserver.New(append(opts, mockserver.WithLogger(logger))...)
	if err != nil {
		return err
	}
	for _, warning := range s.warnings(cmd.Flags().Changed, listener.Addr().(*net.TCPAddr)) {
		logger.Warn(warning)
	}
	logger.Info("listening", "addr", listener.Addr().String(), "profile", s.profile, "catalogue", s.catalogue,
		"synthetic", s.data == "")
	if s.control {
		logger.Info("control is on", "page", fmt.Sprintf("http://%s/_mock/", listener.Addr()))
	}
	fmt.Fprintf(cmd.OutOrStdout(), "http://%s/v1\n", listener.Addr())
	return listen(cmd.Context(), listener, mock, logger)
}

func connect(rawURL string) (*redis.Client, error) {
	opts, err := redis.ParseURL(rawURL)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL { // which may hold a password
		return nil, errors.New("--redis must be a URL such as redis://localhost:6379")
	} else if err != nil {
		return nil, fmt.Errorf("--redis: %w", err)
	}
	opts.ContextTimeoutEnabled, opts.MaxRetries, opts.DialerRetries = true, -1, 1
	return redis.NewClient(opts), nil
}

// listen serves until ctx ends, then gives requests in progress a moment to finish.
func listen(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	logger.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		logger.Warn("dropping unfinished requests", "error", err)
	}
	return nil
}
