package otelatlas

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	attemptsKey    = attribute.Key("atlas.attempts")
	cacheStatusKey = attribute.Key("atlas.cache.status")
	policyKey      = attribute.Key("atlas.budget.policy")
	tokensKey      = attribute.Key("atlas.tokens")
	waitReasonKey  = attribute.Key("atlas.wait.reason")
)

// other is the conventions' word for a value outside a bounded set.
const other = "_OTHER"

// maxLabels bounds the origins, and the policies, that get series of their own.
const maxLabels = 32

// A labelSet admits the first maxLabels values that it sees.
type labelSet struct {
	mu   sync.Mutex
	seen map[string]bool
}

func (s *labelSet) bound(value string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen = make(map[string]bool)
	}
	if !s.seen[value] && len(s.seen) == maxLabels {
		return other
	}
	s.seen[value] = true
	return value
}

// knownMethods returns the conventions' methods, or those that the environment
// lists in their place.
func knownMethods() []string {
	const usual = "CONNECT,DELETE,GET,HEAD,OPTIONS,PATCH,POST,PUT,QUERY,TRACE"
	list := cmp.Or(os.Getenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS"), usual)
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

func serverAttrs(origin string) []attribute.KeyValue {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return []attribute.KeyValue{semconv.ServerAddress(other)}
	}
	port, _ := strconv.Atoi(u.Port()) // an origin always has one
	return []attribute.KeyValue{semconv.ServerAddress(u.Hostname()), semconv.ServerPort(port)}
}

func resultAttrs(status int, err error, failed bool) (attrs []attribute.KeyValue) {
	if status != 0 {
		attrs = append(attrs, semconv.HTTPResponseStatusCode(status))
	}
	if failed {
		attrs = append(attrs, semconv.ErrorTypeKey.String(errorType(status, err)))
	}
	return attrs
}

// errorType names a failure's kind. It never uses an error's text, which can
// hold the URL.
func errorType(status int, err error) string {
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return strconv.Itoa(status)
	case errors.Is(err, atlas.ErrRateLimited):
		return "rate_limited"
	case isNet && timeout.Timeout():
		return "timeout"
	case errors.Is(err, atlas.ErrUnreachable):
		return "unreachable"
	}
	return other
}
