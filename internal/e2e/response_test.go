package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestResponseDescribesTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, srv := clientAndMock(t)
		release, resp, err := c.Release(t.Context())
		require.NoError(t, err)
		assert.Equal(t, srv.Release(), release.ID)
		assert.Equal(t, srv.Release(), resp.Release)
		assert.Equal(t, http.StatusOK, resp.Status)
		assert.Equal(t, atlas.CacheMiss, resp.Cache)
		assert.Equal(t, &atlas.Quota{Limit: 600, Remaining: 599, Reset: time.Second}, resp.Quota)
		assert.NotEmpty(t, resp.RequestID)
		assert.Nil(t, resp.Deprecation)
		assert.Contains(t, string(resp.Body), `"data":`+string(resp.Data))

		_, resp, err = c.Release(t.Context())
		require.NoError(t, err)
		assert.Equal(t, atlas.CacheHit, resp.Cache)
		assert.Equal(t, srv.Release(), resp.Release)
		assert.Nil(t, resp.Quota, "an old reading would mislead")

		_, resp, err = c.Release(atlas.ContextWithRefresh(t.Context()))
		require.NoError(t, err)
		assert.Equal(t, atlas.CacheRevalidated, resp.Cache)
		assert.Equal(t, 598, resp.Quota.Remaining)
	})
}

func TestResponseTakesOffOnlyAnEnvelope(t *testing.T) {
	for body, want := range map[string]atlas.Response{
		`{"atlasRelease":"r","data":[1],"meta":{"nextCursor":"c"},"new":1}`: {
			Data: []byte(`[1]`), Release: "r", NextCursor: "c",
		},
		`{"data":{},"meta":{"nextCursor":null}}`: {Data: []byte(`{}`)},
		`{"type":"FeatureCollection"}`: {
			Data: []byte(`{"type":"FeatureCollection"}`),
		},
		`[1]`:   {Data: []byte(`[1]`)},
		"a,b\n": {},
	} {
		resp, err := stubClient(t,
			func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }).Get(t.Context(), "/", nil, nil)
		require.NoError(t, err)
		assert.Equal(t, want, atlas.Response{Data: resp.Data, Release: resp.Release, NextCursor: resp.NextCursor}, body)
		assert.Equal(t, body, string(resp.Body))
	}
}

func TestResponseShowsDeprecation(t *testing.T) {
	since, sunset := time.Date(2026, 10, 30, 0, 0, 0, 0, time.UTC), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		header http.Header
		want   atlas.Deprecation
	}{
		{http.Header{
			"Deprecation": {fmt.Sprint("@", since.Unix())}, "Sunset": {sunset.Format(http.TimeFormat)},
			"Link": {`</v1/docs>; rel="deprecation"`, `</v1/new?a=1,2>; rel="successor-version"`},
		}, atlas.Deprecation{Since: since, Sunset: sunset, Successor: "/v1/new?a=1,2"}},
		{http.Header{"Deprecation": {since.Format(http.TimeFormat)}}, atlas.Deprecation{Since: since}},
		{http.Header{"Sunset": {sunset.Format(http.TimeFormat)}}, atlas.Deprecation{Sunset: sunset}},
		{http.Header{"Deprecation": {"true"}}, atlas.Deprecation{}},
	} {
		c := stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), test.header)
			w.Header().Set("Cache-Control", "max-age=300")
			writePage(w, "{}", "")
		})
		for _, source := range []atlas.CacheStatus{atlas.CacheMiss, atlas.CacheHit} {
			_, resp, err := c.Dataset(t.Context(), "old")
			require.NoError(t, err)
			assert.Equal(t, source, resp.Cache)
			assert.Equal(t, &test.want, resp.Deprecation)
		}
	}
}

func TestADocumentWithADataMemberIsNotAnEnvelope(t *testing.T) {
	const document = `{"title":"a page","data":[1]}`
	resp, err := stubClient(t,
		func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, document) }).Get(t.Context(), "/x", nil,
		nil)
	require.NoError(t, err)
	assert.JSONEq(t, document, string(resp.Data))
}

func TestALinkMayHaveSeveralRelations(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/first" {
			w.Header().Set("Link", `</v1/second>; rel="next last"`)
		}
	})
	assert.Len(t, allRows(t, c.Pages(t.Context(), "/first", nil, atlas.ListOptions{})), 2)
}

func TestAPageWithTooManyVerticesIsHalved(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		if limit, _ := strconv.Atoi(r.URL.Query().Get("limit")); limit > 400 {
			http.Error(w, `{"title":"Geometry Budget Exceeded"}`, http.StatusUnprocessableEntity)
			return
		}
		writePage(w, `{"matches":[{"code":"`+r.URL.Query().Get("limit")+`"}]}`, "")
	})
	assert.Equal(t, []atlas.Intersection{{Code: "250"}},
		allRows(t, c.Intersects(t.Context(), atlas.BoxQuery{Detail: atlas.DetailLow})))
}

func TestASignatureIsNeitherCachedNorQuoted(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=60")
		if r.URL.Path == "/v1/moved" {
			w.Header().Set("Location", "http://[bad/x?sig=SECRET")
			w.WriteHeader(http.StatusFound)
		}
	})
	resp, err := c.Get(t.Context(), "/x?sig=SECRET", nil, nil)
	require.NoError(t, err)
	assert.Equal(t, atlas.CacheBypass, resp.Cache)

	_, err = c.Get(t.Context(), "/moved", nil, nil)
	require.ErrorContains(t, err, "Location")
	assert.NotContains(t, err.Error(), "SECRET")
}
