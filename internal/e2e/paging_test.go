package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestListingIsLazyAndStartsAfresh(t *testing.T) {
	c, srv := clientAndMock(t, atlas.WithCache(nil))
	listing := c.Areas(t.Context(), atlas.AreaQuery{Geography: "constituency"})
	assert.Empty(t, srv.Requests())

	var first atlas.Area
	for area, err := range listing {
		require.NoError(t, err)
		first = area
		break
	}
	assert.Equal(t, []string{"500"}, loggedParameter(srv, "limit"))

	areas := allRows(t, listing)
	assert.Len(t, areas, 650)
	assert.Equal(t, first, areas[0])
	assert.Equal(t, []string{"500", "500", "500"}, loggedParameter(srv, "limit"))
}

func TestListingTakesTheCallersPageSize(t *testing.T) {
	c, srv := clientAndMock(t)
	var more []bool
	opts := atlas.ListOptions{
		PageSize: 300, OnPage: func(r *atlas.Response) { more = append(more, r.NextCursor != "") },
	}
	assert.Len(t, allRows(t, c.Areas(t.Context(), atlas.AreaQuery{Geography: "constituency", ListOptions: opts})), 650)
	assert.Equal(t, []bool{true, true, false}, more)

	assert.Len(t, allRows(t, c.Pages(t.Context(), "/areas?geography=constituency&limit=400", nil, atlas.ListOptions{})),
		2)
	assert.Equal(t, []string{"300", "300", "300", "400", "400"}, loggedParameter(srv, "limit"))
}

func TestListingStepsDownToTheTiersPageSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := newMock(t, mockserver.WithProfile(mockserver.Tiered))
		key, err := srv.IssueKey(mockserver.Partner)
		require.NoError(t, err)
		c := clientOf(t, srv, atlas.WithAPIKey(key))

		assert.Len(t, allRows(t, c.Areas(t.Context(), atlas.AreaQuery{Geography: "constituency"})), 650)
		assert.Equal(t, []string{"500", "200", "200", "200", "200"}, loggedParameter(srv, "limit"))

		srv.ResetLog()
		assert.NotEmpty(t,
			allRows(t, c.Intersects(t.Context(), atlas.BoxQuery{
				Box: atlas.Box{-1, 52, 0, 53}, Geography: "localAuthority",
			})))
		assert.Equal(t, []string{"200"}, loggedParameter(srv, "limit"), "it is remembered for other routes")
	})
}

func TestListingGivesUpOnABoundThatItCannotMeet(t *testing.T) {
	for maximum, want := range map[string]int{"0": 1, "500": 1, `"ten"`: 1, "10": 2} {
		sent := 0
		c := stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
			sent++
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"code":"limit_exceeded","maximum":%s}`, maximum)
		})
		_, err := collect(c.Areas(t.Context(), atlas.AreaQuery{}))
		assert.ErrorIs(t, err, atlas.ErrBoundExceeded)
		assert.Equal(t, want, sent, maximum)
	}
}

func TestListingReachesAnyRoute(t *testing.T) {
	c, srv := clientAndMock(t)
	type row struct{ Rank int }
	pages := c.Pages(t.Context(), "/data/turnout/rankings", nil, atlas.ListOptions{})
	assert.Len(t, allRows(t, atlas.Items[row](pages, "records")), 650)
	_, err := collect(atlas.Items[row](pages, "rows"))
	assert.EqualError(t, err, `GET http://mock.invalid/v1/data/turnout/rankings: the answer has no "rows"`)

	srv.ResetLog()
	assert.Len(t,
		allRows(t, atlas.Items[atlas.Boundary](c.Pages(t.Context(), "/boundaries", nil, atlas.ListOptions{}), "")), 4)
	assert.Equal(t, 1, srv.Spent(), "a route with no pages")

	var lines []int
	ndjson := c.Pages(t.Context(), "/data/turnout", url.Values{"format": {"ndjson"}}, atlas.ListOptions{})
	for _, page := range allRows(t, ndjson) {
		lines = append(lines, strings.Count(string(page.Body), "\n"))
	}
	assert.Equal(t, []int{500, 150}, lines, "a route with Link headers")
}

func TestListingFollowsOnlyTheCursor(t *testing.T) {
	type page struct{ rows, next string }
	for name, test := range map[string]struct {
		pages map[string]page
		want  []int
		err   string
	}{
		"an empty page": {
			pages: map[string]page{"": {rows: "[]", next: "c1"}, "c1": {rows: "[1]", next: ""}}, want: []int{1},
		},
		"an odd cursor": {pages: map[string]page{
			"": {rows: "[1]", next: "a+b&c="}, "a+b&c=": {rows: "[2]", next: ""},
		}, want: []int{1, 2}},
		"a circle": {pages: map[string]page{
			"": {rows: "[1]", next: "A"}, "A": {rows: "[2]", next: "B"}, "B": {rows: "[3]", next: "A"},
		}, want: []int{1, 2, 3}, err: "circle"},
		"the wrong shape": {pages: map[string]page{
			"": {rows: "[1]", next: "A"}, "A": {rows: "{}", next: ""},
		}, want: []int{1}, err: "decoding"},
	} {
		sent := 0
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			sent++
			require.LessOrEqual(t, sent, len(test.pages), name)
			p := test.pages[r.URL.Query().Get("cursor")]
			writePage(w, p.rows, p.next)
		})
		rows, err := collect(atlas.Items[int](c.Pages(t.Context(), "/x", nil, atlas.ListOptions{}), ""))
		assert.Equal(t, test.want, rows, name)
		if test.err == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, test.err, name)
		}
	}
}

func TestListingRefusesABadNextLink(t *testing.T) {
	for link, want := range map[string]string{
		"http://other.invalid/v1/x": "not the base URL's origin",
		"//other.invalid/v1/x":      "not the base URL's origin",
		"https://odd.invalid/v1/x":  "not the base URL's origin",
		"ftp://other.invalid/v1/x":  "not the base URL's origin",
		"/%zz":                      "not a valid URL",
		"?cursor=same":              "circle",
	} {
		sent := 0
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			sent++
			require.Less(t, sent, 3)
			assert.Equal(t, "odd.invalid/v1/x", r.URL.Host+r.URL.Path)
			w.Header().Set("Link", "<"+link+`>; rel="next"`)
		})
		_, err := collect(c.Pages(t.Context(), "/x", nil, atlas.ListOptions{}))
		assert.ErrorContains(t, err, want, link)
	}
}

func TestListingEndsWhenTheReleaseChanges(t *testing.T) {
	c, srv := clientAndMock(t)
	q := atlas.AreaQuery{Geography: "constituency"}
	q.OnPage = func(*atlas.Response) { srv.Publish() }
	areas, err := collect(c.Areas(t.Context(), q))
	require.ErrorIs(t, err, atlas.ErrReleaseChanged)
	assert.Len(t, areas, 500)

	q.OnPage = nil
	assert.Len(t, allRows(t, c.Areas(t.Context(), q)), 650, "the cached first page does not spoil a new start")

	_, err = collect(c.Pages(t.Context(), "/areas?cursor=mangled", nil, atlas.ListOptions{}))
	require.ErrorContains(t, err, "invalid_cursor")
	assert.NotErrorIs(t, err, atlas.ErrReleaseChanged)
}

func TestListingNeverMixesReleases(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) { // its cursors outlive their release
		cursor := r.URL.Query().Get("cursor")
		w.Header().Set("Atlas-Release", "release"+cursor)
		writePage(w, "[1]", map[string]string{"": "2"}[cursor])
	})
	rows, err := collect(atlas.Items[int](c.Pages(t.Context(), "/x", nil, atlas.ListOptions{}), ""))
	assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
	assert.Equal(t, []int{1}, rows)
}
