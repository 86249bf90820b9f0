package limiter

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// A Dialect describes a decision in response headers.
type Dialect func(h http.Header, d Decision)

// IETF writes RateLimit-Policy and RateLimit as the Atlas does: t is the time
// until the bucket is full. A refusal's Retry-After is the time until this
// request is affordable, rounded up.
func IETF(h http.Header, d Decision) {
	capacity := float64(d.Policy.Capacity)

	// Both values share one string and one slice: two allocations in all.
	b := make([]byte, 0, 128)
	b = appendInt(append(b, `"default";q=`...), capacity)
	b = appendInt(append(b, ";w="...), math.Ceil(capacity/d.Policy.Refill))
	split := len(b)
	b = appendInt(append(b, `"default";r=`...), d.Left)
	b = appendInt(append(b, ";t="...), math.Ceil((capacity-d.Left)/d.Policy.Refill))
	text := string(b)
	values := []string{text[:split], text[split:]}
	h["Ratelimit-Policy"], h["Ratelimit"] = values[:1:1], values[1:]

	if !d.Allowed {
		h.Set("Retry-After", formatInt(max(1, math.Ceil(d.wait()))))
	}
}

// XRateLimit writes X-RateLimit-Limit and X-RateLimit-Remaining, which keep the
// refill rate secret. A refusal reports nothing remaining, and adds Retry-After
// and X-RateLimit-Reset, the epoch second at which the request is affordable.
func XRateLimit(h http.Header, d Decision) {
	h["X-Ratelimit-Limit"] = []string{strconv.Itoa(d.Policy.Capacity)}
	if d.Allowed {
		h["X-Ratelimit-Remaining"] = []string{formatInt(d.Left)}
		return
	}
	now := time.Now()
	reset := float64(now.Unix()) + math.Ceil(float64(now.Nanosecond())/1e9+d.wait())
	h.Set("X-Ratelimit-Remaining", "0")
	h.Set("X-Ratelimit-Reset", formatInt(reset))
	h.Set("Retry-After", formatInt(math.Floor(d.wait())+1))
}

// maxInt is the largest integer that a structured field can carry.
const maxInt = 999_999_999_999_999

// appendInt appends f, rounded down.
func appendInt(b []byte, f float64) []byte {
	return strconv.AppendInt(b, int64(min(f, maxInt)), 10)
}

func formatInt(f float64) string {
	return string(appendInt(make([]byte, 0, 16), f))
}
