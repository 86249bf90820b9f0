package otelatlas_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/otelatlas"
)

// A rig is an instrumented client of a mock that refills 1 token a second.
type rig struct {
	srv    *mockserver.Server
	client *atlas.Client
	spans  *tracetest.InMemoryExporter
	reader *sdkmetric.ManualReader
}

func newRig(t *testing.T) rig {
	r := rig{spans: tracetest.NewInMemoryExporter(), reader: sdkmetric.NewManualReader()}
	opts := []otelatlas.Option{
		otelatlas.WithTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSyncer(r.spans))),
		otelatlas.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader))),
	}
	observer, err := otelatlas.NewObserver(opts...)
	require.NoError(t, err)
	r.srv, err = mockserver.New(mockserver.WithBucket(20, 1))
	require.NoError(t, err)
	r.client, err = atlas.NewClient(
		atlas.WithBaseURL(r.srv.URL),
		atlas.WithBaseTransport(r.srv.Transport()),
		atlas.WithObserver(observer),
	)
	require.NoError(t, err)
	_, err = otelatlas.ObserveBudgets(r.client.Transport(), opts...)
	require.NoError(t, err)
	return r
}

func (r rig) metrics(t *testing.T) map[string]metricdata.Aggregation {
	var collected metricdata.ResourceMetrics
	require.NoError(t, r.reader.Collect(t.Context(), &collected))
	byName := make(map[string]metricdata.Aggregation)
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			byName[m.Name] = m.Data
		}
	}
	return byName
}

func (r rig) send(ctx context.Context, method, url string) error {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	resp, err := r.client.Transport().RoundTrip(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func asText(attrs []attribute.KeyValue) map[string]string {
	text := make(map[string]string)
	for _, a := range attrs {
		text[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return text
}

func TestSpansAccountForTheWholeCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		require.NoError(t, r.srv.SetTokens(1))
		_, _, err := r.client.Release(t.Context())
		require.NoError(t, err)
		r.spans.Reset()

		r.srv.Inject(mockserver.Fault{Status: http.StatusBadGateway, Latency: time.Second, Count: 1})
		start := time.Now()
		_, _, err = r.client.Postcode(t.Context(), "M1 1AE", atlas.Scope{})
		require.NoError(t, err)

		spans := r.spans.GetSpans()
		call, children := spans[len(spans)-1], spans[:len(spans)-1]
		assert.Equal(t, "atlas GET /postcodes/{postcode}", call.Name)
		assert.Equal(t, codes.Unset, call.Status.Code)
		assert.Equal(t, map[string]string{
			"http.request.method":       "GET",
			"url.template":              "/postcodes/{postcode}",
			"server.address":            "mock.invalid",
			"server.port":               "80",
			"http.response.status_code": "200",
			"atlas.cache.status":        "miss",
			"atlas.attempts":            "2",
			"atlas.tokens":              "6", // a request that failed may have been charged
		}, asText(call.Attributes))

		var covered time.Duration
		var names []string
		var requests tracetest.SpanStubs
		for _, child := range children {
			assert.Equal(t, call.SpanContext, child.Parent)
			covered, names = covered+child.EndTime.Sub(child.StartTime), append(names, child.Name)
			if child.SpanKind == trace.SpanKindClient {
				requests = append(requests, child)
			}
		}
		assert.Equal(t, time.Since(start), covered)
		assert.Subset(t, names, []string{"wait tokens", "wait backoff", "GET /postcodes/{postcode}"})
		require.Len(t, requests, 2)
		assert.Equal(t, codes.Error, requests[0].Status.Code)
		assert.Equal(t, "502", asText(requests[0].Attributes)["error.type"])
		assert.Equal(t, "1", asText(requests[1].Attributes)["http.request.resend_count"])
	})
}

func TestMetricsCountHitsTokensAndTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for range 3 {
			_, _, err := r.client.Postcode(t.Context(), "M1 1AE", atlas.Scope{})
			require.NoError(t, err)
		}
		metrics := r.metrics(t)

		calls := make(map[string]uint64)
		for _, point := range metrics["atlas.client.call.duration"].(metricdata.Histogram[float64]).DataPoints {
			calls[asText(point.Attributes.ToSlice())["atlas.cache.status"]] = point.Count
		}
		assert.Equal(t, map[string]uint64{"miss": 1, "hit": 2}, calls)
		assert.EqualValues(t, 1, metrics["http.client.request.duration"].(metricdata.Histogram[float64]).DataPoints[0].Count)
		assert.EqualValues(t, 3, metrics["atlas.client.tokens.spent"].(metricdata.Sum[int64]).DataPoints[0].Value)

		budget := metrics["atlas.client.budget.remaining"].(metricdata.Gauge[int64]).DataPoints
		require.Len(t, budget, 1)
		assert.EqualValues(t, 17, budget[0].Value)
		assert.Equal(t, "default", asText(budget[0].Attributes.ToSlice())["atlas.budget.policy"])
	})
}

func TestANetworkFailureHasOneErrorType(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.srv.Inject(mockserver.Fault{Reset: true})
		_, _, err := r.client.Release(t.Context())
		require.Error(t, err)
		types := make(map[trace.SpanKind][]string)
		for _, span := range r.spans.GetSpans() {
			if span.Status.Code == codes.Error {
				types[span.SpanKind] = append(types[span.SpanKind], asText(span.Attributes)["error.type"])
			}
		}
		assert.Equal(t, []string{"unreachable"}, types[trace.SpanKindInternal], "the call")
		assert.Equal(t, []string{"unreachable"}, slices.Compact(types[trace.SpanKindClient]), "its requests")
	})
}

func TestACancellationIsNoErrorButADeadlineIs(t *testing.T) {
	cancelSoon := func(cause error) func(context.Context) (context.Context, func()) {
		return func(ctx context.Context) (context.Context, func()) {
			ctx, cancel := context.WithCancelCause(ctx)
			time.AfterFunc(time.Second, func() { cancel(cause) })
			return ctx, func() {}
		}
	}
	expireSoon := func(ctx context.Context) (context.Context, func()) { return context.WithTimeout(ctx, time.Second) }
	for _, c := range []struct {
		end       func(context.Context) (context.Context, func())
		errorType string
	}{
		{end: cancelSoon(nil)},
		{end: cancelSoon(errors.New("the user left"))},
		{end: expireSoon, errorType: "timeout"},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} { // a GET may be shared
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				r.srv.Inject(mockserver.Fault{Latency: time.Minute})
				ctx, stop := c.end(t.Context())
				defer stop()
				require.Error(t, r.send(ctx, method, r.srv.URL+"/measures"))

				spans := r.spans.GetSpans()
				require.Len(t, spans, 2)
				for _, span := range spans {
					assert.Equal(t, c.errorType != "", span.Status.Code == codes.Error, span.Name)
					assert.Equal(t, c.errorType, asText(span.Attributes)["error.type"], span.Name)
				}
				requests := r.metrics(t)["http.client.request.duration"].(metricdata.Histogram[float64])
				assert.Equal(t, c.errorType, asText(requests.DataPoints[0].Attributes.ToSlice())["error.type"])
			})
		}
	}
}

func TestAnUnknownMethodIsNamedOnlyInSpans(t *testing.T) {
	for _, c := range []struct{ known, method, name, label, original string }{
		{method: "QUERY", name: "QUERY", label: "QUERY"},
		{method: "PURGE", name: "HTTP", label: "_OTHER", original: "PURGE"},
		{method: "get", name: "HTTP", label: "_OTHER", original: "get"},
		{known: "PURGE, PUT", method: "PURGE", name: "PURGE", label: "PURGE"},
		{known: "PURGE, PUT", method: "GET", name: "HTTP", label: "_OTHER", original: "GET"},
	} {
		t.Setenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS", c.known)
		r := newRig(t)
		require.NoError(t, r.send(t.Context(), c.method, r.srv.URL+"/measures"))
		spans := r.spans.GetSpans()
		assert.Equal(t, "atlas "+c.name, spans[len(spans)-1].Name)
		for _, span := range spans[len(spans)-2:] { // the request and the call
			assert.Equal(t, c.label, asText(span.Attributes)["http.request.method"])
			assert.Equal(t, c.original, asText(span.Attributes)["http.request.method_original"])
		}
		assert.NotContains(t, fmt.Sprint(r.metrics(t)), "method_original")
	}
}

func TestNothingCarriesAPostcodeOrASearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.srv.Inject(mockserver.Fault{Route: "/postcodes/*", Reset: true})
		_, _, err := r.client.Postcode(t.Context(), "ZE3 9JU", atlas.Scope{})
		require.Error(t, err)

		_, _, err = r.client.FindPlaces(t.Context(), atlas.PlaceQuery{Text: "Lerwick", Limit: 1})
		require.NoError(t, err)
		_, err = r.client.Get(t.Context(), "/unknown/Lerwick", nil, nil)
		require.ErrorIs(t, err, atlas.ErrNotFound)

		assert.NotRegexp(t, "9JU|Lerwick", fmt.Sprint(r.spans.GetSpans(), r.metrics(t)))
	})
}

func TestLabelsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for i := range 200 {
			require.NoError(t, r.send(t.Context(), fmt.Sprint("M", i), fmt.Sprintf("http://h%d.invalid/v1/%d", i, i)))
		}
		metrics := r.metrics(t)
		assert.Len(t, metrics["atlas.client.tokens.spent"].(metricdata.Sum[int64]).DataPoints, 33)
		assert.Len(t, metrics["atlas.client.budget.remaining"].(metricdata.Gauge[int64]).DataPoints, 33)
	})
}
