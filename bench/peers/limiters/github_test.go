package limiters

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-github/v93/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// gitHub lists 25 pages of one repository each, and allows 10 calls in 4 seconds.
type gitHub struct {
	reset time.Time
	used  int
}

func (g *gitHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const limit, window, pages = 10, 4 * time.Second, 25
	if now := time.Now(); !now.Before(g.reset) {
		*g = gitHub{reset: now.Truncate(time.Second).Add(window)}
	}
	g.used++
	w.Header().Set("X-RateLimit-Resource", "core")
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(limit))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(max(limit-g.used, 0)))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(g.reset.Unix(), 10))
	if g.used > limit {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	if page, _ := strconv.Atoi(r.URL.Query().Get("page")); page < pages {
		w.Header().Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, r.URL.Path, max(page, 1)+1))
	}
	fmt.Fprint(w, `[{}]`)
}

// The recipe in docs/pacing.md.
func TestGoGitHubNeedsItsOwnCheckSwitchedOff(t *testing.T) {
	for want, opts := range map[int][]github.ClientOptionsFunc{10: nil, 25: {github.WithDisableRateLimitCheck()}} {
		synctest.Test(t, func(t *testing.T) {
			transport, err := atlas.NewTransport(atlas.WithBaseTransport(server{Handler: new(gitHub), latency: latency}))
			require.NoError(t, err)
			client, err := github.NewClient(append(opts, github.WithTransport(transport))...)
			require.NoError(t, err)
			listed := 0
			for _, err := range client.Repositories.ListByOrgIter(t.Context(), "example", nil) {
				if err == nil {
					listed++
				}
			}
			assert.Equal(t, want, listed)
			assert.Zero(t, transport.Stats().Refused)
		})
	}
}
