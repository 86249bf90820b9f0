package budget

import (
	"slices"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// scope says whether a quota counts a route. One that it does not name counts.
type scope map[string]bool

func (s scope) exempts(route string) bool {
	counts, known := s[route]
	return known && !counts
}

func (s *scope) note(route string, counts bool) {
	if *s == nil {
		*s = make(scope)
	}
	if _, known := (*s)[route]; known || len(*s) < maxRoutes {
		(*s)[route] = counts
	}
}

// omitted learns from an answer that left the quota out. A server may report
// only its tightest quota, so that means something only if all are looser.
func (s *scope) omitted(e ending, left float64) {
	tighter := slices.ContainsFunc(e.Quotas, func(r dialect.Quota) bool { return r.Remaining <= left+1 })
	if e.Outcome == Served && len(e.Quotas) > 0 && !tighter && !(*s)[e.req.Route] {
		s.note(e.req.Route, false)
	}
}
