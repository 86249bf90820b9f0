package atlas

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/peterhellberg/link"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// Response describes an answer.
type Response struct {
	Status int
	Header http.Header

	Release     string // of the data, as sha256:<hex>
	RequestID   string
	Cache       CacheStatus
	Quota       *Quota       // nil if the server sent none, or was not asked
	Deprecation *Deprecation // nil unless the resource is deprecated

	Body       []byte          // all of it; nil for a download
	Data       json.RawMessage // the envelope's data, or else the body if it is JSON
	NextCursor string          // "" on the last page

	request *http.Request
}

// Quota is the budget as one answer stated it. Of several policies it is the
// one with the least left.
type Quota struct {
	Limit     int // 0 if it was not stated
	Remaining int
	Reset     time.Duration // until all of it is back; 0 if it was not stated
}

// Deprecation says that a resource is going away. Any field may be zero.
type Deprecation struct {
	Since     time.Time
	Sunset    time.Time // when it may stop answering
	Successor string    // a link to its replacement
}

func newResponse(raw *http.Response) *Response {
	h := raw.Header
	return &Response{
		Status: raw.StatusCode, Header: h, Release: h.Get(releaseHeader), RequestID: h.Get("X-Request-Id"),
		Cache: CacheStatus(h.Get(CacheStatusHeader)), Quota: quotaOf(h), Deprecation: deprecationOf(h),
	}
}

// unwrap takes the body out of its envelope, if it has one.
func (r *Response) unwrap() {
	var envelope struct {
		APIVersion, AtlasRelease string
		Data                     json.RawMessage
		Meta                     *struct{ NextCursor string }
	}
	err := json.Unmarshal(r.Body, &envelope)
	marked := envelope.APIVersion != "" || envelope.AtlasRelease != "" || envelope.Meta != nil
	if err == nil && envelope.Data != nil && (marked || hasOneMember(r.Body)) {
		r.Data = envelope.Data
		if envelope.Meta != nil {
			r.NextCursor = envelope.Meta.NextCursor
		}
		r.Release = cmp.Or(r.Release, envelope.AtlasRelease)
	} else if json.Valid(r.Body) {
		r.Data = r.Body
	}
}

func hasOneMember(object []byte) bool {
	var members map[string]json.RawMessage
	return json.Unmarshal(object, &members) == nil && len(members) == 1
}

func (r *Response) decode(out any) error {
	if r.Data == nil {
		return r.fault(fmt.Errorf("the answer is not valid JSON (Content-Type %q)", r.Header.Get("Content-Type")))
	}
	if err := json.Unmarshal(r.Data, out); err != nil {
		return r.fault(fmt.Errorf("decoding the answer: %w", err))
	}
	return nil
}

// fault names the request in an error about its answer.
func (r *Response) fault(err error) error {
	if r.request == nil { // a caller made it, for Items
		return err
	}
	return fmt.Errorf("%s %s: %w", r.request.Method, redact(r.request.URL), err)
}

func quotaOf(h http.Header) *Quota {
	quotas := new(dialect.Parser).Quotas(h, time.Now())
	if len(quotas) == 0 {
		return nil
	}
	q := slices.MinFunc(quotas, func(a, b dialect.Quota) int { return cmp.Compare(a.Remaining, b.Remaining) })
	return &Quota{Limit: int(max(q.Limit, 0)), Remaining: int(q.Remaining), Reset: max(q.Reset, 0)}
}

func deprecationOf(h http.Header) *Deprecation {
	since, sunset := h.Get("Deprecation"), h.Get("Sunset")
	if since == "" && sunset == "" {
		return nil
	}
	d := &Deprecation{Successor: linkOf(h, "successor-version")}
	d.Sunset, _ = http.ParseTime(sunset)
	if seconds, err := strconv.ParseInt(strings.TrimPrefix(since, "@"), 10, 64); err == nil {
		d.Since = time.Unix(seconds, 0).UTC()
	} else {
		d.Since, _ = http.ParseTime(since) // the drafts before RFC 9745
	}
	return d
}

func linkOf(h http.Header, relation string) string {
	for _, l := range link.Parse(strings.Join(h.Values("Link"), ", ")) {
		if slices.Contains(strings.Fields(strings.ToLower(l.Rel)), relation) {
			return l.URI
		}
	}
	return ""
}
