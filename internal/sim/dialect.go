package sim

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Dialect is what a server says of its limits.
type Dialect int

// The dialects. Named reports every limit, and the others the tightest.
const (
	Named       Dialect = iota // RateLimit and RateLimit-Policy, as the Atlas sends them
	Dictionary                 // those of draft 07
	ThreeFields                // RateLimit-Limit, -Remaining and -Reset
	EpochUp                    // X-RateLimit-*, with Reset as a time rounded up
	EpochDown                  // and rounded down
	Resource                   // EpochUp with X-RateLimit-Resource
	Legacy                     // X-RateLimit-Limit and -Remaining, with a Reset only in a refusal
	Silent                     // only bare 429s
)

func (d Dialect) String() string {
	return [...]string{"named", "dictionary", "three fields", "epoch up", "epoch down", "resource", "legacy", "silent"}[d]
}

// A reading is what a server says of one limit.
type reading struct {
	Limit
	left  float64
	reset time.Duration
}

// write sets the headers of an answer, which is a refusal if it has a wait.
func (d Dialect) write(h http.Header, now time.Time, readings []reading, wait time.Duration) {
	if d == Silent || len(readings) == 0 {
		return
	}
	whole := func(n float64) string { return strconv.FormatInt(int64(n), 10) }
	up := func(d time.Duration) string { return whole(math.Ceil(d.Seconds() - 1e-6)) }
	set := func(name, value string) { h[name] = append(h[name], value) }
	if wait > 0 {
		set("Retry-After", up(max(wait, time.Second)))
	}
	r := slices.MinFunc(readings, func(a, b reading) int { return cmp.Compare(a.left, b.left) })
	switch d {
	case Named:
		for _, r := range readings {
			name := `"` + cmp.Or(r.Name, "default") + `"`
			set("Ratelimit-Policy", name+";q="+whole(r.Capacity)+";w="+up(r.window()))
			set("Ratelimit", name+";r="+whole(r.left)+";t="+up(r.reset))
		}
		return
	case Dictionary:
		set("Ratelimit-Policy", whole(r.Capacity)+";w="+up(r.window()))
		set("Ratelimit", fmt.Sprintf("limit=%s, remaining=%s, reset=%s", whole(r.Capacity), whole(r.left), up(r.reset)))
		return
	case ThreeFields:
		set("Ratelimit-Limit", whole(r.Capacity))
		set("Ratelimit-Remaining", whole(r.left))
		set("Ratelimit-Reset", up(r.reset))
		return
	case Resource:
		set("X-Ratelimit-Resource", cmp.Or(r.Name, "default"))
	case Legacy:
		r.reset = wait
		if wait > 0 {
			r.left = 0
		}
	case EpochUp, EpochDown, Silent:
	}
	set("X-Ratelimit-Limit", whole(r.Capacity))
	set("X-Ratelimit-Remaining", whole(r.left))
	if d != EpochDown {
		r.reset += time.Second - 1
	}
	if d != Legacy || wait > 0 {
		set("X-Ratelimit-Reset", strconv.FormatInt(now.Add(r.reset).Unix(), 10))
	}
}
