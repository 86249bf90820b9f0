package e2e

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestBadOptionsAreRefused(t *testing.T) {
	token := atlas.WithBearerToken(func(context.Context) (string, error) { return "t", nil })
	for _, c := range []struct {
		says string
		opts []atlas.Option
	}{
		{"base URL", []atlas.Option{atlas.WithBaseURL("localhost:8080/v1")}},
		{"base URL", []atlas.Option{atlas.WithBaseURL("http://me:SECRET@host/v1")}},
		{"base URL", []atlas.Option{atlas.WithBaseURL("http://host/v1?key=SECRET")}},
		{"API key", []atlas.Option{atlas.WithAPIKey("SECRET\r\nX: y")}},
		{"not both", []atlas.Option{atlas.WithAPIKey("SECRET"), token}},
		{"base transport", []atlas.Option{atlas.WithBaseTransport(nil)}},
		{"in flight", []atlas.Option{atlas.WithMaxInFlight(0)}},
		{"rate", []atlas.Option{atlas.WithMaxRate(math.NaN())}},
		{"rate", []atlas.Option{atlas.WithMaxRate(math.Inf(1))}},
		{"wait", []atlas.Option{atlas.WithMaxWait(-1)}},
	} {
		_, err := atlas.NewClient(c.opts...)
		require.ErrorContains(t, err, c.says)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestAnOptionThatDoesNothingIsWarnedOfOnce(t *testing.T) {
	for says, opts := range map[string][]atlas.Option{
		"WithBaseURL":        {atlas.WithAPIKey("k"), atlas.WithBaseURL("http://other.invalid")},
		"WithReleaseRenewal": {atlas.WithReleaseRenewal(), atlas.WithCache(nil)},
		"WithStaleIfError":   {atlas.WithStaleIfError(1), atlas.WithCache(nil)},
		"WithMaxJSONSize":    {atlas.WithMaxJSONSize(1), atlas.WithAPIKey("k")},
	} {
		log, logging := fakeLog()
		transport := newTransport(t, fakeScript(fakeStatus(200)), append(opts, logging)...)
		get(t.Context(), transport, "/a")
		get(t.Context(), transport, "/b")
		assert.Equal(t, 1, strings.Count(log.String(), "level=WARN"), says)
		assert.Contains(t, log.String(), says)
	}
}
