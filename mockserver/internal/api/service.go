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

type serviceRoot struct {
	Name          string            `json:"name"`
	Documentation string            `json:"documentation"`
	OpenAPI       string            `json:"openapi"`
	Links         map[string]string `json:"links"`
}

func (c *Call) root() (*Reply, error) {
	return c.ok(serviceRoot{
		Name:          serviceName,
		Documentation: "/v1/docs",
		OpenAPI:       "/v1/openapi.yaml",
		Links: map[string]string{
			"atlasRelease": "/v1/atlas-release",
			"measures":     "/v1/measures",
			"data":         "/v1/data/{measure-id}",
			"exports":      "/v1/exports",
			"lookups":      "/v1/lookups",
		},
	})
}

type releaseArtifact struct {
	ID          string `json:"id"`
	Path        string `json:"path"`
	ContentHash string `json:"contentHash"`
}

type atlasRelease struct {
	SchemaVersion int               `json:"schemaVersion"`
	ReleaseID     string            `json:"releaseId"`
	Artifacts     []releaseArtifact `json:"artifacts"`
}

func (c *Call) atlasRelease() (*Reply, error) {
	release := c.world.ReleaseID
	return c.ok(atlasRelease{
		SchemaVersion: 1,
		ReleaseID:     release,
		Artifacts:     []releaseArtifact{{"data-catalog", "data-catalog.json", release}},
	})
}
