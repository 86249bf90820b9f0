// Package otelatlas reports an atlas client's calls, waits and budgets to
// OpenTelemetry.
//
// A call is a span, with a child for each wait and a client span for each
// request that it sends. Spans and metrics carry the route's pattern and never
// its URL, which can hold a postcode or a search.
package otelatlas

import (
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
)

// ScopeName is the instrumentation scope of the spans and metrics.
const ScopeName = "github.com/atlasgo/atlas-go/otelatlas"

// An Option chooses where telemetry goes.
type Option func(*config)

type config struct {
	tracers trace.TracerProvider
	meters  metric.MeterProvider
}

func newConfig(opts []Option) config {
	c := config{tracers: otel.GetTracerProvider(), meters: otel.GetMeterProvider()}
	for _, opt := range opts {
		opt(&c)
	}
	return c
}

// WithTracerProvider replaces the global tracer provider, unless p is nil.
func WithTracerProvider(p trace.TracerProvider) Option {
	return func(c *config) {
		if p != nil {
			c.tracers = p
		}
	}
}

// WithMeterProvider replaces the global meter provider, unless p is nil.
func WithMeterProvider(p metric.MeterProvider) Option {
	return func(c *config) {
		if p != nil {
			c.meters = p
		}
	}
}
