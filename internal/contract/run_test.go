package contract

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// A run is one test of one server.
type run struct {
	*report
	ctx    context.Context
	client *atlas.Client
	meter  *meter
	folder string          // for downloads
	called map[string]bool // the client's methods
}

// patience is how long a request may take, which includes the wait for a full bucket.
const patience = 3 * time.Minute

// notCalls are the methods of the client that are not typed calls.
var notCalls = []string{"BaseURL", "Transport", "DownloadCost", "OpenCost", "Get", "Post", "Pages"}

func newRun(t *testing.T, baseURL string, transport http.RoundTripper) *run {
	base, err := url.Parse(strings.TrimSuffix(baseURL, "/"))
	require.NoError(t, err, "-base-url")
	r := &run{report: &report{}, ctx: t.Context(), folder: t.TempDir(), called: map[string]bool{}}
	r.server = baseURL
	r.meter = &meter{report: r.report, base: base, next: transport, turn: make(chan struct{}, 1)}
	r.client, err = atlas.NewClient(atlas.WithBaseURL(baseURL), atlas.WithBaseTransport(r.meter),
		atlas.WithRetries(1), atlas.WithStallTimeout(patience))
	require.NoError(t, err, "-base-url") // which refuses one with credentials, so that none is printed
	return r
}

// check tests a server. A call that needs an id which the server has not given is left out, and the report says so.
func check(t *testing.T, baseURL string, transport http.RoundTripper) *report {
	r := newRun(t, baseURL, transport)
	if !r.meetBuckets() {
		r.unchecked = []string{"everything else"}
		return r.report
	}
	r.checkCaching()
	r.checkPaging()
	r.checkProblems()
	r.checkCalls()
	for method := range reflect.TypeFor[*atlas.Client]().Methods() {
		if !r.called[method.Name] && !slices.Contains(notCalls, method.Name) {
			r.unchecked = append(r.unchecked, method.Name)
		}
	}
	return r.report
}

// An outcome is what a typed call returned.
type outcome[T any] struct {
	value T
	err   error
}

func whole[T any](value T, err error) outcome[T] { return outcome[T]{value: value, err: err} }

func one[T any](value T, _ *atlas.Response, err error) outcome[T] { return whole(value, err) }

// first takes at most n rows of a listing, or all if n is negative.
func first[T any](n int, listing iter.Seq2[T, error]) (o outcome[[]T]) {
	for row, err := range listing {
		if err != nil {
			return outcome[[]T]{err: err}
		}
		if o.value = append(o.value, row); len(o.value) == n {
			break
		}
	}
	return o
}

// of checks the outcome of a method, and reports whether it has a value to go on with.
// Each rule is a field's name, after + if it must be filled although it is optional, or after ? if it need not be.
func (o outcome[T]) of(r *run, method string, rules ...string) (T, bool) {
	if !r.succeeded(method, o.err) {
		return o.value, false
	}
	value := reflect.ValueOf(o.value)
	if isEmpty(value) {
		r.differs(method, "a result", "")
		return o.value, false
	}
	for _, field := range emptyFields(value, rules) {
		r.differs(method, "a value in "+field, "")
	}
	return o.value, true
}

func (r *run) succeeded(method string, err error) bool {
	if errors.Is(err, errOverBudget) {
		return false
	}
	r.called[method] = true
	if err != nil {
		r.differs(method, "success", err.Error())
	}
	return err == nil
}

// find returns the first item that is wanted, and notes a difference if there is none.
func find[T any](r *run, method, what string, items []T, wanted func(T) bool) (T, bool) {
	i := slices.IndexFunc(items, wanted)
	if i < 0 {
		r.differs(method, what, fmt.Sprintf("none among %d", len(items)))
		return *new(T), false
	}
	return items[i], true
}
