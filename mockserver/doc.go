// Package mockserver is a stand-in for the UK Data Atlas API, for tests and
// offline work. It reproduces the service's rate limiter, caching, paging, bulk
// files and errors.
//
// All of its built-in data is synthetic: no name, boundary or figure describes a
// real place. The default catalogue's ids are invented too, so test an
// application against [Service]. [Fixtures] add a test's own areas, postcodes and
// figures, and [WithDataDir] serves a mirror of real files.
//
// [Start] runs a server on loopback for the length of a test. [New] with
// [Server.Transport] needs no socket, so under [testing/synctest] minutes of
// rate-limited work take milliseconds. [Server.Inject] makes requests fail, and
// [Server.Requests] shows what was asked and what it cost. [WithControl] offers
// the same over HTTP.
package mockserver
