package dialect

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A fieldSet is one policy in a dialect that gives each figure a header of its own.
type fieldSet struct {
	prefix string // up to the word RateLimit, such as "X-" or a vendor's name
	unit   string // such as "Requests" or "Minute", or ""

	limit, remaining, reset, resetAfter string
}

// cutField splits a canonical header name around the word RateLimit.
func cutField(name string) (prefix, rest string, ok bool) {
	for _, word := range [...]string{"Ratelimit", "Rate-Limit"} {
		if i := strings.Index(name, word); i >= 0 {
			return name[:i+len(word)], name[i+len(word):], true
		}
	}
	return "", "", false
}

// fieldSets gathers the headers by policy, the preferred dialect first. After
// RateLimit a name has a figure, and may have a unit on either side of that.
// Any other word, such as Tokens, shows that it does not count requests.
func fieldSets(h http.Header) (sets []fieldSet) {
	for name := range h {
		prefix, rest, ok := cutField(name)
		if !ok {
			continue
		}
		var figure, unit string
		for word := range strings.SplitSeq(rest, "-") {
			switch word {
			case "Requests", "Request", "Second", "Minute", "Hour", "Day", "Week", "Month":
				unit += word
			default:
				figure += word
			}
		}
		i := slices.IndexFunc(sets, func(s fieldSet) bool { return s.prefix == prefix && s.unit == unit })
		if i < 0 && len(sets) == maxFieldSets {
			return nil
		}
		if i < 0 {
			i, sets = len(sets), append(sets, fieldSet{prefix: prefix, unit: unit})
		}
		switch figure {
		case "Limit":
			sets[i].limit = field(h, name)
		case "Remaining", "Remain":
			sets[i].remaining = field(h, name)
		case "Reset":
			sets[i].reset = field(h, name)
		case "ResetAfter":
			sets[i].resetAfter = field(h, name)
		}
	}
	slices.SortFunc(sets, func(a, b fieldSet) int {
		return cmp.Or(len(a.prefix)-len(b.prefix), strings.Compare(a.prefix, b.prefix), strings.Compare(a.unit, b.unit))
	})
	return sets
}

// maxFieldSets bounds the work that an answer's headers can cause.
const maxFieldSets = 64

// separateFields reads the policies of the first such dialect that states any.
func separateFields(h http.Header, policies []policy, now time.Time) (quotas []Quota) {
	var prefix string
	for _, set := range fieldSets(h) {
		if quotas != nil && set.prefix != prefix {
			break
		}
		if quota, ok := set.read(h, policies, now); ok {
			prefix, quotas = set.prefix, append(quotas, quota)
		}
	}
	return quotas
}

// LoneReset returns the longest wait until a reset, for a refusal that shows no quota.
func LoneReset(h http.Header, now time.Time) (longest time.Duration) {
	for _, set := range fieldSets(h) {
		reset, _ := set.untilReset(h, now)
		longest = max(longest, reset)
	}
	return longest
}

func (s fieldSet) read(h http.Header, policies []policy, now time.Time) (Quota, bool) {
	remaining, ok := lowest(s.remaining)
	if !ok {
		return Quota{}, false
	}
	resource := cmp.Or(field(h, "X-Ratelimit-Resource"), field(h, "X-Ratelimit-Bucket"))
	q := Quota{
		Name: strings.Trim(resource+"-"+strings.ToLower(s.unit), "-"), Partial: resource != "",
		Limit: Unknown, Remaining: remaining,
	}

	// Up to draft 03 the policies follow the limit: 40, 40;w=30.
	limit, appended, _ := strings.Cut(s.limit, ",")
	if limit, ok := number(limit); ok {
		q.Limit = limit
	}
	if appended != "" && policies == nil {
		policies = parsePolicies(strings.TrimSpace(appended))
	}
	q.Reset, q.Absolute = s.untilReset(h, now)
	return q.joinByLimit(policies), true
}

func (s fieldSet) untilReset(h http.Header, now time.Time) (_ time.Duration, absolute bool) {
	if after, ok := number(s.resetAfter); ok {
		return seconds(after), false
	}
	return parseReset(s.reset, h, now)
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
