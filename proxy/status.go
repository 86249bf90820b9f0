package proxy

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// serveText answers with a page about the proxy itself.
func serveText(w http.ResponseWriter, r *http.Request, contentType, text string) {
	if !isRead(r) {
		w.Header().Set("Allow", "GET, HEAD, OPTIONS")
		newProblem(http.StatusMethodNotAllowed, "This page can only be read.").write(w)
		return
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, text) // the caller may have gone
}

// metrics returns the statistics in Prometheus's text format. They have no
// labels, as what tells one budget from another is a caller's key.
func (p *proxy) metrics() string {
	var text strings.Builder
	add := func(kind, name, help string, value float64) {
		fmt.Fprintf(&text, "# HELP atlas_%[1]s %[2]s\n# TYPE atlas_%[1]s %[3]s\natlas_%[1]s %[4]s\n",
			name, help, kind, strconv.FormatFloat(value, 'f', -1, 64))
	}
	counter := func(name, help string, n int64) { add("counter", name+"_total", help, float64(n)) }
	gauge := func(name, help string, n int) { add("gauge", name, help, float64(n)) }

	s := p.transport.Stats()
	counter("requests_sent", "Requests sent to the API, retries included.", s.Sent)
	counter("requests_retried", "Requests that were sent again.", s.Retried)
	counter("requests_refused", "Requests that the API refused as over the limit or busy.", s.Refused)
	counter("requests_revalidated", "Requests that the API answered 304.", s.Revalidated)
	counter("tokens_spent", "Tokens that the requests are believed to have taken.", s.Spent)
	counter("calls_cached", "Calls answered from the cache or by another call.", s.Cached)
	counter("calls_stale", "Calls answered with a stale entry.", s.Stale)
	counter("calls_failed", "Calls that ended in a refusal, a 5xx or an error.", s.Failed)
	counter("calls_turned_away", "Calls answered 503 as the proxy was full.", p.turnedAway.Load())
	add("counter", "queue_wait_seconds_total", "Time in the queue, summed over calls.", s.Waited.Seconds())

	var inFlight, queued int
	for _, b := range s.Budgets {
		inFlight += b.InFlight
		queued += b.Queued
	}
	gauge("calls_active", "Calls that the proxy is serving.", int(p.calls.Load()))
	gauge("requests_in_flight", "Requests that await the API's answer.", inFlight)
	gauge("requests_queued", "Requests that await their turn.", queued)

	if known := slices.DeleteFunc(s.Budgets, func(b atlas.Budget) bool { return b.Limit == 0 }); len(known) > 0 {
		least := slices.MinFunc(known, func(a, b atlas.Budget) int { return cmp.Compare(a.Remaining, b.Remaining) })
		gauge("budget_remaining_tokens", "Tokens left in the budget that has the fewest.", least.Remaining)
		gauge("budget_limit_tokens", "The size of that budget.", least.Limit)
	}
	return text.String()
}
