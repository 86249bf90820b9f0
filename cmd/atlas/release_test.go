package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mockserver"
)

// publishEdition gives a mock data in which every figure, and some names and placements, depend on n.
func publishEdition(t *testing.T, mock *mockserver.Server, n int) {
	t.Helper()
	records := make([]mockserver.Record, 1100) // three pages
	for i := range records {
		records[i] = mockserver.Record{AreaCode: fmt.Sprintf("E05%06d", i+1), Value: float64(10*i + n)}
	}
	source := mockserver.Source{Geography: "ward", Periods: []mockserver.Period{{Period: "2024", Records: records}}}
	assert.NoError(t, mock.AddMeasure(mockserver.Measure{ID: "trees", Sources: []mockserver.Source{source}}))
	f, err := mockserver.ParseFixtures(fmt.Appendf(nil, `{"version": 1,
		"areas": [{"geography": "ward", "code": "E05000%03[1]d", "name": "Abbey %[1]d"}],
		"postcodes": [
			{"postcode": "M1 1AA", "areas": {"ward": "E05000%03[1]d"}},
			{"postcode": "M1 1ZZ", "areas": {"ward": "E05000%03[1]d"}}]}`, n))
	assert.NoError(t, cmp.Or(err, mock.LoadFixtures(f)))
}

// A publishingServer publishes a second edition once it has answered some requests.
type publishingServer struct {
	*mockserver.Server
	publish func()

	mu             sync.Mutex // one request at a time, so that the count is exact
	seen, switchAt int
}

func (s *publishingServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == s.switchAt {
		s.publish()
	}
	s.seen++
	s.Server.ServeHTTP(w, r)
}

// releaseID differs in every run, as the mock never uses one twice.
var releaseID = regexp.MustCompile(`sha256:\w+`)

// With a release published after any request, a command's output is wholly of one release, or it is an error.
func TestOutputIsOfOneRelease(t *testing.T) {
	source := t.TempDir()
	require.NoError(t, os.Mkdir(source+"/lookups", 0o777))
	t.Chdir(t.TempDir())
	postcodes := "postcode\nM1 1AA\n"
	for i := range 1 + postcodesAtOnce { // so that the last is in another call
		postcodes += fmt.Sprintf("B%d %dA%c\n", i/100+1, i%10, "ABDEFGHJLN"[i/10%10])
	}
	require.NoError(t, os.WriteFile("many.csv", []byte(postcodes+"M1 1ZZ\n"), 0o666))
	require.NoError(t, os.WriteFile("few.csv", []byte("postcode\nM1 1AA\n"), 0o666))
	require.NoError(t, os.WriteFile("wards.csv", []byte("ward\nAbbey 1\nAbbey 2\n"), 0o666))

	mock, err := mockserver.New(mockserver.WithDataDir(source), mockserver.WithBucket(0, 0))
	require.NoError(t, err)
	srv := &publishingServer{Server: mock, publish: func() { publishEdition(t, mock, 2) }}
	listener := httptest.NewServer(srv)
	defer listener.Close()
	atlas := func(line string, switchAt int) (code int, output, messages string) {
		require.NoError(t, mock.Reset())
		publishEdition(t, mock, 1)
		srv.mu.Lock()
		srv.seen, srv.switchAt = 0, switchAt
		srv.mu.Unlock()
		require.NoError(t, os.RemoveAll("trees-ward-2021.json"))
		var stdout, stderr strings.Builder
		args := append(strings.Fields(line), "--no-cache", "--base-url", listener.URL+"/v1")
		code = run(t.Context(), args, console.New(nil, &stdout, &stderr))
		file, _ := os.ReadFile("trees-ward-2021.json")
		return code, releaseID.ReplaceAllString(stdout.String()+string(file), ""), stderr.String()
	}

	// Only output that has already left makes a command fail, rather than start again.
	for line, streams := range map[string]bool{
		"postcodes many.csv -g ward":            false,
		"postcodes few.csv -g ward --add trees": false,
		"match wards.csv -g ward --add trees":   false,
		"table trees":                           false,
		"data trees --via pages":                false,
		"download trees-ward-2021":              false,
		"get /data/trees geography=ward format=csv --all -o trees-ward-2021.json": false,
		"get /data/trees geography=ward format=csv --all":                         true,
	} {
		_, newer, _ := atlas(line, 0)
		code, older, messages := atlas(line, -1)
		require.Zero(t, code, "%s\n%s", line, messages)
		require.NotEqual(t, older, newer, line)
		for switchAt, requests := 1, srv.seen; switchAt < requests; switchAt++ {
			code, output, messages := atlas(line, switchAt)
			about := fmt.Sprintf("%s, with a release after request %d\n%s", line, switchAt, messages)
			if streams && code != exitOK {
				assert.Equal(t, exitTryLater, code, about)
				assert.True(t, strings.HasPrefix(older, output), about)
			} else {
				assert.Zero(t, code, about)
				assert.True(t, output == older || output == newer, about)
			}
		}
	}
}
