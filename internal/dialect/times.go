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

// RetryAfter returns the delay that a Retry-After header asks for.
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
	return until(at, serverTime(h, now)), true
}

var resetLayouts = []string{
	http.TimeFormat, time.RFC850, time.ANSIC,
	time.RFC3339, "2006-01-02T15:04Z07:00",
	"Mon Jan 02 2006 15:04:05 GMT-0700", // JavaScript, without the zone's name
}

// parseReset returns the delay until a reset, or Unknown, and whether the server
// gave it as a time.
func parseReset(text string, h http.Header, now time.Time) (_ time.Duration, absolute bool) {
	if text == "" {
		return Unknown, false
	}
	if n, ok := number(text); ok {
		// A number is whichever of a delay, epoch seconds and epoch milliseconds
		// it is nearest to in size. No delay is as long as a year.
		const year = 365 * 24 * 60 * 60
		if n < year {
			return seconds(n), false
		}
		date := serverTime(h, now)
		if n > float64(date.Unix())*math.Sqrt(1000) {
			n /= 1000
		}
		return until(time.UnixMilli(int64(math.Round(n*1000))), date), true
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return min(d, Forever), false
	}
	text, _, _ = strings.Cut(text, " (")
	for _, layout := range resetLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return until(at, serverTime(h, now)), true
		}
	}
	return Unknown, false
}

// serverTime returns an answer's Date, so that a skewed clock does no harm.
// Without one it is now, rounded down as Date would be.
func serverTime(h http.Header, now time.Time) time.Time {
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		return date
	}
	return now.Truncate(time.Second)
}

func until(at, now time.Time) time.Duration { return min(max(at.Sub(now), 0), Forever) }

func seconds(n float64) time.Duration {
	return time.Duration(min(n, Forever.Seconds()) * float64(time.Second))
}
