package dialect

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Forever is where delays saturate. A few of them can be added without overflow.
const Forever = 50 * 365 * 24 * time.Hour

// RetryAfter returns the delay that a Retry-After header orders.
func RetryAfter(h http.Header, now time.Time) (time.Duration, bool) {
	text := strings.TrimSpace(h.Get("Retry-After"))
	if text == "" {
		return 0, false
	}
	if strings.Trim(text, "0123456789.") == "" {
		n, err := strconv.ParseFloat(text, 64)
		return seconds(n), err == nil || math.IsInf(n, 1)
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	return until(at, h, now), true
}

// Numbers from these sizes on are epoch times. Both fall in September 2001.
const (
	epochSeconds = 1e9
	epochMillis  = 1e12
)

var resetLayouts = []string{
	http.TimeFormat, time.RFC850, time.ANSIC,
	time.RFC3339, "2006-01-02T15:04Z07:00",
	"Mon Jan 02 2006 15:04:05 GMT-0700", // JavaScript, without the zone's name
}

func parseReset(text string, h http.Header, now time.Time) (time.Duration, bool) {
	if text == "" {
		return 0, false
	}
	if n, ok := number(text); ok {
		switch {
		case n >= epochMillis:
			return until(time.UnixMilli(int64(n)), h, now), true
		case n >= epochSeconds:
			return until(time.UnixMilli(int64(n*1000)), h, now), true
		}
		return seconds(n), true
	}
	if d, err := time.ParseDuration(text); err == nil {
		return min(d, Forever), d >= 0
	}
	text, _, _ = strings.Cut(text, " (")
	for _, layout := range resetLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return until(at, h, now), true
		}
	}
	return 0, false
}

// until measures an absolute time on the server's clock, so skew does no harm.
func until(at time.Time, h http.Header, now time.Time) time.Duration {
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		now = date
	}
	return min(max(at.Sub(now), 0), Forever)
}

func seconds(n float64) time.Duration {
	return time.Duration(min(n, Forever.Seconds()) * float64(time.Second))
}
