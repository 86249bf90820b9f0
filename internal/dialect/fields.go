package dialect

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// fieldNames are the headers of a dialect that gives each figure its own.
type fieldNames struct {
	suffix                              string
	limit, remaining, reset, resetAfter string
}

// families lists those dialects, the preferred first. Within a family each
// suffix is a policy of its own.
var families = [][]fieldNames{
	family("Ratelimit-", ""),
	family("X-Ratelimit-", "", "-Requests", "-Second", "-Minute", "-Hour", "-Day"),
	family("X-Rate-Limit-", ""),
}

func family(prefix string, suffixes ...string) []fieldNames {
	names := make([]fieldNames, len(suffixes))
	for i, s := range suffixes {
		names[i] = fieldNames{s, prefix + "Limit" + s, prefix + "Remaining" + s, prefix + "Reset" + s, prefix + "Reset-After" + s}
	}
	return names
}

func (n fieldNames) read(h http.Header, policies []policy, now time.Time) (Quota, bool) {
	remaining, ok := lowest(field(h, n.remaining))
	if !ok {
		return Quota{}, false
	}
	resource := cmp.Or(field(h, "X-Ratelimit-Resource"), field(h, "X-Ratelimit-Bucket"))
	q := Quota{
		Name: strings.TrimPrefix(resource+strings.ToLower(n.suffix), "-"), Partial: resource != "",
		Limit: Unknown, Remaining: remaining,
	}

	// Up to draft 03 the policies follow the limit: 40, 40;w=30.
	limit, appended, _ := strings.Cut(field(h, n.limit), ",")
	if limit, ok := number(limit); ok {
		q.Limit = limit
	}
	if appended != "" && policies == nil {
		policies = parsePolicies(strings.TrimSpace(appended))
	}

	if after, ok := number(field(h, n.resetAfter)); ok {
		q.Reset = seconds(after)
	} else {
		q.Reset, q.Absolute = parseReset(field(h, n.reset), h, now)
	}
	return q.joinByLimit(policies), true
}

// lowest reads a figure that a proxy may have repeated: "991, 98".
func lowest(text string) (float64, bool) {
	least := float64(maxNumber)
	for part := range strings.SplitSeq(text, ",") {
		n, ok := number(part)
		if !ok {
			return 0, false
		}
		least = min(least, n)
	}
	return least, true
}

const maxNumber = 1e15

// number reads plain decimals only, without any parameters after them.
func number(text string) (float64, bool) {
	text, _, _ = strings.Cut(text, ";")
	text = strings.TrimSpace(text)
	if text == "" || strings.Trim(text, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n > maxNumber {
		return 0, false
	}
	return n, true
}
