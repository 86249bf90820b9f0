package main

import (
	"errors"
	"io/fs"

	"github.com/atlasgo/atlas-go/mirror"
)

// A syncReport is what sync --json writes.
type syncReport struct {
	outcome
	Added      []string  `json:"added"`
	Changed    []string  `json:"changed"`
	Repaired   []string  `json:"repaired"`
	Pruned     []string  `json:"pruned"`
	Failed     []failure `json:"failed"`
	Unchanged  int       `json:"unchanged"`
	Downloaded int       `json:"downloaded"`
	Bytes      int64     `json:"bytes"`
}

func newSyncReport(r mirror.Report, err error) syncReport {
	return syncReport{
		outcome: newOutcome(r.Release, err),
		Added:   nonNil(r.Added), Changed: nonNil(r.Changed), Repaired: nonNil(r.Repaired), Pruned: nonNil(r.Removed),
		Failed: failures(r.Failed), Unchanged: r.Unchanged, Downloaded: r.Downloaded, Bytes: r.Bytes,
	}
}

// A dryRunReport is what sync --dry-run --json writes.
type dryRunReport struct {
	outcome
	Download    []string  `json:"download"`
	Copy        []string  `json:"copy"`
	Prune       []string  `json:"prune"`
	Failed      []failure `json:"failed"`
	Unchanged   int       `json:"unchanged"`
	Bytes       int64     `json:"bytes"`
	Tokens      int       `json:"tokens"`
	WaitSeconds float64   `json:"waitSeconds"`
}

func newDryRunReport(p mirror.Plan, err error) dryRunReport {
	paths := func(files []mirror.File) []string { return mapped(files, func(f mirror.File) string { return f.Path }) }
	return dryRunReport{
		outcome:  newOutcome(p.Release, err),
		Download: paths(p.Download), Copy: paths(p.Copy), Prune: paths(p.Prune), Failed: failures(p.Refused),
		Unchanged: len(p.Keep), Bytes: p.Bytes, Tokens: p.Tokens, WaitSeconds: p.Wait.Seconds(),
	}
}

// A verifyReport is what verify --json writes.
type verifyReport struct {
	outcome
	Damaged  []failure `json:"damaged"`
	Verified int       `json:"verified"`
}

// An outcome is how a command ended.
type outcome struct {
	OK      bool   `json:"ok"`
	Error   string `json:"error,omitempty"`
	Release string `json:"release,omitempty"`
}

func newOutcome(release string, err error) outcome {
	if err != nil {
		return outcome{Error: err.Error(), Release: release}
	}
	return outcome{OK: true, Release: release}
}

type failure struct {
	Path    string `json:"path"`
	Error   string `json:"error"`
	Missing bool   `json:"missing,omitempty"`
}

func failures(failed []mirror.Failure) []failure {
	return mapped(failed, func(f mirror.Failure) failure {
		return failure{Path: f.Path, Error: f.Err.Error(), Missing: errors.Is(f, fs.ErrNotExist)}
	})
}
