// Package mockserver is a stand-in for the UK Data Atlas API, for tests and
// offline work. It reproduces the service's rate limiter, caching, paging, bulk
// files and errors.
//
// All of its built-in data is synthetic. The tables have real proportions and
// the codes have real forms, but no name, boundary or figure describes a real
// place. [WithDataDir] serves a mirror of real files instead.
//
// [Start] runs a server on loopback for the length of a test. [New] with
// [Server.Transport] needs no socket, so under [testing/synctest] minutes of
// rate-limited work take milliseconds. [Server.Inject] makes requests fail, and
// [Server.Requests] shows what was asked and what it cost.
package mockserver
