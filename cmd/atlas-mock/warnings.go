package main

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver"
)

// warnings describes the settings that are allowed but are probably mistakes.
func (s *settings) warnings(given func(flag string) bool, addr *net.TCPAddr) (warnings []string) {
	warn := func(applies bool, warning string) {
		if applies {
			warnings = append(warnings, warning)
		}
	}
	unused := func(flag string, applies bool, reason string) {
		warn(given(flag) && applies, "--"+flag+" has no effect "+reason)
	}
	unlimited := s.capacity == 0 && !s.tiered() // other tiers would still have buckets
	hasChance := func(f mockserver.Fault) bool { return f.Chance > 0 }
	isPublic := func(t mockserver.Tier) bool { return t.Name == mockserver.Public }

	unused("refill", s.capacity == 0, "with --capacity 0")
	unused("redis", unlimited, "with --capacity 0")
	unused("max-clients", unlimited, "with --capacity 0")
	unused("max-clients", s.redis != "", "with --redis")
	unused("queue", s.queueWait == 0, "with --queue-wait 0")
	unused("queue-wait", s.queue == 0, "with --queue 0")
	unused("seed", !s.control && !slices.ContainsFunc(s.faults.values, hasChance), "unless a fault has a chance")
	unused("tier", !given("keys") && !slices.ContainsFunc(s.tiers.values, isPublic),
		"without --keys, unless it is the public tier")
	for _, f := range s.faults.values {
		warn(f.After > 0 && f.Body == 0, "a fault's after has no effect without body")
		warn(f.StallFor > 0 && f.Body != mockserver.Stall, "a fault's stall-for has no effect without body=stall")
	}
	warn((given("capacity") || given("refill")) && slices.ContainsFunc(s.tiers.values, isPublic),
		"the public tier's capacity and refill in --tier have no effect with --capacity or --refill")
	warn(os.Getenv(secretVariable) != "" && !s.tiered(), secretVariable+" has no effect without --profile tiered")
	warn(given("keys") && missing(s.keys),
		"the key file "+s.keys+" does not exist: every key is refused until 'atlas-mock keys issue' creates it")
	warn(s.control && !addr.IP.IsLoopback(),
		"--control listens beyond loopback: anyone who can reach "+addr.String()+
			" can change the mock and read its log")
	return warnings
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
