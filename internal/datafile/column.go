package datafile

import (
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
)

// Series names a series, as the measure.series of a data route does.
type Series struct {
	Measure    string
	Dimensions map[string]string
	DatasetID  string
}

// key returns the name that the newest files give the series:
// [measure, [[dimension, member], ...], datasetId or null].
func (s Series) key() string {
	members := [][2]string{}
	for _, dimension := range slices.Sorted(maps.Keys(s.Dimensions)) {
		members = append(members, [2]string{dimension, s.Dimensions[dimension]})
	}
	var dataset *string
	if s.DatasetID != "" {
		dataset = &s.DatasetID
	}
	var key strings.Builder
	encoder := json.NewEncoder(&key)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode([]any{s.Measure, members, dataset}) // strings always encode
	return strings.TrimSpace(key.String())
}

// Column returns the index of the name that surely means the series, or -1. That
// is its key or, if it has no members, an older id that is its measure's.
func (s Series) Column(names []string) int {
	if i := slices.Index(names, s.key()); i >= 0 || len(s.Dimensions) > 0 {
		return i
	}
	return slices.Index(names, s.Measure)
}

// IsKey tells a series' key from its older id.
func IsKey(name string) bool { return strings.HasPrefix(name, "[") }

// Columns returns the name of each column. It is known after a Seek.
func (e *Export) Columns() []string { return e.names }

// A Prefix stands for the first rows of a series, so that they need not be kept.
type Prefix struct {
	Rows int
	More bool // rows follow them
	hash uint64
}

var prefixSeed = maphash.MakeSeed()

// Add appends rows.
func (p *Prefix) Add(records ...Record) {
	type state struct {
		before   uint64
		record   Record
		interval Interval
	}
	for _, r := range records {
		next := state{before: p.hash, record: r}
		if r.Interval != nil {
			next.record.Interval = nil
			next.interval = *r.Interval
		}
		p.Rows++
		p.hash = maphash.Comparable(prefixSeed, next)
	}
}

// ErrNoColumn means that no column surely holds a series.
var ErrNoColumn = errors.New("it differs from the data route, or more than one of its columns agrees with it")

// FindColumn returns the column of a series whose first rows in a period are
// known. The column must begin with them, and must either have the series' name
// or be the only one that does.
func (e *Export) FindColumn(ctx context.Context, s Series, period string, want Prefix) (int, error) {
	if err := e.Seek(ctx, period); err != nil {
		return 0, err
	}
	got := make([]Prefix, len(e.names))
	for unfinished := len(got); unfinished > 0; {
		more, err := e.Next()
		if err != nil {
			return 0, err
		} else if !more {
			break
		}
		for column := range got {
			r, ok, err := e.Record(column)
			switch p := &got[column]; {
			case err != nil:
				return 0, err
			case ok && p.Rows < want.Rows:
				p.Add(r)
			case ok && !p.More:
				p.More = true
				unfinished--
			}
		}
	}

	column := s.Column(e.names)
	if column < 0 {
		column = slices.Index(got, want)
		if column < 0 || slices.Contains(got[column+1:], want) {
			return 0, ErrNoColumn
		}
	}
	if got[column] != want {
		return 0, ErrNoColumn
	}
	return column, nil
}
