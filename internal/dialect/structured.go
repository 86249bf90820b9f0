package dialect

import (
	"strconv"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"
)

// A policy is one item of RateLimit-Policy.
type policy struct {
	name      string // empty before draft 08
	partition string
	limit     float64
	window    time.Duration
	requests  bool // whether it counts requests, not bytes or connections
}

type policyField struct {
	text     string
	policies []policy
}

func parsePolicies(text string) []policy {
	var policies []policy
	for _, item := range items(text) {
		p := policy{partition: partition(item), requests: true}
		var ok bool
		p.name, ok = name(item.Value)
		if ok {
			p.limit, ok = param(item, "q")
		} else {
			p.limit, ok = count(item.Value)
		}
		if !ok {
			continue
		}
		if w, ok := param(item, "w"); ok {
			p.window = seconds(w)
		}
		if qu, ok := item.Params.Get("qu"); ok {
			unit, _ := name(qu)
			p.requests = unit == "requests" || unit == "request"
		}
		policies = append(policies, p)
	}
	return policies
}

// namedItems reads drafts 08 to 12: "api";r=7;t=12 or "api";a=7;w=12.
// It reports whether the field was in that form.
func namedItems(text string, policies []policy) (quotas []Quota, found bool) {
	if id, remaining, reset, ok := usualItem(text); ok {
		if p := policyNamed(policies, id, ""); p.requests {
			quotas = []Quota{{Name: id, Limit: p.limit, Window: p.window, Remaining: remaining, Reset: seconds(reset)}}
		}
		return quotas, true
	}
	for _, item := range items(text) {
		id, named := name(item.Value)
		remaining, ok := param(item, "r", "a")
		if !named || !ok {
			continue
		}
		found = true
		pk := partition(item)
		p := policyNamed(policies, id, pk)
		if !p.requests {
			continue
		}
		q := Quota{
			Name: id, Partition: pk, Partial: pk != "",
			Limit: p.limit, Window: p.window, Remaining: remaining, Reset: Unknown,
		}
		if t, ok := param(item, "t", "w"); ok {
			q.Reset = seconds(t)
		}
		q.Cost, _ = param(item, "c")
		quotas = append(quotas, q)
	}
	return quotas, found
}

// usualItem reads exactly "name";r=7;t=12, which comes with every answer of the
// Atlas, in a tenth of the time that the general parser takes.
func usualItem(text string) (name string, remaining, reset float64, ok bool) {
	const maxDigits = 15
	text, quoted := strings.CutPrefix(text, `"`)
	name, text, _ = strings.Cut(text, `";r=`)
	r, t, _ := strings.Cut(text, ";t=")
	left, errLeft := strconv.ParseUint(r, 10, 64)
	after, errAfter := strconv.ParseUint(t, 10, 64)
	plain := !strings.ContainsFunc(name, func(c rune) bool { return c < 'a' || c > 'z' })
	return name, float64(left), float64(after), quoted && plain && errLeft == nil && errAfter == nil && max(len(r), len(t)) <= maxDigits
}

func policyNamed(policies []policy, name, partition string) policy {
	for _, p := range policies {
		if p.name == name && (p.partition == partition || p.partition == "" || partition == "") {
			return p
		}
	}
	return policy{limit: Unknown, requests: true}
}

// dictionary reads draft 07: limit=40, remaining=7, reset=12.
func dictionary(text string, policies []policy) (Quota, bool) {
	dict, err := httpsfv.UnmarshalDictionary([]string{text})
	if err != nil {
		return Quota{}, false
	}
	member := func(key string) (float64, bool) {
		m, _ := dict.Get(key)
		item, _ := m.(httpsfv.Item)
		return count(item.Value)
	}
	remaining, ok := member("remaining")
	if !ok {
		return Quota{}, false
	}
	q := Quota{Limit: Unknown, Remaining: remaining, Reset: Unknown}
	if limit, ok := member("limit"); ok {
		q.Limit = limit
	}
	if reset, ok := member("reset"); ok {
		q.Reset = seconds(reset)
	}
	return q.joinByLimit(policies), true
}

// joinByLimit completes a quota of the dialects without names, where the
// limit is all that links it to its policy.
func (q Quota) joinByLimit(policies []policy) Quota {
	for _, p := range policies {
		if p.limit == q.Limit && p.requests && p.window > 0 {
			q.Window = p.window
			break
		}
	}
	return q
}

func items(text string) []httpsfv.Item {
	list, err := httpsfv.UnmarshalList([]string{text})
	if err != nil {
		return nil
	}
	items := make([]httpsfv.Item, 0, len(list))
	for _, member := range list {
		if item, ok := member.(httpsfv.Item); ok {
			items = append(items, item)
		}
	}
	return items
}

// param returns the first of the keys that holds a count.
func param(item httpsfv.Item, keys ...string) (float64, bool) {
	for _, key := range keys {
		if v, ok := item.Params.Get(key); ok {
			return count(v)
		}
	}
	return 0, false
}

func count(v any) (float64, bool) {
	if n, ok := v.(int64); ok && n >= 0 {
		return float64(n), true
	}
	return 0, false
}

func name(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return strings.ToLower(v), true
	case httpsfv.Token:
		return strings.ToLower(string(v)), true
	}
	return "", false
}

func partition(item httpsfv.Item) string {
	v, _ := item.Params.Get("pk")
	if pk, ok := v.([]byte); ok {
		return "/" + string(pk)
	}
	return ""
}
