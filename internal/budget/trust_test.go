package budget_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/pacer/pacertest"
	"github.com/atlasgo/atlas-go/internal/sim"
)

func TestAnOutageDoesNotEmptyTheBudget(t *testing.T) {
	l := pacertest.New()
	s := l.NewServer(sim.Nearby(sim.FixedWindow, 1000, time.Hour, sim.EpochUp), 1)
	job(t, l, s, "/items/", 5)
	s.Change(func(p *sim.Policy) { p.Down = true })
	l.Run(sim.Case{Calls: 1250, Callers: 250}, s)
	s.Change(func(p *sim.Policy) { p.Down = false })
	assert.Less(t, job(t, l, s, "/items/", 500), time.Second)
}

func TestALoneAbsurdResetIsTested(t *testing.T) {
	for _, algorithm := range []sim.Algorithm{sim.Bucket, sim.FixedWindow} {
		for _, before := range []int{0, 5} {
			l := pacertest.New()
			s := l.NewServer(sim.Nearby(algorithm, 600, time.Minute, sim.Named), 1)
			job(t, l, s, "/items/", before)
			s.Change(func(p *sim.Policy) { p.Strays = 1 })
			job(t, l, s, "/items/", 1)
			assert.Less(t, job(t, l, s, "/items/", 700), 62*time.Second, "%v after %d", algorithm, before)
			assert.Zero(t, s.Refusals())
		}
	}
}

func TestAnAbsurdResetDoesNotConfirmALongOne(t *testing.T) {
	l := pacertest.New()
	s := l.NewServer(sim.Nearby(sim.FixedWindow, 600, 15*time.Minute, sim.EpochUp), 1)
	job(t, l, s, "/items/", 1)
	s.Change(func(p *sim.Policy) { p.Strays = 1 })
	job(t, l, s, "/items/", 1)
	assert.Less(t, job(t, l, s, "/items/", 100), time.Second)
}

func TestAWindowThatReadingsConfirmIsWaitedFor(t *testing.T) {
	l := pacertest.New()
	s := l.NewServer(sim.Nearby(sim.FixedWindow, 600, time.Hour, sim.EpochUp), 1)
	assert.InDelta(t, 3605, job(t, l, s, "/items/", 610).Seconds(), 5)
	assert.Zero(t, s.Refusals())
}
