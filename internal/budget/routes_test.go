package budget_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/pacer/pacertest"
	"github.com/atlasgo/atlas-go/internal/sim"
)

func TestAStrictRouteIsNotChargedForTheOthers(t *testing.T) {
	for _, dialect := range []sim.Dialect{sim.Named, sim.ThreeFields, sim.EpochUp} {
		for _, logins := range []int{1, 5} {
			l := pacertest.New()
			p := sim.Nearby(sim.LazyWindow, 5, 15*time.Minute, dialect)
			p.Name, p.Prefix = "login", "/login"
			p.Others = []sim.Limit{{Prefix: "/api", Algorithm: sim.LazyWindow, Capacity: 1000, Refill: 1000.0 / 60}}
			s := l.NewServer(p, 1)
			took := job(t, l, s, "/login/", logins)
			for _, route := range "abcdefgh" {
				took += job(t, l, s, "/api/"+string(route)+"/", 3)
			}
			took += job(t, l, s, "/login/", 5-logins)
			assert.Less(t, took, time.Second, "%v, %d logins", dialect, logins)
		}
	}
}

func TestAPolicyOfSeveralRoutesDoesNotHoldANewOne(t *testing.T) {
	l := pacertest.New()
	p := sim.Nearby(sim.LazyWindow, 5, 15*time.Minute, sim.Named)
	p.Name, p.Prefix = "auth", "/auth"
	p.Others = []sim.Limit{{Prefix: "/api", Algorithm: sim.LazyWindow, Capacity: 1000, Refill: 1000.0 / 60}}
	s := l.NewServer(p, 1)
	job(t, l, s, "/auth/login/", 3)
	job(t, l, s, "/auth/token/", 2)
	assert.Less(t, job(t, l, s, "/api/", 2), time.Second)
}

func TestAChangedLimitReplacesTheOld(t *testing.T) {
	for _, dialect := range []sim.Dialect{sim.Named, sim.EpochUp} {
		l := pacertest.New()
		s := l.NewServer(sim.Nearby(sim.FixedWindow, 60, time.Hour, dialect), 1)
		for _, route := range []string{"/a/", "/b/", "/c/"} {
			job(t, l, s, route, 19)
		}
		job(t, l, s, "/a/", 2)
		s.Restart(sim.Nearby(sim.FixedWindow, 5000, time.Hour, dialect))
		assert.Less(t, job(t, l, s, "/a/", 250)+job(t, l, s, "/b/", 250), time.Second, dialect)
	}
}
