package redisstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// Buckets is the server's side of a shared limit: a [limiter.Store] in Redis, so
// that any number of processes enforce one budget between them.
type Buckets struct {
	client redis.Scripter
}

var _ limiter.Store = (*Buckets)(nil)

// bucketTimeout bounds a decision.
const bucketTimeout = time.Second

// NewBuckets keeps buckets in Redis under keys that begin "atlas:bucket:".
// Each decision is one atomic script on Redis's own clock. A key holds only a
// hash of its caller's name, and expires once its bucket is full again.
// A silent Redis holds a request for a second at most.
func NewBuckets(client redis.Scripter) *Buckets {
	return &Buckets{client: client}
}

// bucketScript takes ARGV[3] tokens, or sets the bucket to ARGV[4] if that is given.
// Numbers travel as text, because Redis would cut their fractions off.
var bucketScript = newScript(`
local capacity, refill, cost = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]

local tokens = capacity
local saved = redis.call('HMGET', KEYS[1], 'tokens', 'at')
if ARGV[4] then
	tokens = tonumber(ARGV[4])
elseif saved[1] then
	tokens = saved[1] + math.max(0, now - saved[2]) / 1e6 * refill
end
tokens = math.max(0, math.min(tokens, capacity))

local taken = tokens >= cost
if taken then
	tokens = tokens - cost
end

local left = string.format('%.17g', tokens)
local untilFull = math.min(math.ceil((capacity - tokens) / refill * 1000) + 1, 1e13)
redis.call('HSET', KEYS[1], 'tokens', left, 'at', string.format('%.0f', now))
redis.call('PEXPIRE', KEYS[1], string.format('%.0f', untilFull))
return {taken and '1' or '0', left}
`)

// Take implements [limiter.Store].
func (b *Buckets) Take(ctx context.Context, key string, p limiter.Policy, cost int) (left float64, ok bool, err error) {
	return b.run(ctx, key, p.Capacity, p.Refill, cost)
}

// Set implements [limiter.Store].
func (b *Buckets) Set(ctx context.Context, key string, p limiter.Policy, tokens int) error {
	_, _, err := b.run(ctx, key, p.Capacity, p.Refill, 0, tokens)
	return err
}

func (b *Buckets) run(ctx context.Context, key string, args ...any) (left float64, taken bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, bucketTimeout)
	defer cancel()
	name := sha256.Sum256([]byte(key))
	key = "atlas:bucket:" + hex.EncodeToString(name[:16])
	reply, err := bucketScript.run(ctx, b.client, key, []string{key}, args...).Float64Slice()
	if redis.HasErrorPrefix(err, "MOVED") {
		return 0, false, fmt.Errorf("redisstore: this Redis is one node of a Cluster, and the bucket lives on another: %w", err)
	}
	if err != nil {
		return 0, false, fmt.Errorf("redisstore: %w", err)
	}
	if len(reply) != 2 {
		return 0, false, fmt.Errorf("redisstore: unexpected reply %v", reply)
	}
	return reply[1], reply[0] == 1, nil
}
