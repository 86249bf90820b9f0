package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
)

// A Fault makes some requests go wrong. The first group of fields says which,
// and the second says how.
type Fault struct {
	// Route is a path, with or without /v1, in which * stands for any text and {name}
	// for one segment: "/exports" is the index, and "/exports/*" or "/exports/{id}" every
	// export. Empty matches all. It is an error if no route has such a path and the Method.
	Route  string
	Method string  // empty matches all but a browser's preflight requests
	Skip   int     // matching requests to let through first
	Count  int     // requests to affect; 0 means no end
	Chance float64 // of affecting each matching request, seeded by [WithSeed]; 0 means always

	// Latency delays the request, which holds its slot meanwhile. It may be
	// combined with any one of Status, Reset and Body.
	Latency time.Duration
	// Status answers with this error instead, free and with no budget headers.
	Status int
	// RetryAfter adds that header to Status, in seconds rounded up.
	RetryAfter time.Duration
	// Reset drops the connection with no answer and no charge.
	Reset bool
	// Body damages the body of a successful answer. An answer that has no such
	// body, or one of no more than After bytes, does not use up Count.
	Body BodyFault
	// After is the number of bytes that arrive unharmed; 0 means half of them.
	After int64
	// StallFor ends a [Stall]; 0 means that it lasts until the client gives up.
	StallFor time.Duration
}

// A BodyFault is a way of damaging a response body.
type BodyFault int

const (
	// Cut drops the connection part of the way through the bytes on the wire.
	Cut BodyFault = iota + 1
	// Stall goes silent part of the way through the bytes on the wire.
	Stall
	// Corrupt changes one digit before compression, so that only a hash can tell.
	Corrupt
)

// arm checks the fault, and readies it for a server.
func (f Fault) arm() (armedFault, error) {
	pattern, err := api.ParsePattern(f.Route, f.Method)
	return armedFault{Fault: f, pattern: pattern}, cmp.Or(f.checkEffect(), err)
}

func (f Fault) validate() error {
	_, err := f.arm()
	return err
}

func (f Fault) checkEffect() error {
	outcomes := 0
	for _, chosen := range []bool{f.Status != 0, f.Reset, f.Body != 0} {
		if chosen {
			outcomes++
		}
	}
	switch {
	case outcomes > 1:
		return errors.New("only one of a status, a reset and a body fault can apply")
	case outcomes == 0 && f.Latency == 0:
		return errors.New("it does nothing: give a status, a reset, a body fault or latency")
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return fmt.Errorf("status %d is not from 400 to 599", f.Status)
	case f.RetryAfter != 0 && f.Status == 0:
		return errors.New("a Retry-After needs a status")
	case f.Body < 0 || f.Body > Corrupt:
		return fmt.Errorf("unknown body fault %d", f.Body)
	case f.Body != 0 && slices.Contains([]string{http.MethodHead, http.MethodOptions}, strings.ToUpper(f.Method)):
		return fmt.Errorf("an answer to %s has no body to damage", f.Method)
	case !finite(f.Chance) || f.Chance < 0 || f.Chance > 1:
		return fmt.Errorf("chance %v is not from 0 to 1", f.Chance)
	case min(f.Skip, f.Count) < 0 || f.After < 0 || min(f.Latency, f.RetryAfter, f.StallFor) < 0:
		return errors.New("a count or a duration is negative")
	}
	return nil
}

// effects returns the fault without the fields that pick requests.
func (f Fault) effects() Fault {
	f.Route, f.Method, f.Skip, f.Count, f.Chance = "", "", 0, 0, 0
	return f
}

// Inject adds a fault. A request gets the earliest that applies to it, and
// the latency of any before that one that only delay.
//
// Inject panics if the fault is malformed or could never apply, as that is a
// mistake in the test; [WithFaults] returns an error instead.
func (s *Server) Inject(f Fault) {
	armed, err := f.arm()
	if err != nil {
		panic("mockserver: bad fault: " + err.Error())
	}
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.add(armed)
}

// ClearFaults removes every fault. Requests already affected stay so.
func (s *Server) ClearFaults() {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.armed = nil
}

type faults struct {
	mu     sync.Mutex
	armed  []armedFault
	lastID int
	random *rand.Rand
}

type armedFault struct {
	Fault
	pattern     api.Pattern
	id          int
	seen, fired int
}

func (f armedFault) matches(r *http.Request) bool {
	// A browser hides the answer to a preflight, so the code under test would never see the fault.
	return (strings.EqualFold(f.Method, r.Method) || (f.Method == "" && !isPreflight(r))) &&
		f.pattern.Matches(r.URL.Path)
}

func (f armedFault) finished() bool { return f.Count > 0 && f.fired == f.Count }

// reset replaces the faults, and starts their chances again.
func (fs *faults) reset(initial []armedFault, seed uint64) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.armed, fs.random = nil, rand.New(rand.NewPCG(seed, 0))
	for _, f := range initial {
		fs.add(f)
	}
}

// add needs the lock to be held.
func (fs *faults) add(f armedFault) {
	fs.lastID++
	f.id = fs.lastID
	fs.armed = append(fs.armed, f)
}

// remove reports whether there was a fault with the id.
func (fs *faults) remove(id int) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	before := len(fs.armed)
	fs.armed = slices.DeleteFunc(fs.armed, func(f armedFault) bool { return f.id == id })
	return len(fs.armed) < before
}

// refund takes back one use of a body fault that found nothing to damage.
func (fs *faults) refund(id int) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if i := slices.IndexFunc(fs.armed, func(f armedFault) bool { return f.id == id }); i >= 0 {
		fs.armed[i].fired--
	}
}

func (fs *faults) list() []armedFault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.Clone(fs.armed)
}

// next returns the fault that applies to r, which is usually the zero Fault, and its id unless it only delays.
func (fs *faults) next(r *http.Request) (Fault, int) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	var latency time.Duration
	for i := range fs.armed {
		f := &fs.armed[i]
		if !f.matches(r) || f.finished() {
			continue
		}
		f.seen++
		if f.seen <= f.Skip || (f.Chance > 0 && fs.random.Float64() >= f.Chance) {
			continue
		}
		f.fired++
		latency += f.Latency
		if f.Status != 0 || f.Reset || f.Body != 0 {
			fault := f.Fault
			fault.Latency = latency
			return fault, f.id
		}
	}
	return Fault{Latency: latency}, 0
}

// applyFault applies the part of a fault that comes before the answer.
func (c *call) applyFault() error {
	c.fault, c.faultID = c.server.faults.next(c.r)
	f := c.fault
	if f.Latency > 0 {
		c.pause(time.After(f.Latency))
	}
	if f.Reset {
		c.abort()
	}
	if f.Status == 0 {
		return nil
	}
	if f.RetryAfter > 0 {
		c.w.Header().Set("Retry-After", strconv.FormatInt(int64((f.RetryAfter-1)/time.Second)+1, 10))
	}
	return api.NewProblem(f.Status, cmp.Or(http.StatusText(f.Status), "Fault"),
		"This fault was injected into the mock.")
}

// pause waits for the timer, and abandons the call if the client leaves first.
func (c *call) pause(timer <-chan time.Time) {
	select {
	case <-timer:
	case <-c.r.Context().Done():
		c.abort()
	}
}

// abort drops the connection, in the way that net/http provides.
func (c *call) abort() { panic(http.ErrAbortHandler) }
