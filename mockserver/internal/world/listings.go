package world

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// An index gives the size and hash of every file, and the service catalogue's
// files come to most of a gigabyte. So those of the files that are the same
// everywhere are on record, and any other file is made in order to be listed.
// A test makes the files again and compares them, and can rewrite the record.

// serviceListings has a line for each file: its path, hash, size and, for a lookup, number of rows.
//
//go:embed service_listings.txt
var serviceListings string

type recordedFile struct {
	Listing
	rows int
}

var recordedFiles = sync.OnceValue(func() map[string]recordedFile {
	files := map[string]recordedFile{}
	for line := range strings.Lines(serviceListings) {
		fields := strings.Fields(line)
		size, _ := strconv.ParseInt(fields[2], 10, 64) // the file is generated
		rows, _ := strconv.Atoi(fields[3])
		files[fields[0]] = recordedFile{Listing: Listing{Size: size, ContentHash: "sha256:" + fields[1]}, rows: rows}
	}
	return files
})

func exportPath(id, format string) string { return "exports/" + id + "." + format }

func lookupPath(id, format string) string { return "lookups/" + id + "." + format }

// preferRecord lists the set's files from the record, where it has them and applies.
func (s fileSet) preferRecord(path func(format string) string, applies func() bool) {
	for format, compute := range s.listings {
		s.listings[format] = sync.OnceValue(func() Listing {
			if file, ok := recordedFiles()[path(format)]; ok && applies() {
				return file.Listing
			}
			return compute()
		})
	}
}

// listExportsFromRecord is for the built-in exports. One whose figures change is replaced, and so listed afresh.
func (w *World) listExportsFromRecord() {
	for id, e := range w.Exports {
		e.preferRecord(func(format string) string { return exportPath(id, format) }, func() bool { return true })
	}
}

func (l *Lookup) listFromRecord(applies func() bool) {
	l.preferRecord(func(format string) string { return lookupPath(l.ID, format) }, applies)
	count := l.RowCount
	l.RowCount = sync.OnceValue(func() int {
		if file, ok := recordedFiles()[lookupPath(l.ID, "csv")]; ok && applies() {
			return file.rows
		}
		return count()
	})
}
