package api

import (
	"strings"
)

// Cost returns the tokens that the public service charges for the call.
func (c *Call) Cost() int {
	if c.route == nil {
		return 1
	}
	cost := max(1, c.route.cost)
	if c.route.geographies == 0 {
		return cost
	}
	named := map[string]bool{}
	for _, geography := range c.list("geography") {
		named[geography] = true
	}
	for _, release := range c.list("release") {
		if geography, _, ok := strings.Cut(release, "/"); ok {
			named[geography] = true
		}
	}
	if len(named) == 0 {
		return cost * c.route.geographies
	}
	return cost * len(named)
}
