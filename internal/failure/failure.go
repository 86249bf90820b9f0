// Package failure tells the failures that may soon be gone from those that
// another attempt would only repeat.
package failure

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/hashicorp/go-retryablehttp"
)

// TransientStatus reports whether a status says that the server is failing.
func TransientStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return status >= 520 && status <= 530 // a CDN's forms of 502 and 504
}

// unsendable matches net/http's untyped errors for a request that can never
// succeed, beyond those that go-retryablehttp knows.
var unsendable = regexp.MustCompile(strings.Join([]string{
	`http: (no Host|nil Request|invalid |Request\.|ContentLength=)`,
	`net/http: (invalid |can't write control character|server response headers exceeded)`,
	`http2: (invalid |request body larger|request header list larger)`,
	`socks connect .*authentication`,
}, "|"))

// TransientError reports whether a base transport's error may be gone by the
// next attempt. An error that it does not know may be.
func TransientError(err error) bool {
	if refusal, ok := errors.AsType[proxyError](err); ok {
		return TransientStatus(int(refusal))
	}
	for status := 400; status < 500; status++ { // how net/http reports the answer to CONNECT
		if text := http.StatusText(status); text != "" && strings.EqualFold(err.Error(), text) {
			return TransientStatus(status)
		}
	}
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, badAddress := errors.AsType[*net.AddrError](err)
	op, _ := errors.AsType[*net.OpError](err)
	alert := op != nil && op.Op == "remote error"
	badTLS := certificate || notTLS || alert || errors.Is(err, http.ErrSchemeMismatch)
	if badTLS || badAddress || unsendable.MatchString(err.Error()) {
		return false
	}
	retry, _ := retryablehttp.DefaultRetryPolicy(context.Background(), nil, &url.Error{Err: err})
	return retry
}

// OfNetwork reports whether a connection failed, ended or fell silent, as it
// would have for any request.
func OfNetwork(err error) bool {
	_, op := errors.AsType[*net.OpError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return op || ended || errors.Is(err, os.ErrDeadlineExceeded)
}

// NotConnected reports whether a request failed before it had a connection.
func NotConnected(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}

// FirstContactRetries bounds the retries after an error from a server that has
// never answered, whose address is more likely wrong than its network.
func FirstContactRetries(err error) int {
	if !NotConnected(err) {
		return math.MaxInt
	}
	op, _ := errors.AsType[*net.OpError](err)
	if _, lookup := errors.AsType[*net.DNSError](op); lookup || op.Timeout() {
		return 0
	}
	return 2
}

// CheckProxy is an [http.Transport.OnProxyConnectResponse] whose error keeps
// the status, where net/http's has only the proxy's own words for it.
func CheckProxy(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode != http.StatusOK {
		return proxyError(resp.StatusCode)
	}
	return nil
}

type proxyError int

func (e proxyError) Error() string {
	return fmt.Sprintf("the proxy answered %d %s", int(e), http.StatusText(int(e)))
}

// WithoutURL unwraps the error of an [http.Client], which repeats the whole URL.
func WithoutURL(err error) error {
	for {
		wrapped, ok := err.(*url.Error) //nolint:errorlint // what wraps it in turn must stay
		if !ok {
			return err
		}
		err = wrapped.Err
	}
}

// WithoutCause returns the context's own error in place of the cause that it
// ended with, which can be any error, such as that of another call.
func WithoutCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return ctx.Err()
	}
	return err
}

// Text returns an error's text for a log, without any URL that it quotes.
func Text(err error) string { return urls.ReplaceAllString(err.Error(), "<url>") }

var urls = regexp.MustCompile(`https?://[^\s"]+`)
