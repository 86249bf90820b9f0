package e2e

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// rigT is what a testing.T and a rapid.T have in common.
type rigT interface {
	require.TestingT
	Helper()
}

func rigServer(t rigT, opts ...mockserver.Option) *mockserver.Server {
	t.Helper()
	srv, err := mockserver.New(opts...)
	require.NoError(t, err)
	return srv
}

// rigClient returns a client of the mock, with no socket between them.
func rigClient(t rigT, srv *mockserver.Server, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	c, err := atlas.NewClient(append([]atlas.Option{atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport())}, opts...)...)
	require.NoError(t, err)
	return c
}

// rig returns a client of a new mock.
func rig(t rigT, opts ...atlas.Option) (*atlas.Client, *mockserver.Server) {
	t.Helper()
	srv := rigServer(t)
	return rigClient(t, srv, opts...), srv
}

type rigTransport func(*http.Request) (*http.Response, error)

func (f rigTransport) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// rigOdd returns a client of a hand-made server.
func rigOdd(t rigT, handler http.HandlerFunc, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	base := rigTransport(func(req *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		handler(w, req)
		return w.Result(), nil
	})
	c, err := atlas.NewClient(append(opts, atlas.WithBaseURL("http://odd.invalid/v1"), atlas.WithBaseTransport(base))...)
	require.NoError(t, err)
	return c
}

// rigSaying returns a client of a server that has the same data for every call.
func rigSaying(t rigT, data string) *atlas.Client {
	t.Helper()
	return rigOdd(t, func(w http.ResponseWriter, _ *http.Request) { rigPage(w, data, "") })
}

func rigPage(w http.ResponseWriter, data, cursor string) {
	fmt.Fprintf(w, `{"apiVersion":"v1","data":%s,"meta":{"nextCursor":%q}}`, data, cursor)
}

// rigRewriting is an option that edits the mock's answers below a path.
func rigRewriting(srv *mockserver.Server, path string, edit func(body string) string) atlas.Option {
	return atlas.WithBaseTransport(rigTransport(func(req *http.Request) (*http.Response, error) {
		resp, err := srv.Transport().RoundTrip(req)
		if err != nil || !strings.HasPrefix(req.URL.Path, path) {
			return resp, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		body = []byte(edit(string(body)))
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		resp.Header.Del("Content-Length")
		return resp, err
	}))
}

// rigDrain returns a listing's rows and the error that ended it.
func rigDrain[T any](listing iter.Seq2[T, error]) (rows []T, err error) {
	for row, rowErr := range listing {
		if err != nil {
			panic("the listing went on after an error")
		}
		err = rowErr
		if err == nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}

func rigRows[T any](t rigT, listing iter.Seq2[T, error]) []T {
	t.Helper()
	rows, err := rigDrain(listing)
	require.NoError(t, err)
	return rows
}

// rigAsked lists one parameter of the requests that the mock has logged.
func rigAsked(srv *mockserver.Server, parameter string) (values []string) {
	for _, r := range srv.Requests() {
		values = append(values, r.Query.Get(parameter))
	}
	return values
}

func rigError[T any](_ T, _ *atlas.Response, err error) error { return err }
