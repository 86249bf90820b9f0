package download

import (
	"context"
	"sync"
)

// Locks lets one caller at a time work on a key. The zero value is ready.
type Locks struct{ held sync.Map }

// Lock waits for a key, or for the context to end.
func (l *Locks) Lock(ctx context.Context, key string) (unlock func(), err error) {
	own := make(chan struct{})
	for {
		other, held := l.held.LoadOrStore(key, own)
		if !held {
			return func() { l.held.Delete(key); close(own) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
