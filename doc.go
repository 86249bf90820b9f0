// Package atlas is an unofficial client for the UK Data Atlas API that keeps
// within the service's rate limit by itself.
//
// [NewClient] gives typed calls, listings and verified downloads.
// [NewTransport] gives the layer beneath them, an [net/http.RoundTripper] that
// caches, paces and retries, and that suits any rate-limited API. Both work
// with no options, are safe for concurrent use and need no Close. Make one and
// share it: what it learns of the budget is what keeps requests from being
// refused.
//
// They read the time only from package time, so [testing/synctest] drives
// them. Package mockserver is a server to test against.
//
// The package was built from the service's published source, and has not been
// run against the live service.
package atlas
