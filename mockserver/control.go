package mockserver

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

//go:embed live.html
var livePage string

// livePagePolicy keeps the page from loading anything, from parsing text as markup, and out of frames.
const livePagePolicy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; " +
	"connect-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// A controlRoute returns a value to send as JSON. An error that is not a problem is a 400.
type controlRoute func(r *http.Request, body []byte) (any, error)

func (s *Server) newControl() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /_mock/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", livePagePolicy)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, livePage) // the client has gone
	})
	for pattern, route := range map[string]controlRoute{
		"GET /_mock/state":          s.getState,
		"POST /_mock/faults":        s.postFault,
		"DELETE /_mock/faults":      s.deleteFaults,
		"DELETE /_mock/faults/{id}": s.deleteFault,
		"POST /_mock/drain":         s.postDrain,
		"PUT /_mock/tokens":         s.putTokens,
		"POST /_mock/publish":       s.postPublish,
		"POST /_mock/fixtures":      s.postFixtures,
		"GET /_mock/requests":       s.getRequests,
		"DELETE /_mock/requests":    s.deleteRequests,
		"POST /_mock/reset":         s.postReset,
	} {
		mux.Handle(pattern, route)
	}
	return mux
}

// unknownControl answers a request that the mux has no route for.
func unknownControl(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	var allowed []string
	other := *r
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other.Method = method
		if _, pattern := mux.Handler(&other); pattern != "" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		writeProblem(w, api.NewProblem(http.StatusNotFound, "Not Found", "The mock has no such control route."))
		return
	}
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	writeProblem(w, api.NewProblem(http.StatusMethodNotAllowed, "Method Not Allowed", "This path takes %s.", list))
}

func (s *Server) serveControl(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if s.control == nil {
		writeProblem(w, api.NewProblem(http.StatusNotFound, "Not Found",
			"The control routes are off. Start the mock with --control, or WithControl in Go."))
		return
	}
	if _, pattern := s.control.Handler(r); pattern == "" {
		unknownControl(s.control, w, r)
		return
	}
	s.control.ServeHTTP(w, r)
}

func (route controlRoute) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := route.call(w, r)
	if err == nil {
		w.Header().Set("Content-Type", content.JSON)
		_, _ = w.Write(content.EncodeJSON(answer)) // the client has gone
		return
	}
	p, ok := errors.AsType[*api.Problem](err)
	if !ok {
		p = api.NewProblem(http.StatusBadRequest, "Bad Request", "%s", strings.TrimPrefix(err.Error(), "mockserver: "))
	}
	writeProblem(w, p)
}

func (route controlRoute) call(w http.ResponseWriter, r *http.Request) (any, error) {
	if err := checkSameSite(r); err != nil {
		return nil, api.NewProblem(http.StatusForbidden, "Forbidden", "Another site may not control the mock: %v.", err)
	}
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	return route(r, body)
}

func writeProblem(w http.ResponseWriter, p *api.Problem) {
	w.Header().Set("Content-Type", content.Problem)
	w.WriteHeader(p.Status)
	_, _ = w.Write(content.EncodeJSON(p)) // the client has gone
}

// checkSameSite refuses a request that a browser sent for a page of another origin.
func checkSameSite(r *http.Request) error {
	// A site can point its own name at loopback, and so pass for the same origin.
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if host := (&url.URL{Host: r.Host}).Hostname(); local != nil && local.IP.IsLoopback() && !isLocalName(host) {
		return fmt.Errorf("on loopback, use localhost or an address in place of %q", host)
	}
	unsafe := *r
	unsafe.Method = http.MethodPost // the check passes every GET, but the log is private too
	return http.NewCrossOriginProtection().Check(&unsafe)
}

// isLocalName reports whether a host is one that no public site can have as its name.
func isLocalName(host string) bool {
	_, err := netip.ParseAddr(host)
	host = strings.ToLower(host)
	return err == nil || !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost") ||
		strings.HasSuffix(host, ".internal")
}
