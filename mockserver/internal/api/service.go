package api

import (
	"net/http"
)

const serviceName = "UK Data Atlas API (mock)"

func movedTo(path string) handler {
	return func(*Call) (*Reply, error) {
		return &Reply{Status: http.StatusPermanentRedirect, Header: http.Header{"Location": {path}}}, nil
	}
}

func (c *Call) root() (*Reply, error) {
	return c.ok(struct {
		Name  string            `json:"name"`
		Links map[string]string `json:"links"`
	}{serviceName, map[string]string{
		"atlasRelease": "/v1/atlas-release",
		"measures":     "/v1/measures",
		"data":         "/v1/data/{measure-id}",
		"exports":      "/v1/exports",
		"lookups":      "/v1/lookups",
	}})
}

func (c *Call) atlasRelease() (*Reply, error) {
	type artifact struct {
		ID          string `json:"id"`
		Path        string `json:"path"`
		ContentHash string `json:"contentHash"`
	}
	release := c.world.ReleaseID
	return c.ok(struct {
		SchemaVersion int        `json:"schemaVersion"`
		ReleaseID     string     `json:"releaseId"`
		Artifacts     []artifact `json:"artifacts"`
	}{1, release, []artifact{{"data-catalog", "data-catalog.json", release}}})
}
