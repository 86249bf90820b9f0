package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

// Plan is what a sync has to do.
type Plan struct {
	Release  string
	Download []File    // the largest first
	Copy     []File    // each has the same content as a file in Download or Keep
	Keep     []File    // verified, and up to date
	Prune    []File    // empty without Options.Prune
	Refused  []Failure // entries that cannot be saved, and patterns that match nothing

	Bytes  int64         // to download, before compression
	Tokens int           // that the downloads and the measures are believed to cost
	Wait   time.Duration // the least time in which the budget can pay for them

	index       index
	measuresDue bool
}

// mistyped reports whether the patterns selected nothing at all.
func (p Plan) mistyped() bool {
	return len(p.Download)+len(p.Copy)+len(p.Keep)+len(p.Prune) == 0 && len(p.Refused) > 0 &&
		!slices.ContainsFunc(p.Refused, func(f Failure) bool { return !errors.Is(f, ErrNoMatch) })
}

// DryRun returns what [Sync] would do. It reads the indexes and the files
// in dir, which need not exist, and changes nothing.
func DryRun(ctx context.Context, c *atlas.Client, dir string, opts Options) (Plan, error) {
	if err := opts.Validate(); err != nil {
		return Plan{}, err
	}
	d, err := openFolder(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return (&run{c: c, opts: opts}).plan(ctx)
	} else if err != nil {
		return Plan{}, err
	}
	defer d.Close()
	r, err := newRun(c, d, opts)
	if err != nil {
		return Plan{}, err
	}
	return r.plan(ctx)
}

func (r *run) plan(ctx context.Context) (Plan, error) {
	x, err := r.readIndex(ctx)
	if err != nil {
		return Plan{}, err
	}
	x.wanted = append(x.wanted, r.repairs(ctx, x)...)
	p := Plan{Release: x.release, index: x}
	wanted, refused := r.choose(x)
	p.Refused = slices.Concat(refused, r.unmatched(x))

	var missing []File
	p.Keep, missing = r.partition(ctx, wanted)
	slices.SortStableFunc(missing, func(a, b File) int { return cmp.Compare(b.Bytes, a.Bytes) })
	coming := make(map[content]bool)
	for _, f := range p.Keep {
		coming[f.content()] = true
	}
	for _, f := range missing {
		if coming[f.content()] {
			p.Copy = append(p.Copy, f)
			continue
		}
		coming[f.content()] = true
		p.Download = append(p.Download, f)
		p.Bytes += f.Bytes
		p.Tokens += r.c.DownloadCost(ctx, f.source())
	}
	p.measuresDue = !r.hasDocument(ctx, measuresDocument, x.release)
	if p.measuresDue {
		p.Tokens++
	}
	p.Wait = timeToAfford(p.Tokens, r.c.Transport().Stats().Budgets)

	if r.opts.Prune {
		// An index that lists nothing is more likely broken than empty.
		p.Prune, _ = r.partition(ctx, slices.DeleteFunc(r.withdrawn(x), func(f File) bool { return !x.kinds[f.Kind] }))
	}
	return p, context.Cause(ctx)
}

// repairs returns the files, in formats that are no longer asked for, whose
// copies are missing or damaged.
func (r *run) repairs(ctx context.Context, x index) []File {
	others := maps.Clone(r.records)
	for _, f := range x.wanted {
		delete(others, f.Path)
	}
	maps.DeleteFunc(others, func(path string, f File) bool { return x.listed[path].Path == "" || !r.opts.selects(f) })
	_, damaged := r.partition(ctx, slices.Collect(maps.Values(others)))
	for i, f := range damaged {
		damaged[i] = x.listed[f.Path]
	}
	return damaged
}

// choose returns the selected files that can be saved, and why the rest cannot.
func (r *run) choose(x index) (wanted []File, refused []Failure) {
	taken := make(map[string]string)
	for _, f := range x.wanted {
		if !r.opts.selects(f) {
			continue
		}
		folded := fold(f.Path)
		if _, err := FileName(f.ID, f.Format); err != nil {
			refused = append(refused, Failure{f.Path, err})
		} else if first, ok := taken[folded]; ok {
			refused = append(refused, Failure{f.Path, fmt.Errorf("the name is taken by %s, letter case aside", first)})
		} else {
			taken[folded] = f.Path
			wanted = append(wanted, f)
		}
	}
	return wanted, refused
}

// unmatched finds the patterns that are likely to be mistyped.
func (r *run) unmatched(x index) (failures []Failure) {
	known := slices.Concat(x.wanted, r.withdrawn(x))
	for _, pattern := range r.opts.Only {
		if !slices.ContainsFunc(known, func(f File) bool { return f.matches(pattern) }) {
			failures = append(failures, Failure{pattern, ErrNoMatch})
		}
	}
	return failures
}

// withdrawn returns the selected files that the server no longer lists.
func (r *run) withdrawn(x index) (files []File) {
	for _, path := range slices.Sorted(maps.Keys(r.records)) {
		if _, listed := x.listed[path]; !listed && r.opts.selects(r.records[path]) {
			files = append(files, r.records[path])
		}
	}
	return files
}

// partition separates the files that the folder holds from those that it does
// not. A run reads each file once, however many plans it makes.
func (r *run) partition(ctx context.Context, files []File) (held, missing []File) {
	if r.dir.Root == nil {
		return nil, files
	}
	errs := inParallel(files, r.opts.jobs(), func(f File) error {
		if r.verified[f.Path] == f.content() {
			return nil
		}
		return r.dir.check(ctx, f)
	})
	for i, f := range files {
		if errs[i] != nil {
			missing = append(missing, f)
			continue
		}
		held = append(held, f)
		r.verified[f.Path] = f.content()
	}
	return held, missing
}

func timeToAfford(tokens int, budgets []atlas.Budget) time.Duration {
	if len(budgets) == 0 || budgets[0].Limit == 0 || tokens <= budgets[0].Remaining {
		return 0
	}
	b := budgets[0]
	if b.Refill == 0 {
		return max(time.Until(b.ResetAt), 0)
	}
	return time.Duration(float64(tokens-b.Remaining) / b.Refill * float64(time.Second))
}
