package mirror

import (
	"cmp"
	"context"
	"errors"
	"net"
	"runtime"
	"slices"
	"syscall"

	atlas "github.com/atlasgo/atlas-go"
)

// A group is the missing files that have one content, and so need one download.
type group struct {
	missing []File
	held    *File // a file that has the content already
}

func groupByContent(p Plan) []*group {
	var all []*group
	byContent := make(map[content]*group)
	for _, f := range slices.Concat(p.Download, p.Copy) {
		g := byContent[f.content()]
		if g == nil {
			g = new(group)
			all = append(all, g)
			byContent[f.content()] = g
		}
		g.missing = append(g.missing, f)
	}
	for _, f := range p.Keep {
		if g := byContent[f.content()]; g != nil {
			g.held = &f
		}
	}
	return all
}

// fetchAll gets the files that a plan lacks. A file's own failure goes in the
// report, and the error is what made it pointless to start any more.
func (r *run) fetchAll(ctx context.Context, p Plan) error {
	// Downloads under way are left to finish, since they are paid for.
	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	inParallel(groupByContent(p), r.opts.jobs(), func(g *group) struct{} {
		for _, f := range g.missing {
			if starting.Err() != nil {
				break
			}
			if err := r.fetch(ctx, f, g); err != nil {
				stop(err)
			}
		}
		return struct{}{}
	})
	return cmp.Or(context.Cause(ctx), context.Cause(starting))
}

// fetch gets one file, and returns an error only if the others should not go on.
func (r *run) fetch(ctx context.Context, f File, g *group) error {
	var release string
	var err error
	copied := g.held != nil
	if copied {
		err = r.dir.duplicate(ctx, *g.held, f)
	} else {
		release, err = r.download(ctx, f)
	}
	if err == nil {
		g.held = &f
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, atlas.ErrReleaseChanged)) {
		return err // no fault of the file's
	}
	if err != nil && failsAll(err) {
		return Failure{f.Path, err}
	}
	r.record(f, copied, err)
	if r.opts.OnDone != nil {
		r.opts.OnDone(f, err)
	}
	if release != "" && f.Release != "" && release != f.Release {
		return atlas.ErrReleaseChanged
	}
	return nil
}

// download returns the release of the server that sent the file.
func (r *run) download(ctx context.Context, f File) (release string, err error) {
	opts := atlas.DownloadOptions{Root: r.dir.Root}
	if r.opts.OnProgress != nil {
		opts.OnProgress = func(held int64) { r.opts.OnProgress(f, held) }
	}
	resp, err := r.c.DownloadFile(ctx, f.source(), f.Path, opts)
	if err != nil {
		return "", err
	}
	return resp.Release, nil
}

func (r *run) record(f File, copied bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		r.report.Failed = append(r.report.Failed, Failure{f.Path, err})
		return
	case copied:
		r.report.Copied++
	default:
		r.report.Downloaded++
		r.report.Bytes += f.Bytes
	}
	r.records[f.Path] = f
	r.verified[f.Path] = f.content()
	r.written[f.Path] = true
}

// failsAll reports whether every other file would meet the same error.
func failsAll(err error) bool {
	op, _ := errors.AsType[*net.OpError](err)
	return op != nil && op.Op == "dial" ||
		errors.Is(err, atlas.ErrRateLimited) || errors.Is(err, atlas.ErrUnauthorized) || isDiskFull(err, runtime.GOOS)
}

// isDiskFull reports whether an error says that a disk or a quota is used up.
func isDiskFull(err error, system string) bool {
	full := []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT}
	if system == "windows" { // which never gives those
		const handleDiskFull, diskFull, diskQuotaExceeded = 39, 112, 1295
		full = []syscall.Errno{handleDiskFull, diskFull, diskQuotaExceeded}
	}
	return slices.ContainsFunc(full, func(code syscall.Errno) bool { return errors.Is(err, code) })
}
