package api

import (
	"encoding/json"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// Envelope returns the body that a route would send for some data.
func (c *Call) Envelope(data json.RawMessage) *content.Body {
	reply, _ := c.ok(data) // it cannot fail
	return reply.Body
}
