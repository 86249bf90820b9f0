package mockserver

import (
	"net/http"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
)

// The service's CORS lists, and what the Tiered profile adds to them.
const (
	allowedMethods = "GET, HEAD, POST, OPTIONS"
	allowedHeaders = "if-none-match, if-range, range, accept, content-type, x-request-id"
	exposedHeaders = "etag, link, content-encoding, content-location, content-range, accept-ranges, " +
		"atlas-release, x-request-id, ratelimit, ratelimit-policy, retry-after, deprecation, sunset"

	tieredAllowedHeaders = allowedHeaders + ", x-api-key, authorization"
	tieredExposedHeaders = exposedHeaders + ", x-ratelimit-limit, x-ratelimit-remaining, x-ratelimit-reset"
)

// allowOtherOrigins lets any page read an answer, without credentials.
func (s *Server) allowOtherOrigins(h http.Header) {
	exposed := exposedHeaders
	if s.config.profile == Tiered {
		exposed = tieredExposedHeaders
	}
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Access-Control-Expose-Headers", exposed)
}

// preflight answers OPTIONS.
func (s *Server) preflight() *api.Reply {
	allowed := allowedHeaders
	if s.config.profile == Tiered {
		allowed = tieredAllowedHeaders
	}
	return &api.Reply{Status: http.StatusNoContent, Caching: "no-store", Header: http.Header{
		"Allow":                        {allowedMethods},
		"Access-Control-Allow-Methods": {allowedMethods},
		"Access-Control-Allow-Headers": {allowed},
		"Access-Control-Max-Age":       {"86400"},
	}}
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}
