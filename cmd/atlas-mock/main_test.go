package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/redistest"
	"github.com/atlasgo/atlas-go/mockserver"
)

// A server is the command, running on a free loopback port.
type server struct {
	t    *testing.T
	url  string
	stop func() (log string)
}

func start(t *testing.T, args ...string) server {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	output, stdout := io.Pipe()
	var stderr strings.Builder
	exit := make(chan int, 1)
	go func() {
		exit <- run(ctx, append([]string{"--addr", "127.0.0.1:0"}, args...), stdout, &stderr)
		stdout.Close()
	}()
	stop := sync.OnceValue(func() string {
		cancel()
		code := <-exit
		assert.Zero(t, code, stderr.String())
		return stderr.String()
	})
	t.Cleanup(func() { stop() })

	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return server{t, strings.TrimSpace(line), stop}
}

func (s server) get(path string, header ...string) *http.Response {
	s.t.Helper()
	req, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	require.NoError(s.t, err)
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	require.NoError(s.t, err)
	resp.Body.Close()
	return resp
}

// once runs a command that ends by itself. If it were to serve, it would stop at once.
func once(args ...string) (code int, stdout, stderr string) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	var out, log strings.Builder
	return run(ctx, args, &out, &log), out.String(), log.String()
}

func TestServesAndShutsDown(t *testing.T) {
	s := start(t, "--capacity", "1", "--refill", "0.001", "--fault",
		"route=/measures,status=503,retry-after=7s,count=1")
	assert.Equal(t, "7", s.get("/measures").Header.Get("Retry-After"))
	assert.Equal(t, `"default";q=1;w=1000`, s.get("/boundaries").Header.Get("RateLimit-Policy"))
	assert.Equal(t, http.StatusTooManyRequests, s.get("/measures").StatusCode)

	log := s.stop()
	assert.Contains(t, log, `status=429 code="" caller=127.0.0.1`)
	assert.Contains(t, log, "shutting down")
}

func TestDefaults(t *testing.T) {
	assert.Equal(t, "127.0.0.1:3001", serveCommand().Flag("addr").DefValue)
	assert.Equal(t, `"default";q=600;w=60`, start(t).get("/").Header.Get("RateLimit-Policy"))
	assert.Equal(t, "60", start(t, "--profile", "tiered", "--refill", "5").get("/").Header.Get("X-RateLimit-Limit"))
}

func TestDataFolder(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "lookups"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lookups", "mine.csv"), []byte("a\n1\n"), 0o644))
	assert.EqualValues(t, 4, start(t, "--data", dir).get("/lookups/mine").ContentLength)
}

func TestCatalogueControlAndFixtures(t *testing.T) {
	file := filepath.Join(t.TempDir(), "fixtures.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"version":1,"responses":[{"route":"/datasets","status":418}]}`),
		0o644))
	s := start(t, "--catalogue", "service", "--control", "--fixtures", file)
	assert.Equal(t, http.StatusOK, s.get("/measures/imd-rank").StatusCode)
	assert.Equal(t, http.StatusTeapot, s.get("/datasets").StatusCode)

	resp, err := http.Get(strings.TrimSuffix(s.url, "/v1") + "/_mock/requests")
	require.NoError(t, err)
	defer resp.Body.Close()
	log, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Contains(t, string(log), `"status":418`)
	assert.NotContains(t, s.stop(), "WARN")
}

func TestControlBeyondLoopbackIsWarnedAbout(t *testing.T) {
	s, given := settings{control: true}, func(string) bool { return false }
	assert.Empty(t, s.warnings(given, &net.TCPAddr{IP: net.IPv6loopback}))
	assert.Contains(t, strings.Join(s.warnings(given, &net.TCPAddr{IP: net.IPv6unspecified}), ""), "beyond loopback")
}

func TestKeysAndLinks(t *testing.T) {
	t.Setenv(secretVariable, "test secret")
	file := filepath.Join(t.TempDir(), "keys.json")
	s := start(t, "--profile", "tiered", "--keys", file, "-v", "--costs", "other=2", "--tier",
		"name=gold,limit=5,bbox=1,capacity=9,refill=0.001")

	code, secret, note := once("keys", "issue", "gold", "--keys", file)
	require.Zero(t, code, note)
	secret, id := strings.TrimSpace(secret), regexp.MustCompile(`key-\w+`).FindString(note)
	assert.Equal(t, "7", s.get("/", "X-API-Key", secret).Header.Get("X-RateLimit-Remaining"))

	code, _, note = once("keys", "revoke", id, "--keys", file)
	require.Zero(t, code, note)
	assert.Equal(t, http.StatusUnauthorized, s.get("/", "X-API-Key", secret).StatusCode)
	_, list, _ := once("keys", "list", "--keys", file)
	assert.Regexp(t, id+` +gold +\S+Z +\S+Z`, list)

	signer, err := mockserver.New(mockserver.WithProfile(mockserver.Tiered),
		mockserver.WithSigningSecret([]byte("test secret")))
	require.NoError(t, err)
	link, err := signer.SignURL("/boundaries", 0)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, s.get(strings.TrimPrefix(link, signer.URL)).StatusCode)

	log := s.stop()
	assert.Contains(t, log, id)
	assert.NotContains(t, log+list+note, secret)
}

func TestRedis(t *testing.T) {
	redis := redistest.Start(t)
	args := []string{"--redis", "redis://" + redis.Addr, "--capacity", "1", "--refill", "0.001"}
	refusing, admitting := start(t, args...), start(t, append(args, "--redis-down", "admit")...)
	statuses := func() []int { return []int{refusing.get("/").StatusCode, admitting.get("/").StatusCode} }
	assert.Equal(t, []int{200, 429}, statuses())
	redis.Stop()
	assert.Equal(t, []int{503, 200}, statuses())
}

func TestAWrongFixtureNamesItsFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "wrong.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"version":1,"postcodes":[{"postcode":"M1 1AE"}]}`), 0o644))
	code, _, stderr := once("--addr=127.0.0.1:0", "--fixtures", file)
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, file+": postcodes[0]")
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--profile gold":                     `unknown profile "gold"`,
		"--catalogue real":                   `unknown catalogue "real"`,
		"--fixtures typo.json":               "--fixtures: open typo.json",
		"--fixtures main.go":                 "main.go: fixtures are a JSON object",
		"--fault route=/datasets/,reset":     "did you mean /datasets?",
		"--capacity -1":                      "negative",
		"--refill NaN":                       "refill NaN",
		"--data no-such-folder":              "no-such-folder has no exports or lookups",
		"--keys keys.json":                   "keys need the tiered profile",
		"--fault colour=red":                 `"colour" is not one of after, body`,
		"--fault latency=5":                  `latency cannot be "5"`,
		"--fault body=melt":                  "want cut, stall or corrupt",
		"--fault reset,chance=0":             "chance must be above 0",
		"--fault status=200":                 "not from 400 to 599",
		"--profile tiered --tier name=gold":  "give all of",
		"--redis-down admit":                 "needs --redis",
		"--redis-down maybe":                 "refuse or admit",
		"--redis redis://:hunter2@host:port": "must be a URL",
		"--addr nonsense":                    "missing port",
		"serve":                              "unknown command",
	} {
		code, stdout, stderr := once(append([]string{"--addr=127.0.0.1:0"}, strings.Fields(args)...)...)
		assert.Equal(t, 1, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
		assert.NotContains(t, stderr, "hunter2")
	}
}

func TestAFileWithNoEndIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no /dev/zero")
	}
	for flag, want := range map[string]string{"--fixtures": "at most 64 MiB", "--keys": "is a device"} {
		code, _, stderr := once("--addr=127.0.0.1:0", "--profile=tiered", flag, "/dev/zero")
		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, want)
	}
}

func TestVersion(t *testing.T) {
	code, stdout, _ := once("--version")
	assert.Zero(t, code)
	assert.Regexp(t, `^atlas-mock version \S+\n$`, stdout)
}

func TestWarnings(t *testing.T) {
	t.Chdir(t.TempDir())
	const public = "--profile tiered --tier name=public,limit=5,bbox=1,capacity=9,refill=1"
	for args, want := range map[string]string{
		"": "",
		"--capacity 5 --refill 2 --max-clients 3":       "",
		"--seed 1 --fault reset,chance=0.5":             "",
		"--fault body=stall,after=1,stall-for=1s":       "",
		"--profile tiered --capacity 0 --max-clients 3": "",
		public:                                       "",
		public + " --capacity 3":                     "the public tier's capacity and refill",
		"--profile tiered --keys typo.json":          "the key file typo.json does not exist",
		"--capacity 0 --refill 2":                    "--refill has no effect",
		strings.Replace(public, "public", "gold", 1): "--tier has no effect",
		"--capacity 0 --max-clients 2":               "--max-clients has no effect",
		"--queue 0 --queue-wait 2s":                  "--queue-wait has no effect",
		"--queue 5 --queue-wait 0":                   "--queue has no effect",
		"--seed 1 --fault reset":                     "--seed has no effect",
		"--fault status=503,after=5":                 "after has no effect",
		"--fault body=cut,stall-for=1s":              "stall-for has no effect",
	} {
		code, _, log := once(append([]string{"--addr=127.0.0.1:0"}, strings.Fields(args)...)...)
		assert.Zero(t, code, log)
		assert.Contains(t, log, want, args)
		assert.Equal(t, min(len(want), 1), strings.Count(log, "level=WARN"), "%s: %s", args, log)
	}

	t.Setenv(secretVariable, "test secret")
	_, _, log := once("--addr=127.0.0.1:0")
	assert.Contains(t, log, secretVariable+" has no effect")
	_, _, log = once("keys", "list", "--keys", "typo.json")
	assert.Contains(t, log, "typo.json does not exist")
}
