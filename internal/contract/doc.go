// Package contract tests that a server behaves as this SDK expects of the Atlas.
//
//	go test ./internal/contract -v -base-url URL
//
// It finds its ids from the server, makes each typed call once within 300 tokens,
// and ends with a table of what differs. Without -base-url it tests the mock.
package contract
