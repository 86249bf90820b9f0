// Package pacertest drives the scheduler and the budget model against a
// simulated server from one event loop. It has no goroutine and reads no clock,
// so a seed repeats exactly.
package pacertest

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
	"github.com/atlasgo/atlas-go/internal/pacer"
	"github.com/atlasgo/atlas-go/internal/sim"
)

// A Loop is a [sim.Client]. It sends a refused call again, and no other.
type Loop struct {
	// Patience, if it is not nil, says how long each caller waits before it cancels.
	Patience func() time.Duration

	now     time.Time
	events  []event // the next last
	clients []*client
	parser  dialect.Parser
}

type event struct {
	at time.Time
	do func()
}

// A client is what one transport would be.
type client struct {
	*pacer.Scheduler
	waiting []*call
	wake    time.Time // of its next dispatch, or zero
}

type call struct {
	pacer.Place
	client *client
	server *sim.Server
	path   string
	done   func(served bool)
	pass   *pacer.Pass // while it is in flight
	over   bool
}

// New returns a loop whose clients have learned nothing.
func New() *Loop { return &Loop{now: time.Unix(1e9, 0)} }

// Now returns the loop's time.
func (l *Loop) Now() time.Time { return l.now }

// NewServer returns a server on the loop's clock.
func (l *Loop) NewServer(p sim.Policy, seed uint64) *sim.Server {
	return sim.NewServerOn(l.Now, p, seed)
}

// After runs do once d has passed.
func (l *Loop) After(d time.Duration, do func()) {
	at := l.now.Add(d)
	i, _ := slices.BinarySearchFunc(l.events, at, func(e event, at time.Time) int { return at.Compare(e.at) })
	l.events = slices.Insert(l.events, i, event{at, do})
}

// Sleep lets time pass.
func (l *Loop) Sleep(d time.Duration) {
	woken := false
	l.After(d, func() { woken = true })
	for !woken {
		l.step()
	}
}

func (l *Loop) step() {
	e := l.events[len(l.events)-1]
	l.events = l.events[:len(l.events)-1]
	l.now = e.at
	e.do()
}

// Run does a job.
func (l *Loop) Run(job sim.Case, s *sim.Server) sim.Result {
	transports := max(job.Transports, 1)
	for len(l.clients) < transports {
		// The longest wait has to fit the Retry-After of an hour's window.
		cfg := &pacer.Config{MaxInFlight: 16, MaxWait: 6 * time.Hour}
		l.clients = append(l.clients, &client{Scheduler: pacer.NewScheduler(cfg)})
	}
	start, earlier := l.now, len(s.Events())
	var begun, ended, failures int
	var next func(*client)
	next = func(cl *client) {
		if begun == job.Calls {
			return
		}
		c := &call{client: cl, server: s, path: job.PathOf(begun)}
		c.Demand = budget.Request{Route: path.Dir(c.path), Cost: 1}
		if job.Stated {
			c.Demand.Cost = job.Policy.Cost(c.path)
		}
		c.done = func(served bool) {
			c.over = true
			ended++
			if !served {
				failures++
			}
			l.After(0, func() { next(cl) })
		}
		begun++
		if l.Patience != nil {
			l.After(l.Patience(), func() { l.cancel(c) })
		}
		l.join(c)
	}
	for caller := range cmp.Or(job.Callers, 64) {
		next(l.clients[caller%transports])
	}
	for ended < job.Calls {
		l.step()
	}
	return job.Result(l.now.Sub(start), failures, s.Events()[earlier:])
}

func (l *Loop) join(c *call) {
	c.client.Join(l.now, &c.Place)
	c.client.waiting = append(c.client.waiting, c)
	l.dispatch(c.client)
}

func (l *Loop) dispatch(cl *client) {
	wake := cl.Dispatch(l.now)
	if !wake.IsZero() && !wake.Equal(cl.wake) {
		l.After(wake.Sub(l.now), func() {
			if cl.wake.Equal(wake) {
				l.dispatch(cl)
			}
		})
	}
	cl.wake = wake
	cl.waiting = slices.DeleteFunc(cl.waiting, func(c *call) bool {
		pass, denied, over := c.Outcome()
		switch {
		case c.over:
		case denied != nil:
			c.done(false)
		case over:
			l.send(c, pass)
		}
		return over
	})
}

func (l *Loop) cancel(c *call) {
	switch {
	case c.over:
		return
	case c.pass != nil:
		c.client.Settle(l.now, *c.pass, pacer.Verdict{})
	default:
		c.client.Leave(&c.Place)
	}
	c.done(false)
	l.dispatch(c.client)
}

func (l *Loop) send(c *call, pass pacer.Pass) {
	c.pass = &pass
	l.After(c.server.Delay(), func() {
		if c.over {
			return
		}
		resp, work := c.server.Serve(c.path)
		l.After(work+c.server.Delay(), func() { l.receive(c, resp) })
	})
}

func (l *Loop) receive(c *call, resp *http.Response) {
	if c.over {
		return
	}
	pass := *c.pass
	c.pass = nil
	v := pacer.Read(l.now, resp, false, &l.parser)
	v.Expected = pass.Expects(v)
	c.client.Settle(l.now, pass, v)
	if v.Refused() {
		l.join(c)
		return
	}
	c.done(resp.StatusCode == http.StatusOK)
	l.dispatch(c.client)
}
