package mockserver

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const redacted = "REDACTED"

// secretEndings end the names of headers and parameters that may hold a credential.
var secretEndings = []string{"authorization", "cookie", "key", "token", "secret", "sig", "signature"}

// signedLink finds a signature within a value, such as a url parameter or a Referer.
var signedLink = regexp.MustCompile(`[?&]sig=`)

func isSecret(name string, values ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) ||
		slices.ContainsFunc(values, signedLink.MatchString)
}

func redact[M ~map[string][]string](fields M) M {
	safe := maps.Clone(fields)
	for name, values := range safe {
		if isSecret(name, values...) {
			safe[name] = []string{redacted}
		}
	}
	return safe
}

// These read a query that net/url would refuse, since the log must show that too.
var (
	queryPair     = regexp.MustCompile(`[^&;=]*=[^&;]*`)
	percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

func unescape(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		character, _ := url.QueryUnescape(escape) // it is well formed
		return character
	})
}

// loggedTarget returns the path and query as they were sent, but in printable ASCII and without credentials.
func loggedTarget(u *url.URL) string {
	if u.RawQuery == "" {
		return u.EscapedPath()
	}
	query := queryPair.ReplaceAllStringFunc(u.RawQuery, func(pair string) string {
		if name, value, _ := strings.Cut(pair, "="); isSecret(unescape(name), unescape(value)) {
			return name + "=" + redacted
		}
		return pair
	})
	target := []byte(u.EscapedPath() + "?")
	for _, b := range []byte(query) {
		if b > ' ' && b <= '~' {
			target = append(target, b)
		} else {
			target = fmt.Appendf(target, "%%%02X", b)
		}
	}
	return string(target)
}
