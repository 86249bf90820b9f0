//go:build !race

// Package conformance_test runs the client's typed calls against the mock. The
// two are written apart, so a misspelt name on either side shows here.
package conformance_test

import (
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/routes"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/mockserver/internal/api"
)

// untyped are the operations that are left to Client.Get.
var untyped = []string{
	"GET /",
	"GET /openapi.yaml",
	"GET /docs",
	"GET /documents/{}.json",
	"GET /atlas-lookups/{}.json",
	"GET /atlas-pages/{}.json",
	"GET /terrain",
	"GET /terrain/{}",
	"GET /terrain/elevation/point",
	"GET /geographies",    // a redirect
	"GET /areas:validate", // ValidateAreas posts, which costs the same and takes more rows
}

// neverSet are the fields that these answers of the mock leave zero. The
// client's own tests fill those that it has to work out.
var neverSet = []string{
	"Analysis.Dimensions",
	"Analysis.Path",
	"AreaDescription.Postcodes",
	"BoundaryComparison.Changed",
	"BoundaryComparison.ChangedCount",
	"Breakdown.Err",
	"MapResource.MinZoom",
	"MeasureSeries.Unit",
	"Observation.SourceAreaCode",
	"Postcode.Terminated",
	"TileJSON.MinZoom",
	"Value.Partial",
}

func TestEveryDataOperationHasATypedCall(t *testing.T) {
	service, sample := start(t, mockserver.Service), start(t, mockserver.Sample)
	filled, skipped := make(fields), 0
	for _, job := range []struct {
		name string
		srv  *mockserver.Server
		run  func(*check)
	}{
		{"catalogue", service, catalogue},
		{"figures", service, figures},
		{"comparisons", service, comparisons},
		{"conversions", service, conversions},
		{"paths", service, paths},
		{"rows", service, rows},
		{"places", service, places},
		{"positions", service, positions},
		{"areas", service, areas},
		{"locations", service, locations},
		{"boundaries", service, boundaries},
		{"maps", service, mapping},
		{"documented", service, documented},
		{"shared names", sample, sharedNames},
		{"files", sample, files}, // the service's index takes seconds to build
	} {
		skipped++
		t.Run(job.name, func(t *testing.T) {
			skipped--
			job.run(&check{T: t, c: connect(t, job.srv), srv: job.srv, filled: filled})
		})
	}
	if t.Failed() || skipped > 0 {
		return
	}

	placeholder := regexp.MustCompile(`\{[\w-]+\}`)
	called := make(map[string]bool)
	for _, r := range append(service.Requests(), sample.Requests()...) {
		route := routes.Find(strings.TrimPrefix(r.Path, "/v1"))
		assert.Equal(t, route.Cost(r.Query), r.Tokens, r.Path)
		called[r.Method+" "+placeholder.ReplaceAllString(route.Pattern, "{}")] = true
	}
	var uncalled []string
	for _, operation := range api.Operations() {
		if name := placeholder.ReplaceAllString(operation, "{}"); !called[name] {
			uncalled = append(uncalled, name)
		}
	}
	assert.ElementsMatch(t, untyped, uncalled, "operations with no typed call")

	maps.DeleteFunc(filled, func(name string, set bool) bool { return set || slices.Contains(neverSet, name) })
	assert.Empty(t, filled, "fields that were always zero")
}

func start(t *testing.T, catalogue mockserver.Catalogue) *mockserver.Server {
	srv, err := mockserver.New(mockserver.WithCatalogue(catalogue), mockserver.WithBucket(100_000, 1000))
	require.NoError(t, err)
	return srv
}

func connect(t *testing.T, srv *mockserver.Server) *atlas.Client {
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	require.NoError(t, err)
	return c
}

// A check is one job's test, client and server.
type check struct {
	*testing.T
	c      *atlas.Client
	srv    *mockserver.Server
	filled fields
}

// An outcome is what a call returned.
type outcome[T any] struct {
	value T
	err   error
}

func one[T any](value T, _ *atlas.Response, err error) outcome[T] {
	return outcome[T]{value: value, err: err}
}

func whole[T any](value T, err error) outcome[T] { return outcome[T]{value: value, err: err} }

func all[T any](listing iter.Seq2[T, error]) (o outcome[[]T]) {
	for row, err := range listing {
		o.value = append(o.value, row)
		o.err = err
	}
	return o
}

// ok returns the value of a call that must have succeeded and found something.
func (o outcome[T]) ok(t *check) T {
	t.Helper()
	require.NoError(t, o.err)
	require.NotEmpty(t, o.value)
	t.filled.note(reflect.ValueOf(o.value))
	return o.value
}

// fields says of each "Type.Field" seen in a result whether it was ever set.
type fields map[string]bool

func (f fields) note(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		f.note(v.Elem())
	case reflect.Slice:
		for i := range min(v.Len(), 1000) {
			f.note(v.Index(i))
		}
	case reflect.Struct:
		owner, _, _ := strings.Cut(v.Type().Name(), "[")
		for field, value := range v.Fields() {
			name := owner + "." + field.Name
			f[name] = f[name] || !value.IsZero()
			f.note(value)
		}
	}
}

func total[T any](rows []T, value func(T) float64) (sum float64) {
	for _, row := range rows {
		sum += value(row)
	}
	return sum
}

func find[T any](t *check, rows []T, wanted func(T) bool) T {
	t.Helper()
	i := slices.IndexFunc(rows, wanted)
	require.GreaterOrEqual(t, i, 0, "none of %d is the one wanted", len(rows))
	return rows[i]
}

// The releases that hold the codes of the population figures.
var (
	authorities = atlas.BoundaryReleaseID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"}
	wards       = atlas.BoundaryReleaseID{Geography: "ward", BoundaryRelease: "2023-05-uk-bgc"}
)

const wardsToAuthorities = "ward-2023-05-uk-bgc-to-local-authority-2023-05-uk-bgc-v2-clean-containment"

// at returns the area of a release that a postcode lies in.
func (t *check) at(in atlas.BoundaryReleaseID) atlas.Area {
	t.Helper()
	scope := atlas.Scope{Releases: []string{in.Geography + "/" + in.BoundaryRelease}}
	match := one(t.c.Postcode(t.Context(), "M1 1AE", scope)).ok(t).Placements[0].Matches[0]
	return atlas.Area{Geography: in.Geography, BoundaryRelease: in.BoundaryRelease, Code: match.Code, Name: match.Name}
}
