//go:build !race

package contract

import (
	"flag"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

var baseURL = flag.String("base-url", "", "test the server at this `URL`, which ends in /v1, in place of the mock")

// table is printed last and without indentation, so that it can be pasted.
var table string

func TestMain(m *testing.M) {
	m.Run()
	fmt.Print(table)
}

const workers = 2 // as the service has

func newMock(t *testing.T, opts ...mockserver.Option) *mockserver.Server {
	opts = append(opts, mockserver.WithCatalogue(mockserver.Service), mockserver.WithWorkers(workers))
	srv, err := mockserver.New(opts...)
	require.NoError(t, err)
	return srv
}

func TestContract(t *testing.T) {
	var got *report
	if *baseURL != "" {
		got = check(t, *baseURL, http.DefaultTransport)
	} else {
		srv := newMock(t)
		synctest.Test(t, func(t *testing.T) { got = check(t, srv.URL, srv.Transport()) })
		assert.Equal(t, srv.Spent(), got.tokens)
		assert.Empty(t, got.unchecked, "the mock has something for every call")
	}
	table = got.String()
	if len(got.differences) > 0 {
		t.Error("the server differs from what the SDK expects: see the table below")
	}
}
