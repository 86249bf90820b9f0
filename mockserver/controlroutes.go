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
	Bucket  reading      `json:"bucket"`
	Faults  []faultState `json:"faults"`
}

type faultState struct {
	Fault    string `json:"fault"`
	Applied  int    `json:"applied"`
	Finished bool   `json:"finished"`
}

func (s *Server) summary() summary {
	bucket, _ := s.activity.snapshot()
	faults := []faultState{}
	for _, f := range s.faults.list() {
		faults = append(faults, faultState{f.text(), f.fired, f.finished()})
	}
	return summary{s.config.profile, s.Release(), bucket, faults}
}

func (s *Server) getState(*http.Request, []byte) (any, error) {
	_, seconds := s.activity.snapshot()
	return struct {
		summary
		Seconds []second `json:"seconds"`
	}{s.summary(), seconds}, nil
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

// putTokens sets every bucket in use, as a program in a container does not call from loopback.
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
	s.callers.Add(limiter.Address(r, s.config.hops), s.config.addressPolicy())
	return s.afterSettingBuckets(s.setTokens(*given.Tokens, s.knownBuckets()))
}

func (s *Server) postReset(*http.Request, []byte) (any, error) {
	return s.afterSettingBuckets(s.Reset())
}

func (s *Server) afterSettingBuckets(err error) (any, error) {
	if err != nil {
		return nil, api.NewProblem(http.StatusServiceUnavailable, "Limiter Unavailable", "The buckets could not be set: %v", err)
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
	Status  int        `json:"status"`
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
		entries = append(entries, logEntry{r.Time.UTC().Truncate(time.Millisecond), r.Method, r.Path, r.Query, r.Status, outcomeOf(r.Status), r.Tokens, r.ID, r.Caller})
	}
	return struct {
		Requests []logEntry `json:"requests"`
		Total    int        `json:"total"`
		Spent    int        `json:"spent"`
	}{entries, s.log.total, s.log.spent}, nil
}

func (s *Server) deleteRequests(*http.Request, []byte) (any, error) {
	s.ResetLog()
	return s.summary(), nil
}
