package mockserver

import (
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// A Request is an entry in the server's log. Credentials and signatures are
// replaced by "REDACTED".
type Request struct {
	Time   time.Time // of arrival
	ID     string    // as in the answer's X-Request-Id
	Method string
	Path   string // decoded, and including /v1
	Query  url.Values
	Target string // the path and query as they were sent, with any byte beyond ASCII percent-encoded
	Header http.Header
	Caller string // an address, or "caller:" and an id
	Status int    // 0 if the request ended without an answer
	Tokens int    // taken from the caller's bucket; 0 while the limiter is off
	Fault  Fault  // the effects that faults had on it; zero if there were none
}

type requestLog struct {
	mu       sync.Mutex
	limit    int
	requests []Request
	total    int
	spent    int
}

// Requests returns the requests answered since the start or [Server.ResetLog],
// oldest answer first. A request is logged before its client sees the answer.
// Health checks and the control routes are left out.
func (s *Server) Requests() []Request {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return append([]Request(nil), s.log.requests...)
}

// Spent returns the tokens taken since the start or [Server.ResetLog].
func (s *Server) Spent() int {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.spent
}

// ResetLog forgets the requests so far and what they cost. Buckets are untouched.
func (s *Server) ResetLog() {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	s.log.requests, s.log.total, s.log.spent = nil, 0, 0
}

func (l *requestLog) add(r Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total++
	l.spent += r.Tokens
	l.requests = append(l.requests, r)
	l.requests = l.requests[max(0, len(l.requests)-l.limit):]
}

func (c *call) writeHeader(status int) {
	c.record(status)
	c.w.WriteHeader(status)
}

// record logs the call, the first time it is called.
func (c *call) record(status int) {
	if c.recorded {
		return
	}
	c.recorded = true
	if c.fault.Body != 0 && !c.damaged {
		c.server.faults.refund(c.faultID)
		c.fault = Fault{Latency: c.fault.Latency}
	}
	request := Request{
		Time:   c.arrived,
		ID:     c.id,
		Method: c.r.Method,
		Path:   c.r.URL.Path,
		Query:  redact(c.query),
		Target: loggedTarget(c.r.URL),
		Header: redact(c.r.Header),
		Caller: c.caller,
		Status: status,
		Tokens: c.spent,
		Fault:  c.fault.effects(),
	}
	c.server.activity.count(request.outcome())
	c.server.log.add(request)

	level, message := slog.LevelDebug, "answered"
	if status >= http.StatusBadRequest {
		level, message = slog.LevelInfo, "rejected"
	}
	c.server.config.logger.LogAttrs(c.r.Context(), level, message,
		slog.String("method", c.r.Method),
		slog.String("path", c.r.URL.EscapedPath()),
		slog.Int("status", status),
		slog.String("code", c.code),
		slog.String("caller", c.caller),
		slog.Int("tokens", c.spent))
}
