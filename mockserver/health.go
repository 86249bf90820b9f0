package mockserver

import (
	"fmt"
	"net/http"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// operatorRoutes sit outside /v1, and outside the slots and the limiter.
var operatorRoutes = map[string]func(*call) (*api.Reply, error){
	"/healthz": func(*call) (*api.Reply, error) { return uncached(content.JSON, `{"status":"ok"}`+"\n"), nil },
	"/readyz":  func(*call) (*api.Reply, error) { return uncached(content.JSON, `{"status":"ready"}`+"\n"), nil },
	"/metrics": (*call).metrics,

	// A browser asks for this by itself, which must not cost a token.
	"/favicon.ico": func(*call) (*api.Reply, error) { return &api.Reply{Status: http.StatusNoContent}, nil },
}

func uncached(mediaType, body string) *api.Reply {
	return &api.Reply{Body: content.New(mediaType, []byte(body)), Caching: "no-store"}
}

func (c *call) metrics() (*api.Reply, error) {
	log := &c.server.log
	log.mu.Lock()
	defer log.mu.Unlock()
	return uncached("text/plain; version=0.0.4; charset=utf-8", fmt.Sprintf(
		"# TYPE atlas_mock_requests_total counter\natlas_mock_requests_total %d\n"+
			"# TYPE atlas_mock_tokens_spent_total counter\natlas_mock_tokens_spent_total %d\n",
		log.total, log.spent)), nil
}
