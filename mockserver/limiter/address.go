package limiter

import (
	"net/http"
	"net/netip"
	"strings"
)

// Address names the client that sent r: an IPv4 address, or the /64 of an IPv6
// one. With trusted proxy hops it is that many entries from the right of
// X-Forwarded-For, or the socket's address if there is no such entry or it is
// not an address.
func Address(r *http.Request, trustedHops int) string {
	if trustedHops > 0 {
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		if len(hops) >= trustedHops {
			if client, ok := network(strings.TrimSpace(hops[len(hops)-trustedHops])); ok {
				return client
			}
		}
	}
	if client, ok := network(r.RemoteAddr); ok {
		return client
	}
	return "unknown"
}

// network reduces an address, with or without a port, to the part that counts.
func network(s string) (string, bool) {
	withPort, err := netip.ParseAddrPort(s)
	addr := withPort.Addr()
	if err != nil {
		addr, err = netip.ParseAddr(s)
		if err != nil {
			return "", false
		}
	}
	addr = addr.Unmap()
	if addr.Is4() {
		return addr.String(), true
	}
	return netip.PrefixFrom(addr, 64).Masked().String(), true
}
