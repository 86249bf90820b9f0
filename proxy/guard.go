package proxy

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const (
	allowedMethods = "GET, HEAD, POST, OPTIONS"
	exposedHeaders = "*" // which leaves out credentials
)

// A guard keeps web pages from spending the proxy's key and tokens.
type guard struct {
	hosts, origins []string
	crossOrigin    *http.CrossOriginProtection
	next           http.Handler
}

func newGuard(hosts, origins []string, next http.Handler) (http.Handler, error) {
	g := &guard{hosts: []string{"localhost"}, crossOrigin: http.NewCrossOriginProtection(), next: next}
	for _, host := range hosts {
		name := hostname(host)
		if name == "" || strings.ContainsAny(host, "/* ") {
			return nil, fmt.Errorf("proxy: %q is not a host name", host)
		}
		g.hosts = append(g.hosts, name)
	}
	for _, origin := range origins {
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if err := g.crossOrigin.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("proxy: %w", err)
		}
		g.origins = append(g.origins, origin)
	}
	return g, nil
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Add("Vary", "Origin")
	if origin := r.Header.Get("Origin"); slices.Contains(g.origins, origin) {
		h.Set("Access-Control-Allow-Origin", origin)
		h.Set("Access-Control-Expose-Headers", exposedHeaders)
	}
	switch {
	case !g.isOwnHost(r):
		newProblem(http.StatusForbidden, "The Host header does not name this proxy.").write(w)
	case g.isCrossOrigin(r):
		newProblem(http.StatusForbidden, "Pages of this origin may not call this proxy.").write(w)
	case r.Method == http.MethodOptions:
		h.Set("Allow", allowedMethods)
		h.Set("Access-Control-Allow-Methods", allowedMethods)
		h.Set("Access-Control-Allow-Headers", strings.Join(
			slices.Concat(forwardedHeaders, conditionHeaders, rangeHeaders, []string{priorityHeader}), ", "))
		h.Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
	default:
		g.next.ServeHTTP(w, r)
	}
}

// isOwnHost stops DNS rebinding. It ignores the port, which tunnels and
// containers change.
func (g *guard) isOwnHost(r *http.Request) bool {
	name := hostname(r.Host)
	if slices.Contains(g.hosts, name) {
		return true
	}
	ip, err := netip.ParseAddr(name)
	if err != nil {
		return false
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ip.IsLoopback() || ok && ip.Unmap() == local.AddrPort().Addr().Unmap()
}

// isCrossOrigin judges every request as a write, since a GET spends tokens too.
func (g *guard) isCrossOrigin(r *http.Request) bool {
	write := r.Clone(r.Context())
	write.Method = http.MethodPost
	// A request for an image has no Origin.
	page, err := url.Parse(r.Referer())
	if err == nil && page.Host != "" && r.Header.Get("Origin") == "" {
		write.Header.Set("Origin", page.Scheme+"://"+page.Host)
	}
	return g.crossOrigin.Check(write) != nil
}

func hostname(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}
