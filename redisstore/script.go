package redisstore

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// A script is Lua that takes effect once for each call of run. go-redis sends a
// command again when its reply is lost, so the reply is kept for a few seconds
// under a key of that call's own, and a repeat only gets it back.
type script struct{ *redis.Script }

func newScript(body string) script {
	return script{redis.NewScript(`
local receipt = KEYS[#KEYS]
local kept = redis.call('GET', receipt)
if kept then
  return cmsgpack.unpack(kept)
end
local function body()
` + body + `
end
local reply = body()
redis.call('SET', receipt, cmsgpack.pack(reply), 'EX', 5)
return reply`)}
}

// run ends with its context, which go-redis by default does not. The keys must
// all have the hash tag, or be it, so that a cluster keeps them on one node.
func (s script) run(ctx context.Context, client redis.Scripter, tag string, keys []string, args ...any) *redis.Cmd {
	receipt := "atlas:reply:{" + tag + "}:" + rand.Text()
	done := make(chan *redis.Cmd, 1)
	go func() { done <- s.Run(ctx, client, append(keys, receipt), args...) }()
	select {
	case <-ctx.Done():
		return redis.NewCmdResult(nil, fmt.Errorf("redis did not answer: %w", ctx.Err()))
	case cmd := <-done:
		return cmd
	}
}
