package otelatlas

import (
	"context"

	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	atlas "github.com/atlasgo/atlas-go"
)

// ObserveBudgets reports the tokens that a transport has left, as a gauge for
// each server and policy, until the registration is removed. Of several
// credentials it reports the one with the least.
func ObserveBudgets(t *atlas.Transport, opts ...Option) (metric.Registration, error) {
	meter := newConfig(opts).meters.Meter(ScopeName, metric.WithSchemaURL(semconv.SchemaURL))
	gauge, err := meter.Int64ObservableGauge("atlas.client.budget.remaining",
		metric.WithDescription("Tokens believed to be left."), metric.WithUnit("{token}"))
	if err != nil {
		return nil, err
	}
	type series struct{ origin, policy string }
	var origins, policies labelSet
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		least := make(map[series]int)
		for _, b := range t.Stats().Budgets {
			if b.Limit == 0 {
				continue
			}
			s := series{origins.bound(b.Origin), policies.bound(b.Policy)}
			if remaining, ok := least[s]; !ok || b.Remaining < remaining {
				least[s] = b.Remaining
			}
		}
		for s, remaining := range least {
			attrs := append(serverAttrs(s.origin), policyKey.String(s.policy))
			o.ObserveInt64(gauge, int64(remaining), metric.WithAttributes(attrs...))
		}
		return nil
	}, gauge)
}
