package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestClientGetReachesAnyRoute(t *testing.T) {
	srv := mockserver.Start(t)
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL))
	require.NoError(t, err)
	defer c.Transport().CloseIdleConnections()

	for path, query := range map[string]url.Values{
		"/measures":                    {"q": {"jobs"}},
		"measures?q=jobs":              nil,
		"/measures?q=total jobs":       nil,
		"/v1/measures?q=turnout":       {"q": {"jobs"}},
		srv.URL + "/measures?q=jobs#x": nil,
	} {
		var measures []struct{ ID string }
		_, err := c.Get(t.Context(), path, query, &measures)
		require.NoError(t, err, path)
		assert.Equal(t, []struct{ ID string }{{"total-jobs"}}, measures, path)
	}
}

func TestClientPostIsRetriedLikeARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, srv := clientAndMock(t)
		srv.Inject(mockserver.Fault{Status: http.StatusBadGateway, Count: 1})
		var data struct{ Summary struct{ Placed int } }
		_, err := c.Post(t.Context(), "/postcodes:batch", nil, map[string][]string{"postcodes": {"LS1 1AA", "M1 1AE"}},
			&data)
		require.NoError(t, err)
		assert.Equal(t, 2, data.Summary.Placed)

		_, err = c.Post(t.Context(), "/postcodes:batch", nil, func() {}, nil)
		assert.ErrorContains(t, err, "unsupported type")
		assert.Len(t, srv.Requests(), 2)
	})
}

func TestClientEscapesPathSegments(t *testing.T) {
	var paths []string
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		paths = append(paths, r.URL.RequestURI())
		writePage(w, "{}", "")
	})
	require.NoError(t, errorOf(c.Area(t.Context(), atlas.AreaID{Geography: "../{x}", Code: "a/b?c#d é%"})))
	for _, id := range []string{"", ".", ".."} {
		assert.ErrorContains(t, errorOf(c.Measure(t.Context(), id)), "not a valid measure")
	}
	assert.Equal(t, []string{"/v1/areas/..%2F%7Bx%7D/latest/a%2Fb%3Fc%23d%20%C3%A9%25"}, paths)
}

func TestClientRefusesLinksElsewhere(t *testing.T) {
	c, srv := clientAndMock(t)
	for _, link := range []string{
		"http://other.invalid/v1/x?sig=secret", "https://mock.invalid/v1/x",
		"http://mock.invalid:81/v1/x", "/%zz?sig=secret",
	} {
		_, err := c.Get(t.Context(), link, nil, nil)
		require.Error(t, err, link)
		assert.NotContains(t, err.Error(), "secret")
	}
	assert.Empty(t, srv.Requests())
}

func TestClientTypesAProblem(t *testing.T) {
	c, srv := clientAndMock(t)
	_, err := c.Get(t.Context(), "/areas", url.Values{"geogaphy": {"ward"}}, nil)
	var problem *atlas.Error
	require.ErrorAs(t, err, &problem)
	assert.Equal(t, http.StatusBadRequest, problem.Status)
	assert.Equal(t, "unknown_query_parameter", problem.Code)
	assert.Equal(t, srv.Release(), problem.Release)
	assert.NotEmpty(t, problem.RequestID)
	assert.Contains(t, string(problem.Problem), `"parameter":"geogaphy"`)
	assert.NotErrorIs(t, err, atlas.ErrNotFound)

	assert.ErrorIs(t, errorOf(c.Measure(t.Context(), "nothing")), atlas.ErrNotFound)
}

func TestClientMeetsAProxysPage(t *testing.T) {
	answering := func(status int) error {
		return errorOf(stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>Sorry</html>")
		}, atlas.WithRetries(0)).Release(t.Context()))
	}
	var problem *atlas.Error
	require.ErrorAs(t, answering(http.StatusBadGateway), &problem)
	assert.Equal(t, http.StatusBadGateway, problem.Status)
	assert.EqualError(t, answering(http.StatusOK),
		`GET http://odd.invalid/v1/atlas-release: the answer is not valid JSON (Content-Type "text/html")`)
}

func TestClientKeepsAnAnswerThatItCannotDecode(t *testing.T) {
	measures, resp, err := clientReturning(t, `[{"id":"a"},{"id":7}]`).Measures(t.Context())
	require.ErrorContains(t, err, "/v1/measures: decoding the answer")
	assert.Nil(t, measures)
	assert.JSONEq(t, `[{"id":"a"},{"id":7}]`, string(resp.Data))
}

func TestClientLimitsAnAnswerAfterDecompression(t *testing.T) {
	const limit = 10_000
	for size, want := range map[int]error{limit: nil, limit + 1: atlas.ErrTooLarge, 50 * limit: atlas.ErrTooLarge} {
		c := stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			fmt.Fprintf(packed, "%q", strings.Repeat("a", size-2))
			packed.Close()
		}, atlas.WithMaxJSONSize(limit))
		_, err := c.Get(t.Context(), "/big", nil, new(string))
		assert.ErrorIs(t, err, want, size)
	}

	c, _ := clientAndMock(t, atlas.WithMaxJSONSize(limit)) // here the base transport decompresses
	assert.ErrorIs(t, errorOf(c.Measures(t.Context())), atlas.ErrTooLarge)
}

func TestClientStopsReadingAnEndlessAnswer(t *testing.T) {
	body, w := io.Pipe()
	stopped := make(chan error)
	go func() {
		var err error
		for chunk := bytes.Repeat([]byte(" "), 1<<10); err == nil; {
			_, err = w.Write(chunk)
		}
		stopped <- err
	}()
	c, _ := clientAndMock(t, atlas.WithMaxJSONSize(10_000),
		atlas.WithBaseTransport(roundTripFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: body, ContentLength: -1}, nil
		})))
	assert.ErrorIs(t, errorOf(c.Release(t.Context())), atlas.ErrTooLarge)
	assert.ErrorIs(t, <-stopped, io.ErrClosedPipe)
}

func TestClientTypesTheRefusalsOfATier(t *testing.T) {
	const stranger = "a-key-that-was-never-issued"
	sign := func(srv *mockserver.Server, life time.Duration) string {
		link, err := srv.SignURL("/lookups/named-location-members", life)
		require.NoError(t, err)
		return link
	}
	kinds := []error{
		atlas.ErrUnauthorized,
		atlas.ErrForbidden,
		atlas.ErrLinkExpired,
		atlas.ErrBoundExceeded,
		atlas.ErrRateLimited,
	}
	for name, test := range map[string]struct {
		key     string
		life    time.Duration
		call    func(ctx context.Context, c *atlas.Client, link string) error
		want    error
		maximum float64
	}{
		"unknown key": {key: stranger, want: atlas.ErrUnauthorized,
			call: func(ctx context.Context, c *atlas.Client, _ string) error {
				return errorOf(c.Release(ctx))
			}},
		"expired link": {life: -time.Minute, want: atlas.ErrLinkExpired,
			call: func(ctx context.Context, c *atlas.Client, link string) error {
				_, err := c.DownloadLink(ctx, link, io.Discard, atlas.DownloadOptions{})
				return err
			}},
		"link to another file": {want: atlas.ErrForbidden,
			call: func(ctx context.Context, c *atlas.Client, link string) error {
				_, err := c.DownloadLink(ctx, strings.Replace(link, "members", "others", 1), io.Discard,
					atlas.DownloadOptions{})
				return err
			}},
		"the caller's page size": {want: atlas.ErrBoundExceeded, maximum: 50,
			call: func(ctx context.Context, c *atlas.Client, _ string) error {
				_, err := collect(c.Areas(ctx, atlas.AreaQuery{ListOptions: atlas.ListOptions{PageSize: 51}}))
				return err
			}},
		"large box": {want: atlas.ErrBoundExceeded, maximum: 25,
			call: func(ctx context.Context, c *atlas.Client, _ string) error {
				_, err := collect(c.Intersects(ctx, atlas.BoxQuery{
					Box: atlas.Box{-8, 50, 2, 60}, Geography: "ward", ListOptions: atlas.ListOptions{PageSize: 10},
				}))
				return err
			}},
	} {
		t.Run(name, func(t *testing.T) {
			log, logging := fakeLog()
			srv := newMock(t, mockserver.WithProfile(mockserver.Tiered))
			c := clientOf(t, srv, atlas.WithAPIKey(test.key), logging)
			link := sign(srv, test.life)
			err := test.call(t.Context(), c, link)

			for _, kind := range kinds {
				assert.Equal(t, errors.Is(test.want, kind), errors.Is(err, kind), "is %v: %v", kind, err)
			}
			var problem *atlas.Error
			require.ErrorAs(t, err, &problem)
			assert.Equal(t, test.maximum, problem.Maximum)
			assert.Len(t, srv.Requests(), 1, "it is not retried")

			signed, _ := url.Parse(link)
			shown := fmt.Sprintf("%v %#v %s %s", err, *problem, problem.Problem, log.String())
			assert.NotContains(t, shown, stranger)
			assert.NotContains(t, shown, signed.Query().Get("sig"))
		})
	}
}

func TestClientHidesASecretThatTheServerEchoes(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"detail":"%s may not read %s"}`, r.Header.Get("X-Api-Key"), r.URL)
	}, atlas.WithAPIKey("secret-key"))
	_, err := c.Get(t.Context(), "/x?sig=secret-signature", nil, nil)
	require.ErrorContains(t, err, "may not read")
	assert.NotContains(t, err.Error(), "secret")
}

func TestClientResolvesLinksBelowItsBaseURL(t *testing.T) {
	for _, c := range []struct{ base, link, want string }{
		{"/v1", "/v1/exports/a", "/v1/exports/a"},
		{"/atlas/v1", "/v1/exports/a", "/atlas/v1/exports/a"},
		{"/atlas/v1", "/atlas/v1/exports/a", "/atlas/v1/exports/a"},
		{"/v1/atlas", "/v1/exports/a", "/v1/atlas/exports/a"},
		{"/data", "/v1/data/a", "/data/data/a"},
		{"", "/v1/exports/a", "/v1/exports/a"},
	} {
		s := fakeScript(fakeStatus(308, "Location: "+c.link+"?moved"), fakeStatus(200))
		_, err := fakeClient(t, s, atlas.WithBaseURL("http://api.invalid"+c.base)).Get(t.Context(), c.link, nil, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, s.log()[0].URL.RequestURI(), c)
		assert.Equal(t, c.want+"?moved", s.log()[1].URL.RequestURI(), c)
	}
}

func TestClientTypesBadAndAmbiguousInput(t *testing.T) {
	for _, c := range []struct {
		status             int
		problem            string
		invalid, ambiguous bool
	}{
		{400, `{"title":"Invalid Postcode"}`, true, false},
		{400, `{"code":"limit_exceeded"}`, true, false},
		{413, `<html>`, true, false},
		{400, `{"title":"Ambiguous Source"}`, true, true},
		{409, `{"title":"Ambiguous Children"}`, false, true},
		{409, `{"code":"ambiguous_dimension"}`, false, true},
		{409, `{"title":"Conflict"}`, false, false},
		{422, `{"code":"partial_coverage"}`, false, false},
	} {
		_, err := fakeClient(t, fakeScript(fakeReply{status: c.status, body: c.problem})).Get(t.Context(), "/x", nil,
			nil)
		assert.Equal(t, c.invalid, errors.Is(err, atlas.ErrInvalidInput), c)
		assert.Equal(t, c.ambiguous, errors.Is(err, atlas.ErrAmbiguous), c)
	}
	assert.ErrorIs(t, errorOf(fakeClient(t, fakeScript()).Measure(t.Context(), "..")), atlas.ErrInvalidInput)
}

func TestClientPostsARawBody(t *testing.T) {
	raw := atlas.RawBody{ContentType: "text/csv", Data: []byte("a,b")}
	for _, body := range []any{raw, &raw} {
		c := stubClient(t, func(_ http.ResponseWriter, r *http.Request) {
			sent, err := io.ReadAll(r.Body)
			assert.NoError(t, err)
			assert.Equal(t, raw, atlas.RawBody{ContentType: r.Header.Get("Content-Type"), Data: sent})
		})
		_, err := c.Post(t.Context(), "/x", nil, body, nil)
		require.NoError(t, err)
	}
}

func TestClientWaitsLongerForAFileBuiltOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fakeClient(t, fakeScript(fakeReply{delay: time.Minute}), atlas.WithRetries(0))
		_, err := c.Get(t.Context(), "/map-resources/lsoa/2021/features", nil, nil)
		require.NoError(t, err)
		assert.ErrorIs(t, errorOf(c.Release(t.Context())), atlas.ErrUnreachable)
	})
}

func TestBadInputIsRefusedUnsent(t *testing.T) {
	c, srv := clientAndMock(t)
	ctx, offGlobe := t.Context(), atlas.Point{Lng: 200}
	_, boxErr := collect(c.Intersects(ctx, atlas.BoxQuery{Box: atlas.Box{1, 50, 0, 51}}))
	_, zoomErr := c.MapView(ctx, atlas.MapQuery{Zoom: -1})
	_, longErr := c.ValidateAreas(ctx, atlas.ValidateQuery{Rows: []atlas.AreaRow{{Area: strings.Repeat("x", 1<<20)}}})
	_, countErr := c.ConvertCounts(ctx,
		atlas.CountQuery{Crosswalk: "x", Rows: []atlas.AreaRow{{Area: "E05000932", Value: math.NaN()}}})
	_, fileErr := c.DownloadSeries(ctx, atlas.SeriesFileQuery{}, io.Discard, atlas.DownloadOptions{})
	for i, err := range []error{
		boxErr, zoomErr, longErr, countErr, fileErr,
		errorOf(c.FindContaining(ctx, atlas.ContainsQuery{Position: atlas.Position{Point: offGlobe}})),
		errorOf(c.Near(ctx, atlas.NearQuery{Position: atlas.Position{Easting: math.Inf(1)}})),
		errorOf(c.ConvertCoordinate(ctx, atlas.CoordinateQuery{Position: atlas.Position{Accuracy: math.NaN()}})),
		errorOf(c.Postcode(ctx, " ", atlas.Scope{})),
		errorOf(c.Area(ctx, atlas.AreaID{Geography: "ward"})),
		errorOf(c.Translate(ctx, atlas.TranslateQuery{Area: atlas.AreaID{BoundaryRelease: "latest"}})),
		allRows(t, c.Locate(ctx, []atlas.Point{offGlobe}, atlas.Scope{}))[0].Err,
		allRows(t, c.Postcodes(ctx, []string{"?"}, atlas.Scope{}))[0].Err,
	} {
		assert.ErrorIs(t, err, atlas.ErrInvalidInput, i)
	}
	assert.Empty(t, srv.Requests())

	assert.ErrorIs(t, errorOf(c.Postcode(ctx, "LS1", atlas.Scope{})), atlas.ErrInvalidInput)
	assert.ErrorIs(t, allRows(t, c.Postcodes(ctx, []string{"LS1"}, atlas.Scope{}))[0].Err, atlas.ErrInvalidInput)
}
