package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

var deployedSeeds = flag.Uint64("deployed-seeds", 0, "how many seeds TestTheDeployedService runs, if not its usual share")

// A day is the life of a service that calls the Atlas, drawn by chance. Its foreground
// and its neighbour together want under 9 of the 10 tokens that come each second,
// so tokens are to spare but for a burst. Its background wants all that there is.
type day struct {
	workers   int
	proxied   bool
	neighbour string // "none", "steady", "bursts" or "leaves"
	theirRate float64
	bursts    []time.Duration

	slowness    time.Duration // of the slow route
	chargedLate bool          // it is charged after its delay, and not before

	cheapRate float64 // calls a second in the foreground, each of 1 token with a 3 s deadline
	dearRate  float64 // tokens a second for other foreground calls
	crawlers  int     // in the background
}

const (
	dayLength     = 70 * time.Second
	cheapDeadline = 3 * time.Second
	recovery      = 10 * time.Second // after a burst
)

func drawDay(random *rand.Rand) day {
	d := day{
		workers:     1 + random.IntN(2),
		proxied:     random.IntN(2) == 0,
		neighbour:   []string{"none", "steady", "bursts", "bursts", "leaves"}[random.IntN(5)],
		slowness:    []time.Duration{0, 2 * time.Second, 20 * time.Second}[random.IntN(3)],
		chargedLate: random.IntN(2) == 0,
		cheapRate:   0.5 + 2*random.Float64(),
		dearRate:    float64(random.IntN(3)),
		crawlers:    []int{0, 1, 4, 20}[random.IntN(4)],
	}
	switch d.neighbour {
	case "steady", "leaves":
		d.theirRate = 1 + 3*random.Float64()
	case "bursts":
		for range 1 + random.IntN(2) {
			d.bursts = append(d.bursts, time.Duration(random.Float64()*float64(dayLength-2*recovery)))
		}
	}
	return d
}

// recovering reports whether a call that began then may be excused by a burst.
func (d day) recovering(began time.Duration) bool {
	for _, burst := range d.bursts {
		if began > burst-cheapDeadline && began < burst+recovery {
			return true
		}
	}
	return false
}

func TestTheDeployedService(t *testing.T) {
	seeds := uint64(12)
	switch {
	case *deployedSeeds > 0:
		seeds = *deployedSeeds
	case os.Getenv("ATLAS_LONG_TESTS") != "":
		seeds = 200
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { liveDay(t, seed) })
		})
	}
}

func liveDay(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 19))
	day := drawDay(random)
	d := deploy(t, day.workers, seed)
	if day.proxied {
		d.throughProxy(t)
	}
	if day.chargedLate && day.slowness > 0 {
		d.mock.Inject(mockserver.Fault{Route: slowPath, Latency: day.slowness})
	} else {
		d.network.work = day.slowness
	}

	ctx, start := t.Context(), time.Now()
	var work sync.WaitGroup
	at := func(when time.Duration, do func()) { work.Go(func() { time.Sleep(when); do() }) }
	// arrivals returns the times of events that come at random, at a mean rate.
	arrivals := func(rate float64, until time.Duration) (times []time.Duration) {
		for s := random.ExpFloat64() / rate; s < until.Seconds(); s += random.ExpFloat64() / rate {
			times = append(times, time.Duration(s*float64(time.Second)))
		}
		return times
	}
	anyCall := func(random *rand.Rand) operation {
		if random.IntN(3) == 0 {
			return slowCalls[random.IntN(len(slowCalls))]
		}
		return quickCalls[random.IntN(len(quickCalls))]
	}

	theirDay := dayLength
	if day.neighbour == "leaves" {
		theirDay /= 2
	}
	for _, when := range arrivals(day.theirRate, theirDay) {
		at(when, func() { d.neighbourSpends(ctx) })
	}
	for _, when := range day.bursts {
		at(when, func() { assert.NoError(t, d.mock.Drain()) })
	}
	for _, when := range arrivals(day.cheapRate, dayLength) {
		at(when, func() {
			took, err := d.call(ctx, cheapCall, atlas.Foreground, cheapDeadline)
			if !day.recovering(when) {
				assert.NoError(t, err, "the cheap call at %v, after %v: %+v", when, took, day)
			}
		})
	}
	const meanCost = 11.5 // of anyCall
	for _, when := range arrivals(day.dearRate/meanCost, dayLength) {
		o, deadline := anyCall(random), []time.Duration{0, 30 * time.Second}[random.IntN(2)]
		at(when, func() {
			if _, err := d.call(ctx, o, atlas.Foreground, deadline); deadline == 0 {
				assert.NoError(t, err, "%+v", day)
			}
		})
	}
	for crawler := range uint64(day.crawlers) {
		work.Go(func() {
			for random := rand.New(rand.NewPCG(seed, crawler)); time.Since(start) < dayLength; {
				_, err := d.call(ctx, anyCall(random), atlas.Background, 0)
				assert.NoError(t, err, "%+v", day)
			}
		})
	}
	work.Wait()
	time.Sleep(time.Minute) // for the server to end what was given up on

	taken, refusals := d.taken()
	require.InEpsilon(t, taken, d.client.Transport().Stats().Spent, 0.02, "%+v", day)
	t.Logf("%d tokens, %d refusals: %+v", taken, refusals, day)
}
