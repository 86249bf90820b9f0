// Package onerelease holds the requests of a job to one release of the data.
// The job's first answer sets the release, and an answer of another is an error.
package onerelease

import (
	"context"
	"errors"
	"sync"
)

// ErrChanged is atlas.ErrReleaseChanged.
var ErrChanged = errors.New("the server's release changed")

// A job is what the answers so far have said.
type job struct {
	mu       sync.Mutex
	releases map[string]string // by server
	live     bool              // the server itself has confirmed a release
}

type key struct{}

// Pin starts a job. Within another job it changes nothing.
func Pin(ctx context.Context) context.Context {
	if jobOf(ctx) != nil {
		return ctx
	}
	return context.WithValue(ctx, key{}, &job{releases: make(map[string]string)})
}

func jobOf(ctx context.Context) *job {
	j, _ := ctx.Value(key{}).(*job)
	return j
}

// Begin is [Pin] with the job's first step, which may be all of it. If the step
// fails only because the cache held an older release, it runs once more, as the
// cache has now learnt of the new one.
func Begin(ctx context.Context, step func(context.Context) error) (context.Context, error) {
	pinned := Pin(ctx)
	err := step(pinned)
	if pinned != ctx && errors.Is(err, ErrChanged) && !jobOf(pinned).isLive() {
		pinned = Pin(ctx)
		err = step(pinned)
	}
	return pinned, err
}

func (j *job) isLive() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.live
}

// Check notes the release of an answer, and returns [ErrChanged] if the job has
// had another from that server. An answer that names none always passes.
func Check(ctx context.Context, server, release string, cached bool) error {
	j := jobOf(ctx)
	if j == nil || release == "" {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if first := j.releases[server]; first != "" && first != release {
		return ErrChanged
	}
	j.releases[server] = release
	j.live = j.live || !cached
	return nil
}
