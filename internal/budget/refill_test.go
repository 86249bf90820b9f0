package budget

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

var epoch = time.Unix(1e9, 0)

func at(seconds float64) time.Time { return After(epoch, seconds) }

// A step is the answer to a request that ran alone, under a limit of 60.
type step struct {
	at, left, reset float64 // a reset of -1 is none
	spent           float64 // so far, this request included
	refused         bool
}

func (s step) reading(window float64) reading {
	q := dialect.Quota{Limit: 60, Window: at(window).Sub(epoch), Remaining: s.left, Reset: dialect.Unknown}
	if s.reset >= 0 {
		q.Reset = at(s.reset).Sub(epoch)
	}
	return reading{
		Quota: q, sent: at(s.at), ended: at(s.at), limit: 60, cost: 1, alone: true,
		supply: span{s.left + s.spent, s.left + s.spent}, refused: s.refused,
	}
}

func TestStrategies(t *testing.T) {
	const none = -1
	emptyWindow := []step{{left: 59, reset: 60, spent: 1}, {reset: 60, spent: 60}}
	after := func(steps []step, more ...step) []step { return append(slices.Clip(steps), more...) }
	sliding := after(emptyWindow, step{at: 61, reset: 59, spent: 61})
	brief := []step{{left: 59, reset: 1, spent: 1}, {left: 1, reset: 1, spent: 59}}
	unpublished := []step{{left: 59, reset: none, spent: 1}, {left: 6, reset: none, spent: 54}}

	for name, c := range map[string]struct {
		window  float64
		steps   []step
		want    refill
		rate    float64
		probeAt float64 // or none
	}{
		"a policy that its Reset bears out":      {60, []step{{left: 30, reset: 30}}, &bucket{}, 1, none},
		"a bucket whose refusal says when":       {60, []step{{left: 30, reset: 30}, {reset: 1, refused: true}}, &bucket{}, 1, none},
		"a window that passed for a bucket":      {60, []step{{left: 59, reset: 1}, {left: 20, reset: 1}}, &window{}, 0, 2},
		"a Reset that grows as tokens go":        {0, []step{{left: 59, reset: 1, spent: 1}, {left: 20, reset: 40, spent: 40}}, &bucket{}, 39.0 / 41, none},
		"a first reset, with a token's grace":    {0, emptyWindow, &window{}, 0, 61},
		"a later reset, without":                 {0, after(emptyWindow, step{at: 61, left: 59, reset: 59, spent: 61}), &window{}, 0, 120},
		"a reset that comes nearer":              {0, after(emptyWindow, step{at: 1, reset: 9, spent: 60}), &window{}, 0, 11},
		"a window that outlasts its Reset":       {0, after(emptyWindow, step{at: 61, reset: 30, spent: 60}), &window{}, 0, 92},
		"a Reset that is no longer sent":         {0, after(emptyWindow, step{at: 1, reset: none, spent: 60}), &learned{}, 0, 1.25},
		"a sliding log":                          {0, after(emptyWindow, step{at: 61, reset: 2, spent: 61}), &window{}, 0, 63},
		"a sliding counter":                      {0, sliding, &learned{}, 1, 121},
		"a brief window is probed halfway":       {0, brief, &window{}, 0, 0.5},
		"and sooner if it had ended":             {0, after(brief, step{at: 0.5, left: 59, reset: 1, spent: 60}), &window{}, 0, 0.75},
		"and later if it had not":                {0, after(brief, step{at: 0.5, reset: 1, spent: 60}), &window{}, 0, 0.75},
		"a quick bucket":                         {0, after(brief, step{at: 0.5, left: 45, reset: 1, spent: 60}), &learned{}, 59, 60.5},
		"no Reset, so probes":                    {0, unpublished, &learned{}, 0, 0.25},
		"at intervals that double":               {0, after(unpublished, step{at: 2, left: 5, reset: none, spent: 55}), &learned{}, 0, 4},
		"until tokens come back":                 {0, after(unpublished, step{at: 4, left: 14, reset: none, spent: 55}), &learned{}, 2, 64},
		"an idle hour measures no rate":          {0, after(unpublished, step{at: 3600, left: 59, reset: none, spent: 55}), &learned{}, 53.0 / 3600, 3600.25},
		"a bucket's policy, shown once it fills": {60, after(sliding, step{at: 200, left: 59, reset: 1, spent: 62}), &bucket{}, 1, none},
	} {
		t.Run(name, func(t *testing.T) {
			f := choose(c.steps[0].reading(c.window))
			for _, s := range c.steps[1:] {
				f = f.observe(s.reading(c.window))
			}
			require.IsType(t, c.want, f)
			assert.InDelta(t, c.rate, f.rates().lo, 1e-3)
			if probeAt := f.probeAt(epoch); c.probeAt == none {
				assert.Zero(t, probeAt)
			} else {
				assert.InDelta(t, c.probeAt, probeAt.Sub(epoch).Seconds(), 1e-3)
			}
		})
	}
}
