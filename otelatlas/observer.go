package otelatlas

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	atlas "github.com/atlasgo/atlas-go"
)

type observer struct {
	tracer                 trace.Tracer
	calls, waits, requests metric.Float64Histogram
	tokens                 metric.Int64Counter
	origins                labelSet
	methods                []string
}

// NewObserver returns an observer for [atlas.WithObserver]. Any number of
// clients can share it.
func NewObserver(opts ...Option) (atlas.Observer, error) {
	cfg := newConfig(opts)
	meter := cfg.meters.Meter(ScopeName, metric.WithSchemaURL(semconv.SchemaURL))
	var errs []error
	histogram := func(name, description string, bounds []float64) metric.Float64Histogram {
		h, err := meter.Float64Histogram(name, metric.WithDescription(description), metric.WithUnit("s"),
			metric.WithExplicitBucketBoundaries(bounds...))
		errs = append(errs, err)
		return h
	}
	conventional := []float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10}
	withWaits := slices.Concat(conventional, []float64{30, 60, 120, 300})

	tokens, err := meter.Int64Counter("atlas.client.tokens.spent",
		metric.WithDescription("Tokens spent."), metric.WithUnit("{token}"))
	o := &observer{
		tracer:   cfg.tracers.Tracer(ScopeName, trace.WithSchemaURL(semconv.SchemaURL)),
		calls:    histogram("atlas.client.call.duration", "Duration of calls, with their waits and retries.", withWaits),
		waits:    histogram("atlas.client.wait.duration", "Duration of waits within calls.", withWaits),
		requests: histogram("http.client.request.duration", "Duration of HTTP client requests.", conventional),
		tokens:   tokens,
		methods:  knownMethods(),
	}
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	return o.start, nil
}

// A call records the events of one call.
type call struct {
	*observer
	ctx   context.Context
	name  string
	attrs []attribute.KeyValue // of every span and measurement
	began time.Time

	unbounded []attribute.KeyValue // of its own span and those of its requests
}

func (o *observer) start(ctx context.Context, info atlas.CallInfo) (context.Context, atlas.CallTrace) {
	c := &call{observer: o, name: info.Method, began: time.Now()}
	method := info.Method
	if !slices.Contains(o.methods, method) {
		method = other
		c.name = "HTTP"
		c.unbounded = append(c.unbounded, semconv.HTTPRequestMethodOriginal(info.Method))
	}
	c.attrs = append(serverAttrs(o.origins.bound(info.Origin)), semconv.HTTPRequestMethodKey.String(method))
	if info.Route != "" {
		c.name += " " + info.Route
		c.attrs = append(c.attrs, semconv.URLTemplate(info.Route))
	}
	c.ctx, _ = o.tracer.Start(ctx, "atlas "+c.name, trace.WithAttributes(c.with(c.unbounded...)...))
	return c.ctx, atlas.CallTrace{Waited: c.waited, Attempted: c.attempted, Done: c.done}
}

func (c *call) with(attrs ...attribute.KeyValue) []attribute.KeyValue {
	return slices.Concat(c.attrs, attrs)
}

func (c *call) waited(w atlas.Wait) {
	attrs := c.with(waitReasonKey.String(w.Reason))
	_, span := c.tracer.Start(c.ctx, "wait "+w.Reason, trace.WithTimestamp(w.Start), trace.WithAttributes(attrs...))
	span.End(trace.WithTimestamp(w.Start.Add(w.Duration)))
	c.waits.Record(c.ctx, w.Duration.Seconds(), metric.WithAttributes(attrs...))
}

func (c *call) attempted(a atlas.Attempt) {
	// In the conventions every 4xx is an error, and the caller's own cancellation is none.
	cancelled := errors.Is(a.Err, context.Canceled) || errors.Is(c.ctx.Err(), context.Canceled)
	failed := a.Err != nil && !cancelled || a.Status >= http.StatusBadRequest
	attrs := c.with(resultAttrs(a.Status, a.Err, failed)...)
	ctx, span := c.tracer.Start(c.ctx, c.name, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(a.Start),
		trace.WithAttributes(attrs...), trace.WithAttributes(c.unbounded...))
	span.SetAttributes(tokensKey.Int(a.Cost))
	if a.Number > 1 {
		span.SetAttributes(semconv.HTTPRequestResendCount(a.Number - 1))
	}
	if failed {
		span.SetStatus(codes.Error, "")
	}
	span.End(trace.WithTimestamp(a.Start.Add(a.Duration)))
	c.requests.Record(ctx, a.Duration.Seconds(), metric.WithAttributes(attrs...))
	c.tokens.Add(ctx, int64(a.Cost), metric.WithAttributes(c.attrs...))
}

func (c *call) done(out atlas.Outcome) {
	attrs := c.with(resultAttrs(out.Status, out.Err, out.Failed)...)
	if out.Cache != "" {
		attrs = append(attrs, cacheStatusKey.String(string(out.Cache)))
	}
	span := trace.SpanFromContext(c.ctx)
	span.SetAttributes(attrs...)
	span.SetAttributes(attemptsKey.Int(out.Attempts), tokensKey.Int(out.Cost))
	if out.Failed {
		span.SetStatus(codes.Error, "")
	}
	span.End()
	c.calls.Record(c.ctx, time.Since(c.began).Seconds(), metric.WithAttributes(attrs...))
}
