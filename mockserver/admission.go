package mockserver

import (
	"log/slog"
	"net/http"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

const (
	maxTarget = 4096
	loopback  = "127.0.0.1" // also the address of a socketless request
)

// admitAtlas makes the public service's checks, in its order. An overlong
// target is charged, and is reported even when the bucket is empty.
func (c *call) admitAtlas() error {
	if err := c.CheckParameters(); err != nil {
		return err
	}
	refusal := c.charge(*c.server.config.bucket, c.Cost())
	if err := c.checkTarget(); err != nil {
		c.w.Header().Del("Retry-After")
		return err
	}
	return refusal
}

func (c *call) checkTarget() error {
	if len(c.r.URL.RequestURI()) > maxTarget {
		return api.NewProblem(http.StatusRequestURITooLong, "URI Too Long",
			"A request target may be at most 4,096 characters.")
	}
	return nil
}

// charge bills the caller, sets the budget headers, and returns the refusal if there is one.
func (c *call) charge(policy limiter.Policy, cost int) error {
	d := c.worker.limiter.Decide(c.r.Context(), c.w.Header(), limiter.Charge{Key: c.caller, Policy: policy, Cost: cost})
	c.spent += d.Spent()
	switch {
	case d.Err == nil && policy.Capacity > 0:
		c.server.callers.Add(c.caller, policy)
		c.server.activity.observe(newReading(c.caller, c.worker.number, policy, d.Left))
	case d.Err != nil && c.r.Context().Err() == nil: // a client that leaves is not the store's failure
		c.server.config.logger.Warn("bucket store failed", slog.Bool("admitted", d.Allowed), slog.Any("error", d.Err))
		c.server.activity.storeFailed()
	}
	switch {
	case d.Allowed:
		return nil
	case d.Err != nil:
		return api.NewProblem(http.StatusServiceUnavailable, "Limiter Unavailable",
			"The store of buckets is not answering.")
	}
	return api.NewProblem(http.StatusTooManyRequests, "Too Many Requests",
		"The bucket cannot pay this request's cost of %d yet.", d.Cost)
}
