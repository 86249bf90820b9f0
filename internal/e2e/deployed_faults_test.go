package e2e

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// eachDeployment runs a test with one worker and with two, directly and through the proxy.
func eachDeployment(t *testing.T, test func(*testing.T, *deployment)) {
	for _, workers := range []int{1, 2} {
		for _, proxied := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d workers, proxied %v", workers, proxied), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					d := deploy(t, workers, 1)
					if proxied {
						d.throughProxy(t)
					}
					test(t, d)
					time.Sleep(time.Minute)
				})
			})
		}
	}
}

// serve makes two cheap calls a second under 2 s deadlines, and returns when those began that failed.
func (d *deployment) serve(ctx context.Context, length time.Duration) (failed []time.Duration) {
	var mu sync.Mutex
	var calls sync.WaitGroup
	for at := time.Duration(0); at < length; at += time.Second / 2 {
		calls.Go(func() {
			time.Sleep(at)
			if _, err := d.call(ctx, cheapCall, atlas.Foreground, 2*time.Second); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failed = append(failed, at)
			}
		})
	}
	calls.Wait()
	return failed
}

// crawl keeps background callers busy with some operations until stop is called.
func (d *deployment) crawl(ctx context.Context, callers int, ops ...operation) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var crawlers sync.WaitGroup
	for range callers {
		crawlers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				_, _ = d.call(ctx, ops[i%len(ops)], atlas.Background, 0) // the last is cancelled
			}
		})
	}
	return func() { cancel(); crawlers.Wait() }
}

// crowd makes n calls at once, and returns the number served.
func (d *deployment) crowd(ctx context.Context, n int, o operation, deadline time.Duration) (served int) {
	for _, outcome := range fakeCrowd(n, func(int) (out fakeOutcome) {
		out.took, out.err = d.call(ctx, o, atlas.Foreground, deadline)
		return out
	}) {
		if outcome.err == nil {
			served++
		}
	}
	return served
}

func TestANeighboursBurstIsNotACost(t *testing.T) {
	for _, profile := range []mockserver.Profile{mockserver.Atlas, mockserver.Tiered} {
		for workers := 1; workers <= 2; workers++ {
			synctest.Test(t, func(t *testing.T) {
				d := deploy(t, workers, 1, mockserver.WithProfile(profile))
				var took time.Duration
				for i := range 5 {
					one, err := d.call(t.Context(), cheapCall, atlas.Foreground, 0)
					require.NoError(t, err)
					took += one
					if i == 0 {
						require.NoError(t, d.mock.Drain())
					}
				}
				most := 2 * time.Second
				if profile == mockserver.Tiered { // it gives a token a second, and does not say so
					most = 15 * time.Second
				}
				assert.Less(t, took, most, "%v, %d workers", profile, workers)
				assert.EqualValues(t, d.mock.Spent(), d.client.Transport().Stats().Spent)
			})
		}
	}
}

func TestAServiceFailsNoCallFromThreeSecondsAfterABurst(t *testing.T) {
	const begins = 5250 * time.Millisecond
	for name, burst := range map[string]func(context.Context, *deployment) (ends time.Duration){
		"at once": func(_ context.Context, d *deployment) time.Duration {
			time.AfterFunc(begins, func() { assert.NoError(t, d.mock.Drain()) })
			return begins
		},
		"over two seconds": func(ctx context.Context, d *deployment) time.Duration {
			const requests, length = 1400, 2 * time.Second
			for i := range time.Duration(requests) {
				time.AfterFunc(begins+i*length/requests, func() { d.neighbourSpends(ctx) })
			}
			return begins + length
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachDeployment(t, func(t *testing.T, d *deployment) {
				ends := burst(t.Context(), d)
				for _, at := range d.serve(t.Context(), 70*time.Second) {
					assert.Less(t, at, ends+3*time.Second)
				}
			})
		})
	}
}

func TestAnotherWorkersBucketIsNotACost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deploy(t, 2, 1)
		for i := range 300 {
			took, err := d.call(t.Context(), []operation{dearCall, cheapCall}[i%2], atlas.Foreground, 0)
			require.NoError(t, err)
			require.Less(t, took, 10*time.Second, "call %d", i)
		}
		assert.EqualValues(t, d.mock.Spent(), d.client.Transport().Stats().Spent)
	})
}

func TestCheapCallsKeepTheirDeadlinesBesideDearBackgroundWork(t *testing.T) {
	eachDeployment(t, func(t *testing.T, d *deployment) {
		defer d.crawl(t.Context(), 1, dearCall, cheapCall)()
		assert.Empty(t, d.serve(t.Context(), 2*time.Minute))
	})
}

func TestJitterDoesNotLowerACost(t *testing.T) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			d := deploy(t, 1, seed)
			served := d.crowd(t.Context(), 300, quickCalls[2], 0)
			assert.Equal(t, 300, served)
			taken, refusals := d.taken()
			assert.Zero(t, refusals)
			assert.Equal(t, taken, d.client.Transport().Stats().Spent)
		})
	}
}

func TestOnlyACallThatSurelyCannotFitFailsUnsent(t *testing.T) {
	for name, c := range map[string]struct {
		workers, calls int
		deadline       time.Duration
		prepare        func(*testing.T, *deployment)
	}{
		"two full buckets":  {workers: 2, calls: 1500, deadline: time.Minute},
		"four full buckets": {workers: 4, calls: 2600, deadline: time.Minute},
		"after light use":   {workers: 2, calls: 1500, deadline: time.Minute, prepare: func(t *testing.T, d *deployment) { d.serve(t.Context(), time.Minute) }},
		"two empty buckets": {workers: 2, calls: 350, deadline: 30 * time.Second, prepare: func(t *testing.T, d *deployment) { require.NoError(t, d.mock.Drain()) }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := deploy(t, c.workers, 1)
				if c.prepare != nil {
					c.prepare(t, d)
				}
				served := d.crowd(t.Context(), c.calls, cheapCall, c.deadline)
				assert.Equal(t, c.calls, served)
			})
		})
	}
}

func TestCallsThatOneBucketCannotServeFailWithinAFewRoundTrips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deploy(t, 1, 1)
		var early atomic.Int64
		fakeCrowd(1000, func(int) fakeOutcome {
			took, err := d.call(t.Context(), cheapCall, atlas.Foreground, 10*time.Second)
			if err != nil && took < 300*time.Millisecond {
				early.Add(1)
			}
			return fakeOutcome{}
		})
		assert.InDelta(t, 1000-700, early.Load(), 20)
		time.Sleep(time.Second)
	})
}

func TestBackgroundWorkLeavesTheLastSlots(t *testing.T) {
	for _, known := range []bool{false, true} {
		eachDeployment(t, func(t *testing.T, d *deployment) {
			if known {
				d.serve(t.Context(), time.Second)
			}
			d.mock.Inject(mockserver.Fault{Route: slowPath, Latency: 20 * time.Second})
			defer d.crawl(t.Context(), 20, slowCalls[0])()
			time.Sleep(4500 * time.Millisecond)
			assert.Empty(t, d.serve(t.Context(), 30*time.Second))
		})
	}
}

func TestASlowRouteLeavesTheLastSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deploy(t, 1, 1)
		d.network.work = 20 * time.Second
		d.serve(t.Context(), time.Second)
		for i := range time.Duration(20) {
			time.AfterFunc(i*time.Second/4, func() { d.crowd(t.Context(), 1, slowCalls[0], 0) })
		}
		assert.Empty(t, d.serve(t.Context(), 15*time.Second))
		time.Sleep(time.Minute)
	})
}

func TestSlowRequestsDoNotHoldCheapCallsAfterABurst(t *testing.T) {
	eachDeployment(t, func(t *testing.T, d *deployment) {
		d.network.work = 20 * time.Second
		d.serve(t.Context(), time.Second)
		defer d.crawl(t.Context(), 14, dearCall)()
		time.AfterFunc(time.Second, func() { assert.NoError(t, d.mock.Drain()) })
		for _, at := range d.serve(t.Context(), 30*time.Second) {
			assert.Less(t, at, 4*time.Second)
		}
	})
}

func TestTheRefusalOfADearCallDoesNotPauseCheapOnes(t *testing.T) {
	eachDeployment(t, func(t *testing.T, d *deployment) {
		d.serve(t.Context(), time.Second)
		require.NoError(t, d.mock.Drain())
		var dear sync.WaitGroup
		dear.Go(func() {
			took, err := d.call(t.Context(), dearCall, atlas.Foreground, 0)
			assert.NoError(t, err)
			assert.GreaterOrEqual(t, took, 3*time.Second)
		})
		time.Sleep(100 * time.Millisecond)
		assert.Empty(t, d.serve(t.Context(), 10*time.Second))
		dear.Wait()
	})
}

func TestAReserveGivesWayToADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := deploy(t, 1, 1)
		d.serve(t.Context(), time.Second)
		require.NoError(t, d.mock.SetTokens(5))
		for range 2 { // the first shows that someone else spends
			_, err := d.call(t.Context(), cheapCall, atlas.Foreground, 200*time.Millisecond)
			require.NoError(t, err)
		}
	})
}
