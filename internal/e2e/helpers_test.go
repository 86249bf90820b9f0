package e2e

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// testingT is what a testing.T and a rapid.T have in common.
type testingT interface {
	require.TestingT
	Helper()
}

func newMock(t testingT, opts ...mockserver.Option) *mockserver.Server {
	t.Helper()
	srv, err := mockserver.New(opts...)
	require.NoError(t, err)
	return srv
}

// clientOf returns a client of the mock, with no socket between them.
func clientOf(t testingT, srv *mockserver.Server, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	c, err := atlas.NewClient(
		append([]atlas.Option{atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport())}, opts...)...)
	require.NoError(t, err)
	return c
}

// clientAndMock returns a client of a new mock.
func clientAndMock(t testingT, opts ...atlas.Option) (*atlas.Client, *mockserver.Server) {
	t.Helper()
	srv := newMock(t)
	return clientOf(t, srv, opts...), srv
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// stubClient returns a client of a hand-made server.
func stubClient(t testingT, handler http.HandlerFunc, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	base := roundTripFunc(func(req *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		handler(w, req)
		return w.Result(), nil
	})
	c, err := atlas.NewClient(append(opts, atlas.WithBaseURL("http://odd.invalid/v1"),
		atlas.WithBaseTransport(base))...)
	require.NoError(t, err)
	return c
}

// clientReturning returns a client of a server that has the same data for every call.
func clientReturning(t testingT, data string) *atlas.Client {
	t.Helper()
	return stubClient(t, func(w http.ResponseWriter, _ *http.Request) { writePage(w, data, "") })
}

func writePage(w http.ResponseWriter, data, cursor string) {
	fmt.Fprintf(w, `{"apiVersion":"v1","data":%s,"meta":{"nextCursor":%q}}`, data, cursor)
}

// rewritingAnswers is an option that edits the mock's answers below a path.
func rewritingAnswers(srv *mockserver.Server, path string, edit func(body string) string) atlas.Option {
	return atlas.WithBaseTransport(roundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := srv.Transport().RoundTrip(req)
		if err != nil || !strings.HasPrefix(req.URL.Path, path) {
			return resp, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		body = []byte(edit(string(body)))
		resp.Body = io.NopCloser(bytes.NewReader(body))
		resp.ContentLength = int64(len(body))
		resp.Header.Del("Content-Length")
		return resp, err
	}))
}

// collect returns a listing's rows and the error that ended it.
func collect[T any](listing iter.Seq2[T, error]) (rows []T, err error) {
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

func allRows[T any](t testingT, listing iter.Seq2[T, error]) []T {
	t.Helper()
	rows, err := collect(listing)
	require.NoError(t, err)
	return rows
}

// loggedParameter lists one parameter of the requests that the mock has logged.
func loggedParameter(srv *mockserver.Server, parameter string) (values []string) {
	for _, r := range srv.Requests() {
		values = append(values, r.Query.Get(parameter))
	}
	return values
}

func errorOf[T any](_ T, _ *atlas.Response, err error) error { return err }

func writeProblem(w http.ResponseWriter, status int, members string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"status":%d,%s}`, status, members)
}

// serviceMock returns a mock of the service's catalogue whose limit is never met.
func serviceMock(t testingT) *mockserver.Server {
	t.Helper()
	return newMock(t, mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(1_000_000, 1000))
}

// isLongRun reports whether sweeps are to run in full.
func isLongRun() bool { return os.Getenv("ATLAS_LONG_TESTS") != "" }
