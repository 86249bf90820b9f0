// Package redisstore keeps rate-limit state in Redis, so that many processes
// act as one.
//
// [NewBudget] is for clients: a fleet behind one address spends one budget, in
// turn, and pauses together. [NewBuckets] is for servers: however many there
// are, each caller has one bucket.
//
// Each decision is one atomic script on Redis's own clock. Keys expire when
// idle, and their names hold no credential.
package redisstore
