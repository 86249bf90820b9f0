//go:build !race

package contract

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// A plant makes the mock differ from the service in one way.
type plant struct {
	target string // an expression that the path and query must match
	want   string // a part of the table

	request   func(*http.Request)
	header    func(http.Header)
	from, to  string // an expression to replace in the body, and its replacement
	extraCost int
}

// planted is a transport to a mock that has some plants.
type planted struct {
	mock   http.RoundTripper
	plants []plant
}

func (p planted) RoundTrip(req *http.Request) (*http.Response, error) {
	var found plant
	for _, candidate := range p.plants {
		if regexp.MustCompile(candidate.target).MatchString(req.URL.RequestURI()) {
			found = candidate
		}
	}
	req = req.Clone(req.Context())
	req.Header.Set("Accept-Encoding", "identity")
	if found.request != nil {
		found.request(req)
	}
	for range found.extraCost {
		for range workers { // one for each, so that the request goes to the worker whose turn it was
			extra, _ := http.NewRequest(http.MethodHead, "http://mock.invalid/v1/", nil)
			if resp, err := p.mock.RoundTrip(extra); err == nil {
				resp.Body.Close()
			}
		}
	}
	resp, err := p.mock.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if found.header != nil {
		found.header(resp.Header)
	}
	if found.from != "" {
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil {
			return nil, err
		}
		body = regexp.MustCompile(found.from).ReplaceAll(body, []byte(found.to))
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return resp, nil
}

func checkPlanted(t *testing.T, plants []plant, opts ...mockserver.Option) (got *report) {
	if *baseURL != "" {
		t.Skip("it tests the test, and needs no server")
	}
	srv := newMock(t, opts...)
	synctest.Test(t, func(t *testing.T) { got = check(t, srv.URL, planted{mock: srv.Transport(), plants: plants}) })
	for _, p := range plants {
		assert.Contains(t, got.String(), p.want)
	}
	return got
}

func TestPlantedDifferencesAreEachOneRow(t *testing.T) {
	set := func(name, value string) func(http.Header) { return func(h http.Header) { h.Set(name, value) } }
	plants := []plant{{
		target: `/themes`, extraCost: 2,
		want: "`GET /themes` | `cost, if nothing else uses this address's bucket: 1` | `3`",
	}, {
		target: `/modules`, header: set("RateLimit", "limit=600, remaining=599"),
		want: "`limit=N, remaining=N`",
	}, {
		target: `/datasets/`, header: set("RateLimit", `"default";r=599;t=60`),
		want: "the seconds until the bucket is full",
	}, {
		target: `/crosswalks$`, header: set("ETag", ""),
		want: "`GET /crosswalks` | `the header ETag` | nothing",
	}, {
		target: `/boundaries$`, request: func(req *http.Request) { req.Header.Del("If-None-Match") },
		want: "with its ETag` | `status: 304` | `200`",
	}, {
		target: `/areas\?limit=3`, request: func(req *http.Request) { req.URL.RawQuery = "limit=3" },
		want: "two pages to have the rows of one",
	}, {
		target: `cursor=none`, from: `invalid_cursor`, to: `bad_cursor`,
		want: "`code: invalid_cursor` | `bad_cursor`",
	}, {
		target: `/exports/`, from: `"schemaVersion":1`, to: `"schemaVersion":2`,
		want: "`Download",
	}, {
		target: `/datasets$`, from: `"publisher":`, to: `"publishedBy":`,
		want: "`Datasets` | `a value in Dataset.Publisher` | nothing",
	}, {
		target: `/rankings`, from: `"rank":`, to: `"position":`,
		want: "`Rankings` | `a value in Ranking.Rank` | nothing",
	}, {
		target: `/compare\?`, from: `"value":`, to: `"value":1`,
		want: "`Compare` | `population of E08",
	}, {
		target: `/similar`, request: func(req *http.Request) { req.URL.RawQuery += "&measure=1" },
		want: "`SimilarAreas` | `success` |",
	}}
	got := checkPlanted(t, plants)
	assert.Len(t, got.differences, len(plants), got.String())
}

func TestAServerThatChargesMoreGetsNoMoreTokens(t *testing.T) {
	got := checkPlanted(t, []plant{{extraCost: 20, want: "Not checked: "}})
	assert.LessOrEqual(t, got.tokens, maxTokens)
	assert.Greater(t, got.tokens, maxTokens-50)
}

func TestAServerThatDoesNotAnswerIsOneRow(t *testing.T) {
	got := checkPlanted(t, nil, mockserver.WithFaults(mockserver.Fault{Status: http.StatusBadGateway}))
	require.Len(t, got.differences, 1)
	assert.Contains(t, got.String(), "`status: 200` | `502`")
	assert.Equal(t, 1, got.requests)
}

func TestAServersTextStaysInItsCell(t *testing.T) {
	assert.Equal(t, "`a\\|b   [0m`", cell("a|b`\n\x1b[0m"))
	assert.Len(t, []rune(cell(strings.Repeat("é", 1000))), 243)
}
