package mirror

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

// Report is what a sync did, or what [Verify] found.
type Report struct {
	Release    string
	Downloaded int
	Copied     int // from another file with the same content
	Unchanged  int // verified, and left alone
	Pruned     int
	Bytes      int64     // downloaded, after decompression
	Failed     []Failure // by path

	// The paths of the files that differ from the last manifest's, that were
	// missing or damaged and are as they were again, and that were pruned.
	Added, Changed, Repaired, Removed []string

	// MeasuresErr is why measures.json could not be fetched. That does not fail
	// the sync, and the next one tries again.
	MeasuresErr error
}

// Sync brings the mirror in dir up to date, making the folder if need be. It
// asks the server for its release and hashes every selected file, so a mirror
// that is up to date costs one request and a damaged file is fetched again.
//
// A file that fails keeps its old copy and the others carry on; the error is
// then [ErrIncomplete]. A fault that would fail them all, such as a full disk,
// ends the run. If the server moves to a new release, the sync follows it. The
// report holds whatever was done, with an error or without.
func Sync(ctx context.Context, c *atlas.Client, dir string, opts Options) (Report, error) {
	if err := opts.Validate(); err != nil {
		return Report{}, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Report{}, err
	}
	d, err := openFolder(dir)
	if err != nil {
		return Report{}, err
	}
	defer d.Close()
	if !opts.NoLock {
		lock, err := d.lock()
		if err != nil {
			return Report{}, err
		}
		defer lock.Close()
	}

	r, err := newRun(c, d, opts)
	if err != nil {
		return Report{}, err
	}
	err = r.follow(ctx)
	if r.begun {
		r.listChanges()
		r.manifest.Complete = err == nil
		if unsaved := r.save(); unsaved != nil && (err == nil || errors.Is(err, ErrIncomplete)) {
			err = unsaved
		}
	}
	return r.report, err
}

// A run is one sync, or one dry run.
type run struct {
	c        *atlas.Client
	dir      folder // with no Root in a dry run of a folder that does not exist
	opts     Options
	manifest Manifest // with the Files of the last sync; records has the present ones
	begun    bool     // there is something to record

	mu       sync.Mutex         // held by downloads, for the rest
	records  map[string]File    // by path
	verified map[string]content // what this run has seen at each path
	written  map[string]bool
	report   Report
}

func newRun(c *atlas.Client, dir folder, opts Options) (*run, error) {
	m, err := dir.manifestFor(c)
	if err != nil {
		return nil, err
	}
	r := &run{
		c: c, dir: dir, opts: opts, manifest: m,
		records: make(map[string]File), verified: make(map[string]content), written: make(map[string]bool),
	}
	for _, f := range m.Files {
		r.records[f.Path] = f
	}
	return r, nil
}

// follow plans and works until one plan has been carried out within its release.
func (r *run) follow(ctx context.Context) error {
	for range maxReleases {
		p, err := r.plan(ctx)
		if err != nil {
			return err
		}
		if err := r.begin(ctx, p); err != nil {
			return err
		}
		err = r.fetchAll(ctx, p)
		if err == nil && r.begun {
			err = r.saveDocuments(ctx, p)
		}
		slices.SortFunc(r.report.Failed, func(a, b Failure) int { return strings.Compare(a.Path, b.Path) })
		if errors.Is(err, atlas.ErrReleaseChanged) {
			continue
		}
		if err := cmp.Or(err, incomplete(r.report.Failed)); err != nil {
			return err
		}
		return r.prune(p)
	}
	return errTooManyReleases
}

// begin takes in what a plan found, and marks the mirror as incomplete if the
// plan will change it.
func (r *run) begin(ctx context.Context, p Plan) error {
	if r.opts.OnPlan != nil {
		r.opts.OnPlan(p)
	}
	r.reconcile(ctx, p)
	r.begun = r.begun || !p.mistyped()
	r.manifest.Release = p.Release
	r.manifest.Complete = false
	r.manifest.Synthetic = p.index.answers[lookupsDocument].Header.Get("Atlas-Mock-Data") == "synthetic"
	r.report.Release = p.Release
	r.report.Unchanged = 0
	r.report.Failed = slices.Clone(p.Refused)
	for _, f := range p.Keep {
		if !r.written[f.Path] {
			r.report.Unchanged++
		}
	}
	r.dir.sweep(func(path string) bool {
		f, listed := p.index.listed[path]
		return listed && r.verified[path] != f.content()
	})
	if !r.begun || len(p.Download)+len(p.Copy)+len(p.Prune) == 0 && !p.measuresDue {
		return nil
	}
	return r.save()
}

// reconcile brings the records of files that will not be fetched up to date.
// Those that are lost and cannot be repaired are forgotten, and so never pruned.
func (r *run) reconcile(ctx context.Context, p Plan) {
	for path, f := range r.records {
		if _, err := r.dir.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			delete(r.records, path)
		} else if now := p.index.listed[path]; now.content() == f.content() {
			r.records[path] = now
		}
	}
	if _, altered := r.partition(ctx, r.withdrawn(p.index)); ctx.Err() == nil {
		for _, f := range altered {
			delete(r.records, f.Path)
		}
	}
	for _, f := range p.Keep {
		r.records[f.Path] = f
	}
}

func (r *run) prune(p Plan) error {
	listed := make(map[string]string)
	for path := range p.index.listed {
		listed[fold(path)] = path
	}
	for _, f := range p.Prune {
		// An id may have changed only its case, and so not its file.
		if other, ok := listed[fold(f.Path)]; !ok || !r.dir.sameFile(f.Path, other) {
			if err := r.dir.Remove(f.Path); err != nil {
				return err
			}
			r.report.Pruned++
			r.report.Removed = append(r.report.Removed, f.Path)
		}
		delete(r.records, f.Path)
	}
	return nil
}

// listChanges compares the records with the last manifest, so it also names
// what a killed sync fetched and never recorded.
func (r *run) listChanges() {
	before := make(map[string]content)
	for _, f := range r.manifest.Files {
		before[f.Path] = f.content()
	}
	for _, path := range slices.Sorted(maps.Keys(r.records)) {
		switch old, known := before[path]; {
		case !known:
			r.report.Added = append(r.report.Added, path)
		case old != r.records[path].content():
			r.report.Changed = append(r.report.Changed, path)
		case r.written[path]:
			r.report.Repaired = append(r.report.Repaired, path)
		}
	}
}

func (r *run) save() error {
	m := r.manifest
	m.SyncedAt = time.Now().UTC().Truncate(time.Second)
	m.Files = slices.AppendSeq([]File{}, maps.Values(r.records))
	slices.SortFunc(m.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return r.dir.writeManifest(m)
}
