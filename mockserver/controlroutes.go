package mockserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// A summary is the answer to every control request that changes something.
type summary struct {
	Profile Profile      `json:"profile"`
	Release string       `json:"release"`
	Started time.Time    `json:"started"`
	Bucket  reading      `json:"bucket"` // the one that was charged last
	Drained bool         `json:"drained"`
	Faults  []faultState `json:"faults"`
}

type faultState struct {
	ID       int    `json:"id"`
	Fault    string `json:"fault"`
	Applied  int    `json:"applied"`
	Finished bool   `json:"finished"`
}

func (s *Server) summary() summary {
	bucket, _ := s.activity.snapshot()
	faults := []faultState{}
	for _, f := range s.faults.list() {
		faults = append(faults, faultState{ID: f.id, Fault: f.text(), Applied: f.fired, Finished: f.finished()})
	}
	return summary{
		Profile: s.config.profile,
		Release: s.Release(),
		Started: s.started.UTC(),
		Bucket:  bucket,
		Drained: s.drained.Load(),
		Faults:  faults,
	}
}

func (s *Server) getState(*http.Request, []byte) (any, error) {
	_, minute := s.activity.snapshot()
	return struct {
		summary
		lastMinute
	}{summary: s.summary(), lastMinute: minute}, nil
}

func (s *Server) postFault(_ *http.Request, body []byte) (any, error) {
	f, err := decodeFault(body)
	if err != nil {
		return nil, fmt.Errorf("bad fault: %w", err)
	}
	s.Inject(f)
	return s.summary(), nil
}

func (s *Server) deleteFaults(*http.Request, []byte) (any, error) {
	s.ClearFaults()
	return s.summary(), nil
}

func (s *Server) deleteFault(r *http.Request, _ []byte) (any, error) {
	if id, _ := api.WholeNumber(r.PathValue("id")); !s.faults.remove(id) {
		return nil, api.NewProblem(http.StatusNotFound, "Not Found", "There is no fault %q.", r.PathValue("id"))
	}
	return s.summary(), nil
}

func (s *Server) putTokens(r *http.Request, body []byte) (any, error) {
	var given struct {
		Tokens *int `json:"tokens"`
	}
	if err := decodeStrictly(body, &given); err != nil {
		return nil, err
	}
	if given.Tokens == nil || *given.Tokens < 0 {
		return nil, errors.New(`give a number of tokens that is not negative, as in {"tokens": 0}`)
	}
	return s.afterSettingBuckets(s.setTokens(*given.Tokens, s.bucketsInUse(r)))
}

func (s *Server) postDrain(r *http.Request, _ []byte) (any, error) {
	if !s.config.limitsAnyone() {
		return nil, errors.New("the limiter is off, so there is no bucket to drain")
	}
	return s.afterSettingBuckets(s.setBuckets(0, s.bucketsInUse(r), true))
}

// bucketsInUse includes the controller's own, as a program in a container does not call from loopback.
func (s *Server) bucketsInUse(r *http.Request) map[string]limiter.Policy {
	s.callers.Add(limiter.Address(r, s.config.hops), s.config.addressPolicy())
	return s.knownBuckets()
}

func (s *Server) postReset(*http.Request, []byte) (any, error) {
	return s.afterSettingBuckets(s.Reset())
}

func (s *Server) afterSettingBuckets(err error) (any, error) {
	if err != nil {
		return nil, api.NewProblem(http.StatusServiceUnavailable, "Limiter Unavailable",
			"The buckets could not be set: %v", err)
	}
	return s.summary(), nil
}

func (s *Server) postPublish(*http.Request, []byte) (any, error) {
	s.Publish()
	return s.summary(), nil
}

func (s *Server) postFixtures(_ *http.Request, body []byte) (any, error) {
	fixtures, err := ParseFixtures(body)
	if err != nil {
		return nil, err
	}
	if err := s.LoadFixtures(fixtures); err != nil {
		return nil, err
	}
	return s.summary(), nil
}

// A logEntry is a [Request] without its headers.
type logEntry struct {
	Time    time.Time  `json:"time"`
	Method  string     `json:"method"`
	Path    string     `json:"path"`
	Query   url.Values `json:"query"`
	Target  string     `json:"target"`
	Status  int        `json:"status"`
	Fault   string     `json:"fault,omitempty"`
	Outcome outcome    `json:"outcome"`
	Cost    int        `json:"cost"`
	ID      string     `json:"id"`
	Caller  string     `json:"caller"`
}

func (s *Server) getRequests(r *http.Request, _ []byte) (any, error) {
	last, ok := api.WholeNumber(r.URL.Query().Get("last"))
	if !r.URL.Query().Has("last") {
		last = s.log.limit
	} else if !ok {
		return nil, errors.New("last must be a whole number")
	}
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	entries := []logEntry{}
	for _, r := range s.log.requests[max(0, len(s.log.requests)-last):] {
		entries = append(entries, logEntry{
			Time:    r.Time.UTC().Truncate(time.Millisecond),
			Method:  r.Method,
			Path:    r.Path,
			Query:   r.Query,
			Target:  r.Target,
			Status:  r.Status,
			Fault:   r.Fault.text(),
			Outcome: r.outcome(),
			Cost:    r.Tokens,
			ID:      r.ID,
			Caller:  r.Caller,
		})
	}
	return struct {
		Requests []logEntry `json:"requests"`
		Total    int        `json:"total"`
		Spent    int        `json:"spent"`
	}{Requests: entries, Total: s.log.total, Spent: s.log.spent}, nil
}

func (s *Server) deleteRequests(*http.Request, []byte) (any, error) {
	s.ResetLog()
	return s.summary(), nil
}
