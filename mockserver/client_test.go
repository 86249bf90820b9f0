package mockserver_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// A mock is a server with a plain HTTP client. The tests know nothing of the SDK.
type mock struct {
	*mockserver.Server
	t      *testing.T
	client *http.Client
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// open returns a socketless mock.
func open(t *testing.T, opts ...mockserver.Option) mock {
	t.Helper()
	srv, err := mockserver.New(opts...)
	require.NoError(t, err)
	return mock{srv, t, &http.Client{Transport: srv.Transport(), CheckRedirect: noRedirects}}
}

// onBothTransports checks that the socketless transport behaves as a real one does.
func onBothTransports(t *testing.T, test func(*testing.T, mock)) {
	t.Run("socketless", func(t *testing.T) { test(t, open(t)) })
	t.Run("loopback", func(t *testing.T) {
		// With no connection to reuse, net/http never repeats a request by itself.
		test(t, mock{mockserver.Start(t), t, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}})
	})
}

var unlimited = mockserver.WithBucket(0, 0)

type answer struct {
	*http.Response
	t    *testing.T
	body []byte
	doc  any
}

// request builds a request for a path below /v1, a path from the root, or a URL.
func (m mock) request(method, target, body string, header ...string) *http.Request {
	m.t.Helper()
	switch {
	case strings.HasPrefix(target, "http://"):
	case strings.HasPrefix(target, "/"):
		target = strings.TrimSuffix(m.URL, "/v1") + target
	default:
		target = m.URL + "/" + target
	}
	req, err := http.NewRequestWithContext(m.t.Context(), method, target, strings.NewReader(body))
	require.NoError(m.t, err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	return req
}

func (m mock) do(method, target, body string, header ...string) *answer {
	m.t.Helper()
	resp, err := m.client.Do(m.request(method, target, body, header...))
	require.NoError(m.t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	require.NoError(m.t, err)
	return &answer{Response: resp, t: m.t, body: data}
}

func (m mock) get(target string, header ...string) *answer {
	m.t.Helper()
	return m.do(http.MethodGet, target, "", header...)
}

// ok gets something that must succeed. It skips gzip, which is slow under the race detector.
func (m mock) ok(target string) *answer {
	m.t.Helper()
	a := m.get(target, "Accept-Encoding", "identity")
	if a.StatusCode != http.StatusOK {
		m.t.Fatalf("%s: %s: %s", target, a.Status, a.body)
	}
	return a
}

func (m mock) post(target, body string) *answer {
	m.t.Helper()
	return m.do(http.MethodPost, target, body, "Content-Type", "application/json")
}

// at returns the JSON value at a dotted path, or nil. A * maps the rest of the path over an array.
func (a *answer) at(path string) any {
	a.t.Helper()
	if a.doc == nil {
		require.NoError(a.t, json.Unmarshal(a.body, &a.doc))
	}
	return walk(a.doc, path)
}

func walk(v any, path string) any {
	if path == "" {
		return v
	}
	step, rest, _ := strings.Cut(path, ".")
	switch v := v.(type) {
	case map[string]any:
		return walk(v[step], rest)
	case []any:
		if step == "*" {
			each := make([]any, len(v))
			for i := range v {
				each[i] = walk(v[i], rest)
			}
			return each
		}
		if i, err := strconv.Atoi(step); err == nil && i < len(v) {
			return walk(v[i], rest)
		}
	}
	return nil
}

func (a *answer) text(path string) string { return text(a.at(path)) }

func text(v any) string {
	if f, ok := v.(float64); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}

func (a *answer) list(path string) []any {
	a.t.Helper()
	list, ok := a.at(path).([]any)
	require.True(a.t, ok, "%s is not an array", path)
	return list
}

// outcome is the status, and the problem's code if there is one.
func (a *answer) outcome() string {
	if a.Header.Get("Content-Type") == "application/problem+json" && a.at("code") != nil {
		return fmt.Sprint(a.StatusCode, " ", a.at("code"))
	}
	return strconv.Itoa(a.StatusCode)
}

func sha(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
