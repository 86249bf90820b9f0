// Package ctxio lets a context interrupt the reading of a local file.
package ctxio

import (
	"context"
	"io"
)

// Reader returns a reader of r that fails once the context ends.
func Reader(ctx context.Context, r io.Reader) io.Reader { return reader{ctx: ctx, r: r} }

type reader struct {
	ctx context.Context
	r   io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.r.Read(p)
}
