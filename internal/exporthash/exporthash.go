// Package exporthash computes the content hash of a JSON export as it streams.
//
// That hash is the SHA-256 of the file without its own contentHash member,
// that member's comma and the final newline.
package exporthash

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
)

// Checker is a writer that checks one export against its listed hash.
//
// It looks for the member by its whole text, value included. No other member
// can hold the file's own hash, so no JSON is parsed, and damage to the
// member itself, which the hash does not cover, is caught too.
type Checker struct {
	want   string
	member []byte
	found  bool
	held   []byte // not hashed yet, as it may be part of what is cut
	sum    hash.Hash
}

// New returns a Checker for a hash in the form sha256:<hex>.
func New(want string) *Checker {
	return &Checker{want: want, member: []byte(`"contentHash":"` + want + `"`), sum: sha256.New()}
}

// Write never fails.
func (c *Checker) Write(p []byte) (int, error) {
	if c.found && len(p) > 0 {
		c.sum.Write(c.held)
		c.sum.Write(p[:len(p)-1])
		c.held = append(c.held[:0], p[len(p)-1])
		return len(p), nil
	}
	c.held = append(c.held, p...)
	keep := len(c.member) + 1
	if i := c.find(); i > 0 && i+len(c.member) < len(c.held) {
		from := i
		to := i + len(c.member)
		if c.held[from-1] == ',' {
			from--
		} else if c.held[to] == ',' {
			to++
		}
		c.held = append(c.held[:from], c.held[to:]...)
		c.found = true
		keep = 1
	}
	if n := len(c.held) - keep; n > 0 {
		c.sum.Write(c.held[:n])
		c.held = append(c.held[:0], c.held[n:]...)
	}
	return len(p), nil
}

// find returns where the member is in the held bytes, or -1. A short needle with
// a rare first letter rules most chunks out many times faster than the whole one.
func (c *Checker) find() int {
	if !bytes.Contains(c.held, []byte("Hash")) {
		return -1
	}
	return bytes.Index(c.held, c.member)
}

// Matches ends the file, and reports whether it has the listed hash.
func (c *Checker) Matches() bool {
	c.sum.Write(bytes.TrimSuffix(c.held, []byte("\n")))
	c.held = nil
	return c.found && "sha256:"+hex.EncodeToString(c.sum.Sum(nil)) == c.want
}
