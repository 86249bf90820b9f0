// Package origin names a server: the scope of a credential, a budget and a release.
package origin

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// Origin is a scheme, a host and a port. It is comparable.
type Origin struct{ scheme, host, port string }

// Of returns the origin of a URL.
func Of(u *url.URL) Origin {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return Origin{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)}
}

// String always includes the port. Stored keys are made from it.
func (o Origin) String() string { return o.scheme + "://" + net.JoinHostPort(o.host, o.port) }
