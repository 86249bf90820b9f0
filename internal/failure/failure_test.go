package failure_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/failure"
)

// The errors are net/http's own, since most of them are known only by their text.
func TestWhichOfNetHTTPsErrorsAreTransient(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect: // to a host named after the status
			status, _ := strconv.Atoi(r.Host[1:4])
			w.WriteHeader(status)
		case r.URL.Path == "/drop":
			panic(http.ErrAbortHandler)
		default:
			_, _ = io.Copy(io.Discard, r.Body)
		}
	}))
	defer server.Close()
	proxy, err := url.Parse(server.URL)
	require.NoError(t, err)
	direct, proxied := &http.Transport{}, &http.Transport{Proxy: http.ProxyURL(proxy)}
	checked := &http.Transport{Proxy: http.ProxyURL(proxy), OnProxyConnectResponse: failure.CheckProxy}

	for name, c := range map[string]struct {
		base      http.RoundTripper
		url       string
		edit      func(*http.Request)
		transient bool
	}{
		"a dropped connection":  {direct, server.URL + "/drop", nil, true},
		"a proxy's 502":         {proxied, "https://s502.invalid", nil, true},
		"a proxy's 407":         {proxied, "https://s407.invalid", nil, false},
		"a proxy's 403":         {proxied, "https://s403.invalid", nil, false},
		"a checked 502":         {checked, "https://s502.invalid", nil, true},
		"a checked unknown 4xx": {checked, "https://s470.invalid", nil, false},
		"no host":               {direct, "http:///x", nil, false},
		"another scheme":        {direct, "ftp://" + proxy.Host, nil, false},
		"no such port":          {direct, "http://127.0.0.1:99999", nil, false},
		"not TLS":               {direct, "https://" + proxy.Host, nil, false},
		"too long a length":     {writeOnly{}, server.URL, func(r *http.Request) { r.ContentLength = 10 }, false},
		"too short a length":    {writeOnly{}, server.URL, func(r *http.Request) { r.ContentLength = 2 }, false},
		"a length and no body":  {writeOnly{}, server.URL, func(r *http.Request) { r.Body = nil }, false},
		"a bad method":          {direct, server.URL, func(r *http.Request) { r.Method = "A B" }, false},
		"a bad header":          {direct, server.URL, func(r *http.Request) { r.Header.Set("A", "\n") }, false},
		"a bad query":           {writeOnly{}, server.URL, func(r *http.Request) { r.URL.RawQuery = "\x01" }, false},
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPut, c.url, strings.NewReader("data"))
		require.NoError(t, err, name)
		if c.edit != nil {
			c.edit(req)
		}
		_, err = c.base.RoundTrip(req)
		require.Error(t, err, name)
		assert.Equal(t, c.transient, failure.TransientError(err), "%s: %v", name, err)
	}
}

// writeOnly gives the error of writing a request. On a socket, net/http now and
// then reports instead the connection that it closed because of that error.
type writeOnly struct{}

func (writeOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	return nil, req.Write(io.Discard)
}
