package contract

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/atlasgo/atlas-go/internal/routes"
)

const maxTokens = 300

var errOverBudget = fmt.Errorf("not sent, as the test may spend only %d tokens", maxTokens)

// A meter is the transport of every request. It keeps the run within its tokens, and checks each answer's headers.
//
// No header says what a request cost. So the meter sends one request at a time,
// and only to a full bucket: what is then missing from the bucket is the cost.
type meter struct {
	*report
	base *url.URL
	next http.RoundTripper

	turn       chan struct{} // a lock that synctest can see a request wait for
	fullAt     time.Time     // when every bucket seen will be full again
	costsShown bool          // each bucket has been seen, and refills fast enough to wait for
	excess     int           // the most that a request has cost beyond what is documented
	refill     float64       // tokens a second
}

func (m *meter) RoundTrip(req *http.Request) (*http.Response, error) {
	path, isAPI := strings.CutPrefix(req.URL.EscapedPath(), m.base.EscapedPath())
	if !isAPI || req.URL.Host != m.base.Host { // map files may be on another host
		return m.next.RoundTrip(req)
	}
	route := routes.Find(path)
	cost := route.Cost(req.URL.Query())

	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	if m.tokens+cost+m.excess > maxTokens {
		return nil, errOverBudget
	}
	if m.costsShown {
		select {
		case <-time.After(time.Until(m.fullAt)):
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
	}
	m.requests++
	resp, err := m.next.RoundTrip(req)
	if err != nil {
		m.tokens += cost // it may have been charged
		return nil, err
	}
	where := req.Method + " " + cmp.Or(route.Pattern, path)
	if resp.StatusCode >= http.StatusBadRequest && resp.Header.Get("RateLimit") == "" {
		return resp, nil // such as a busy server's, which is free
	}
	m.checkHeaders(where, req, resp)
	m.tokens += m.checkBudget(where, resp, cost)
	return resp, nil
}

func (m *meter) checkHeaders(where string, req *http.Request, resp *http.Response) {
	names := []string{"Atlas-Release", "X-Request-Id"}
	if req.Method == http.MethodGet && resp.StatusCode == http.StatusOK {
		names = append(names, "ETag", "Cache-Control")
	}
	for _, name := range names {
		if resp.Header.Get(name) == "" {
			m.differs(where, "the header "+name, "")
		}
	}
	m.release = cmp.Or(resp.Header.Get("Atlas-Release"), m.release)
}

// checkBudget checks the limiter's headers, and returns the tokens that were taken.
func (m *meter) checkBudget(where string, resp *http.Response, documented int) int {
	capacity, window, okPolicy := integers(resp.Header, "RateLimit-Policy", "q", "w")
	left, untilFull, okBudget := integers(resp.Header, "RateLimit", "r", "t")
	if !okPolicy || capacity == 0 || window == 0 {
		m.differs(where, `RateLimit-Policy like "default";q=600;w=60`, shape(resp.Header.Get("RateLimit-Policy")))
		return documented
	}
	if !okBudget || left > capacity {
		m.differs(where, `RateLimit like "default";r=599;t=1`, shape(resp.Header.Get("RateLimit")))
		return documented
	}
	m.refill = float64(capacity) / float64(window)
	missing := capacity - left
	seconds := float64(missing) / m.refill
	if fullAt := time.Now().Add(time.Duration(seconds*float64(time.Second)) +
		time.Millisecond); fullAt.After(m.fullAt) {
		m.fullAt = fullAt
	}
	// Each of r, t and w is rounded.
	if t := float64(untilFull); t > seconds+1 || t < seconds-1-1/m.refill {
		m.differs(where, "t in RateLimit to be the seconds until the bucket is full", "another time")
	}
	switch {
	case resp.StatusCode == http.StatusTooManyRequests:
		if resp.Header.Get("Retry-After") == "" {
			m.differs(where, "Retry-After with a 429", "")
		}
		return 0
	case !m.costsShown:
		return documented
	}
	m.equal(where, "cost, if nothing else uses this address's bucket", min(documented, capacity), missing)
	m.excess = max(m.excess, missing-documented)
	return missing
}

// integers returns two parameters of the first item of a header, and whether both are there and not negative.
func integers(header http.Header, name, first, second string) (a, b int, ok bool) {
	list, err := httpsfv.UnmarshalList(header.Values(name))
	if err != nil || len(list) == 0 {
		return 0, 0, false
	}
	item, ok := list[0].(httpsfv.Item)
	if !ok {
		return 0, 0, false
	}
	get := func(key string) int {
		value, _ := item.Params.Get(key)
		n, isInteger := value.(int64)
		ok = ok && isInteger && n >= 0
		return int(n)
	}
	a, b = get(first), get(second)
	return a, b, ok
}

var digits = regexp.MustCompile(`\d+`)

// shape leaves the numbers out of a header, so that one row of the table stands for every answer.
func shape(header string) string { return digits.ReplaceAllString(header, "N") }
