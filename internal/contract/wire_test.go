package contract

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"

	"github.com/atlasgo/atlas-go/internal/routes"
)

// An answer is a response that has not been through the client.
type answer struct {
	status int
	header http.Header
	body   []byte

	// The members of an envelope, or of a problem document.
	APIVersion, AtlasRelease, Code string
	Data                           json.RawMessage
	Meta                           struct{ NextCursor *string }
}

// get asks for a target below the base URL, with If-None-Match if etag is given. It notes any status but want.
func (r *run) get(target, etag string, want int) (a answer, ok bool) {
	const mostBytes = 16 << 20
	where := "GET " + target
	req, err := http.NewRequestWithContext(r.ctx, http.MethodGet, r.meter.base.String()+target, nil)
	if !r.succeeded(where, err) {
		return a, false
	}
	req.Header.Set("Accept-Encoding", "identity")
	if etag != "" {
		req.Header.Set("If-None-Match", etag)
		where += " with its ETag"
	}
	resp, err := (&http.Client{Transport: r.meter, Timeout: patience}).Do(req)
	if !r.succeeded(where, err) {
		return a, false
	}
	defer resp.Body.Close()
	a = answer{status: resp.StatusCode, header: resp.Header}
	a.body, err = io.ReadAll(io.LimitReader(resp.Body, mostBytes))
	if !r.succeeded(where, err) || !r.equal(where, "status", want, a.status) {
		return a, false
	}
	return a, want == http.StatusNotModified || r.succeeded(where, json.Unmarshal(a.body, &a))
}

// meetBuckets lets the meter see how full each worker's bucket is, and reports whether the server answers at all.
func (r *run) meetBuckets() bool {
	const requests = 6 // the service has two workers, and does not use them strictly in turn
	for range requests {
		if _, ok := r.get("/atlas-release", "", http.StatusOK); !ok {
			return false
		}
	}
	r.meter.costsShown = r.meter.refill >= 1
	if !r.meter.costsShown {
		r.unchecked = append(r.unchecked, "costs (they need a bucket that gains a token a second)")
	}
	return true
}

func (r *run) checkCaching() {
	const target, where = "/boundaries", "GET /boundaries"
	a, ok := r.get(target, "", http.StatusOK)
	if !ok {
		return
	}
	hash := sha256.Sum256(a.body)
	etag := a.header.Get("ETag")
	r.equal(where, "ETag", `"sha256-`+base64.RawURLEncoding.EncodeToString(hash[:])+`"`, etag)
	r.equal(where, "Cache-Control", "public, max-age=300, must-revalidate", a.header.Get("Cache-Control"))
	r.equal(where, "apiVersion", "v1", a.APIVersion)
	r.equal(where, "atlasRelease as in the header", a.header.Get("Atlas-Release"), a.AtlasRelease)
	r.equal(where, "nextCursor on a last page", nil, a.Meta.NextCursor)
	if etag != "" {
		r.get(target, etag, http.StatusNotModified)
	}
}

func (r *run) checkPaging() {
	const where = "GET /areas"
	page := func(query string) (ids []string, next *string) {
		a, ok := r.get("/areas?"+query, "", http.StatusOK)
		var areas []struct{ ID string }
		if ok && r.succeeded(where, json.Unmarshal(a.Data, &areas)) {
			for _, area := range areas {
				ids = append(ids, area.ID)
			}
		}
		return ids, a.Meta.NextCursor
	}
	largest := routes.Find("/areas").LargestPage
	all, _ := page(fmt.Sprint("limit=", largest))
	start, next := page("limit=2")
	switch {
	case !r.equal(where, "rows in the largest page", largest, len(all)):
	case next == nil:
		r.differs(where, "a nextCursor", "")
	default:
		rest, _ := page("limit=3&cursor=" + url.QueryEscape(*next))
		r.equal(where, "two pages to have the rows of one", all[:5], append(start, rest...))
	}
	r.get(fmt.Sprint("/areas?limit=", largest+1), "", http.StatusBadRequest)
}

// checkProblems asks for the refusals that the client tells apart by their codes.
func (r *run) checkProblems() {
	for _, problem := range []struct{ target, code string }{
		{target: "/areas?cursor=none", code: "invalid_cursor"},
		{target: "/boundaries?unknown=1", code: "unknown_query_parameter"},
	} {
		if a, ok := r.get(problem.target, "", http.StatusBadRequest); ok {
			mediaType, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
			r.equal("GET "+problem.target, "Content-Type", "application/problem+json", mediaType)
			r.equal("GET "+problem.target, "code", problem.code, a.Code)
		}
	}
}
