package mockserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

const smallExport = "exports/turnout-constituency-2024"

func TestFaultsByRouteAndCount(t *testing.T) {
	m := open(t)
	m.Inject(mockserver.Fault{Route: "/datasets/*", Skip: 1, Count: 2, Status: 503,
		RetryAfter: 1500 * time.Millisecond})
	m.Inject(mockserver.Fault{Route: "/v1/boundaries", Method: http.MethodHead, Status: 500})
	m.Inject(mockserver.Fault{Route: "/measures", Status: 429})

	var got []string
	for _, target := range []string{"datasets/x", "boundaries", "datasets/x/y", "datasets/x", "datasets/x",
		"measures/turnout", "measures"} {
		a := m.get(target)
		got = append(got, a.outcome()+" "+a.Header.Get("Retry-After"))
	}
	assert.Equal(t, []string{"404 ", "200 ", "503 2", "503 2", "404 ", "200 ", "429 "}, got)
	assert.Equal(t, 4, m.Spent())

	m.ClearFaults()
	m.ok("measures?q=turnout")
	assert.Panics(t, func() { m.Inject(mockserver.Fault{}) })
}

func TestAFaultThatCouldNeverApplyIsRefused(t *testing.T) {
	m := open(t, mockserver.WithControl())
	for _, c := range []struct{ route, method, want string }{
		{route: "/places?q=x", want: "a path alone"},
		{route: "/datasets/", want: "did you mean /datasets?"},
		{route: "/v1/Datasets", want: "did you mean /datasets?"},
		{route: "/no/such/*", want: "/v1/docs lists the routes"},
		{route: "/datasets/{id}/more", want: "no route has the path"},
		{route: "/datasets/a/*", want: "no route has the path"},
		{route: "/healthz", want: "no route has the path"},
		{route: "http://127.0.0.1/v1/datasets", want: "does not begin with /"},
		{route: "/" + strings.Repeat("*", 2000), want: "at most 1024 bytes"},
		{route: "/postcodes:batch", method: "GET", want: `takes the method "GET"`},
		{method: "GTE", want: `takes the method "GTE"`},
		{method: "head", want: "no body to damage"},
	} {
		f := mockserver.Fault{Route: c.route, Method: c.method, Body: mockserver.Cut}
		_, err := mockserver.New(mockserver.WithFaults(f))
		assert.ErrorContains(t, err, c.want)
		assert.Panics(t, func() { m.Inject(f) })
		_, err = mockserver.ParseFault(fmt.Sprintf("route=%s,method=%s,body=cut", c.route, c.method))
		assert.ErrorContains(t, err, c.want)
		a := m.post("/_mock/faults", fmt.Sprintf(`{"route":%q,"method":%q,"body":"cut"}`, c.route, c.method))
		assert.Contains(t, a.text("detail"), c.want)
	}
	assert.Empty(t, m.control("GET", "state", "").list("faults"))
}

func TestFaultPatterns(t *testing.T) {
	for _, c := range []struct{ route, hit, missed string }{
		{route: "/data/{measure-id}", hit: "data/turnout", missed: "data/turnout/series"},
		{route: "/data/{id}/value", hit: "data/turnout/value?place=a", missed: "data/turnout"},
		{route: "/data/*", hit: "data/turnout/series", missed: "datasets"},
		{route: "*.mvt", hit: "map-resources/ward/latest/tiles/0/0/0.mvt", missed: "datasets/amvt"},
		{route: "*/v1/themes", hit: "themes", missed: "modules"},
		{route: "/postcodes/M1%201AE", hit: "postcodes/M1%201AE", missed: "postcodes/M11AE"},
		{route: "/postcodes/M1 1AE", hit: "postcodes/M1%201AE", missed: "postcodes/M11AE"},
		{route: "/", hit: "/v1", missed: "themes"},
		{route: "/v1", hit: "/v1/", missed: "themes"},
	} {
		m := open(t, mockserver.WithFaults(mockserver.Fault{Route: c.route, Status: 418}))
		assert.Equal(t, 418, m.get(c.hit).StatusCode, c.route)
		assert.NotEqual(t, 418, m.get(c.missed).StatusCode, c.route)
	}
}

func TestABodyFaultWaitsForABodyToDamage(t *testing.T) {
	m := open(t, mockserver.WithControl())
	m.Inject(mockserver.Fault{Body: mockserver.Cut, After: 1000, Count: 1})
	m.get("nowhere")
	m.get(smallExport, "If-None-Match", "*")
	m.do("HEAD", smallExport, "")
	m.ok("atlas-release") // which is shorter than After
	assert.Equal(t, "0", m.control("GET", "state", "").text("faults.0.applied"))

	resp, err := m.client.Do(m.request(http.MethodGet, smallExport, ""))
	require.NoError(t, err)
	defer resp.Body.Close()
	_, err = io.ReadAll(resp.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	m.ok(smallExport)

	log := m.control("GET", "requests", "")
	assert.Equal(t, []any{nil, nil, nil, nil, "after=1000,body=cut", nil}, log.list("requests.*.fault"))
	assert.Equal(t, "[failed served served served failed served]", log.text("requests.*.outcome"))
}

func TestFaultsByChance(t *testing.T) {
	failures := func(seed uint64) (failed []int) {
		m := open(t, mockserver.WithSeed(seed), mockserver.WithFaults(mockserver.Fault{Chance: 0.25, Status: 502}))
		for i := range 100 {
			if m.get("boundaries").StatusCode == http.StatusBadGateway {
				failed = append(failed, i)
			}
		}
		return failed
	}
	first := failures(1)
	assert.InDelta(t, 25, len(first), 12)
	assert.Equal(t, first, failures(1))
	assert.NotEqual(t, first, failures(2))
}

func TestBrokenConnections(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m mock) {
		good := m.ok(smallExport).body
		read := func(f mockserver.Fault, header ...string) ([]byte, error) {
			f.Count = 1
			m.Inject(f)
			resp, err := m.client.Do(m.request(http.MethodGet, smallExport, "", header...))
			if err != nil {
				return nil, err
			}
			defer resp.Body.Close()
			return io.ReadAll(resp.Body)
		}

		m.ResetLog()
		_, err := read(mockserver.Fault{Reset: true})
		require.Error(t, err)
		require.Len(t, m.Requests(), 1)
		assert.Zero(t, m.Requests()[0].Status+m.Spent())

		body, err := read(mockserver.Fault{Body: mockserver.Cut, After: 100}, "Accept-Encoding", "identity")
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.Equal(t, good[:100], body)
		_, err = read(mockserver.Fault{Body: mockserver.Cut})
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)

		body, err = read(mockserver.Fault{Body: mockserver.Corrupt})
		require.NoError(t, err)
		require.Len(t, body, len(good))
		assert.True(t, json.Valid(body))
		changed := 0
		for i := range good {
			if body[i] != good[i] {
				changed++
			}
		}
		assert.Equal(t, 1, changed)
		assert.Equal(t, good, m.ok(smallExport).body, "the shared copy is unharmed")
	})
}

func TestDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithSlots(1, 0, 0))
		timed := func(faults ...mockserver.Fault) (time.Duration, error) {
			synctest.Wait() // so that a slot still held would show as a 503
			m.ClearFaults()
			for _, f := range faults {
				m.Inject(f)
			}
			start := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			resp, err := m.client.Do(m.request(http.MethodGet, smallExport, "").WithContext(ctx))
			if err == nil {
				require.Equal(t, http.StatusOK, resp.StatusCode)
				_, err = io.Copy(io.Discard, resp.Body)
			}
			return time.Since(start), err
		}

		for _, endless := range []mockserver.Fault{{Latency: time.Hour}, {Body: mockserver.Stall}} {
			took, err := timed(endless)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Minute, took)
		}
		took, err := timed(mockserver.Fault{Latency: time.Second},
			mockserver.Fault{Body: mockserver.Stall, StallFor: 5 * time.Second})
		require.NoError(t, err)
		assert.Equal(t, 6*time.Second, took)
	})
}

func TestSocketlessBodiesStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithSlots(1, 0, 0))
		hold := func(target string) io.Closer {
			resp, err := m.client.Do(m.request(http.MethodGet, target, "", "Accept-Encoding", "identity"))
			require.NoError(t, err)
			synctest.Wait()
			return resp.Body
		}
		hold("boundaries")
		m.ok("boundaries") // a small body fits in the buffers, as on a socket

		large := hold("exports/population-ward-2023")
		assert.Equal(t, "503", m.get("boundaries").outcome(), "the handler is still writing")
		large.Close()
		synctest.Wait()
		m.ok("boundaries")
	})
}

func TestRequestLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithRequestLog(2))
		m.get("boundaries")
		m.get("nowhere")
		m.get("postcodes/N11AA?view=compact", "If-None-Match", "*", "Accept-Encoding", "identity", "Cookie", "a=b",
			"X-Request-Id", "mine")
		require.Len(t, m.Requests(), 2)
		assert.Equal(t, mockserver.Request{
			Time: time.Now(), ID: "mine", Method: "GET", Path: "/v1/postcodes/N11AA",
			Query: map[string][]string{"view": {"compact"}}, Target: "/v1/postcodes/N11AA?view=compact",
			Header: http.Header{"If-None-Match": {"*"}, "Accept-Encoding": {"identity"}, "Cookie": {"REDACTED"},
				"X-Request-Id": {"mine"}},
			Caller: "127.0.0.1", Status: 304, Tokens: 3,
		}, m.Requests()[1])
		assert.Equal(t, 5, m.Spent())
	})
}
