package mockserver

import (
	"fmt"
	"net/http"
)

// operatorRoutes sit outside /v1, and outside the slots and the limiter.
var operatorRoutes = map[string]func(*call) (*reply, error){
	"/healthz": func(*call) (*reply, error) { return uncached(jsonType, `{"status":"ok"}`+"\n"), nil },
	"/readyz":  func(*call) (*reply, error) { return uncached(jsonType, `{"status":"ready"}`+"\n"), nil },
	"/metrics": (*call).metrics,
}

func uncached(mediaType, body string) *reply {
	return &reply{content: newContent(mediaType, []byte(body)), caching: "no-store"}
}

func (c *call) metrics() (*reply, error) {
	log := &c.server.log
	log.mu.Lock()
	defer log.mu.Unlock()
	return uncached("text/plain; version=0.0.4; charset=utf-8", fmt.Sprintf(
		"# TYPE atlas_mock_requests_total counter\natlas_mock_requests_total %d\n"+
			"# TYPE atlas_mock_tokens_spent_total counter\natlas_mock_tokens_spent_total %d\n",
		log.total, log.spent)), nil
}

func preflight() *reply {
	return &reply{status: http.StatusNoContent, caching: "no-store", header: http.Header{"Allow": {"GET, HEAD, POST, OPTIONS"}}}
}

func movedTo(path string) func(*call) (*reply, error) {
	return func(*call) (*reply, error) {
		return &reply{status: http.StatusPermanentRedirect, header: http.Header{"Location": {path}}}, nil
	}
}

func (c *call) root() (*reply, error) {
	return c.ok(struct {
		Name  string            `json:"name"`
		Links map[string]string `json:"links"`
	}{"UK Data Atlas API (mock)", map[string]string{
		"atlasRelease": "/v1/atlas-release",
		"measures":     "/v1/measures",
		"data":         "/v1/data/{measure-id}",
		"exports":      "/v1/exports",
		"lookups":      "/v1/lookups",
	}})
}

func (c *call) atlasRelease() (*reply, error) {
	type artifact struct {
		ID          string `json:"id"`
		Path        string `json:"path"`
		ContentHash string `json:"contentHash"`
	}
	release := c.catalogue.release
	return c.ok(struct {
		SchemaVersion int        `json:"schemaVersion"`
		ReleaseID     string     `json:"releaseId"`
		Artifacts     []artifact `json:"artifacts"`
	}{1, release, []artifact{{"data-catalog", "data-catalog.json", release}}})
}
