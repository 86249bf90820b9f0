package world

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

const (
	manifestName    = "atlas-mirror.json"
	manifestVersion = 1
)

// A Folder is a folder of exports and lookups, and what was last seen of it.
// It is not safe for concurrent use.
type Folder struct {
	path               string
	logger             *slog.Logger
	service, sample    *World
	files              map[string]*diskFile // by path within the folder, with slashes
	manifest, measures os.FileInfo          // nil if there is none
}

// NewFolder returns a folder that has not been read yet. The two catalogues
// describe the series that the folder itself does not.
func NewFolder(path string, logger *slog.Logger, service, sample *World) *Folder {
	return &Folder{path: path, logger: logger, service: service, sample: sample}
}

// Rescan gives publish the folder's files on base's map, if they have changed
// since it last succeeded. The previous release is "" at first.
func (d *Folder) Rescan(base *World, previous string, publish func(*World) error) error {
	files, changed, err := d.scan()
	if err != nil {
		return err
	}
	info, infoErr := d.stat(manifestName)
	measures, measuresErr := d.stat(measuresName)
	if err := cmp.Or(infoErr, measuresErr); err != nil {
		return err
	}
	if !changed && content.Unchanged(d.manifest, info) && content.Unchanged(d.measures, measures) {
		return nil
	}
	var m manifest
	if info != nil {
		m, err = readManifest(filepath.Join(d.path, manifestName))
		if err != nil {
			return err
		}
	}
	names, err := newNamer(d.path, d.service, d.sample)
	if err != nil {
		return err
	}
	if err := publish(d.index(base, files, m, names, previous)); err != nil {
		return err
	}
	d.files = files
	d.manifest = info
	d.measures = measures
	return nil
}

// stat describes a file at the top of the folder, or returns nil if there is none.
func (d *Folder) stat(name string) (os.FileInfo, error) {
	info, err := os.Stat(filepath.Join(d.path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

// A diskFile is what one pass over a file found.
type diskFile struct {
	id, format string
	info       os.FileInfo
	content    *content.Body
	export     *exportDocument[tally] // of a JSON export
	header     []string               // of a CSV file
	rows       int                    // of a CSV or NDJSON lookup
}

// A manifest is the record that a sync leaves in a mirror.
type manifest struct {
	Release   string
	Synthetic bool
	Files     []manifestFile
}

type manifestFile struct {
	Path, ContentHash, Measure, Title string
	Attribution                       []struct {
		Dataset, Publisher, SourceURL string
		Licence                       Licence
	}
}

// FolderFormats are the extensions served from each subfolder, the default first.
var FolderFormats = map[string][]string{
	"exports": {"json", "csv", "parquet", "ndjson"},
	"lookups": {"csv", "ndjson", "parquet"},
}

func readManifest(name string) (m manifest, err error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return m, err
	}
	if err := content.DecodeVersioned(data, manifestVersion, &m); err != nil {
		return m, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// scan lists the files, and reads those that are new or have changed.
func (d *Folder) scan() (files map[string]*diskFile, changed bool, err error) {
	files = map[string]*diskFile{}
	var unread []string
	missing := 0
	for folder, formats := range FolderFormats {
		entries, err := os.ReadDir(filepath.Join(d.path, folder))
		if errors.Is(err, fs.ErrNotExist) {
			missing++
		} else if err != nil {
			return nil, false, err
		}
		for _, entry := range entries {
			name, extension := folder+"/"+entry.Name(), path.Ext(entry.Name())
			f := &diskFile{id: strings.TrimSuffix(entry.Name(), extension), format: strings.TrimPrefix(extension, ".")}
			if strings.HasPrefix(entry.Name(), ".") || !slices.Contains(formats, f.format) {
				continue
			}
			f.info, err = os.Stat(filepath.Join(d.path, name))
			switch known := d.files[name]; {
			case errors.Is(err, fs.ErrNotExist): // just removed, or a dangling link
			case err != nil:
				return nil, false, err
			case !f.info.Mode().IsRegular():
			case known != nil && content.Unchanged(known.info, f.info):
				files[name] = known
			default:
				files[name], unread = f, append(unread, name)
			}
		}
	}
	if missing == len(FolderFormats) {
		return nil, false, fmt.Errorf("%s has no exports or lookups folder", d.path)
	}

	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range unread {
		reading.Go(func() error {
			full := filepath.Join(d.path, name)
			if err := files[name].read(full, strings.HasPrefix(name, "lookups/")); err != nil {
				return fmt.Errorf("%s: %w", full, err)
			}
			return nil
		})
	}
	return files, d.files == nil || len(unread) > 0 || len(files) != len(d.files), reading.Wait()
}

// read hashes the file, and learns what its index entry needs, in one streaming pass.
func (f *diskFile) read(name string, isLookup bool) error {
	source, err := os.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()

	var (
		hash  = sha256.New()
		skim  skimmer
		lines           = lineCounter{csv: f.format == "csv"}
		sink  io.Writer = hash
	)
	if f.format == "json" {
		sink = io.MultiWriter(hash, &skim)
	} else if isLookup && f.format != "parquet" {
		sink = io.MultiWriter(hash, &lines)
	}
	size, err := io.Copy(sink, io.LimitReader(source, f.info.Size()))
	if err != nil {
		return err
	}
	f.content = &content.Body{
		MediaType: content.FormatTypes[f.format], Size: size, Hash: content.Digest(hash.Sum(nil)), Path: name,
		Info: f.info,
	}
	f.rows = lines.total()

	switch {
	case f.format == "json":
		f.export, err = skim.result()
	case f.format == "csv" && isLookup && f.rows > 0:
		f.rows--
		// A bad header only loses the columns.
		f.header, _ = csv.NewReader(io.NewSectionReader(source, 0, maxString)).Read()
	}
	return err
}

// A lineCounter is a Writer that counts lines, but not breaks within quoted CSV cells.
type lineCounter struct {
	csv, quoted, midLine bool
	lines                int
}

func (c *lineCounter) Write(p []byte) (int, error) {
	for rest, more := p, true; more; {
		run := rest
		more = false
		if c.csv {
			run, rest, more = bytes.Cut(rest, []byte{'"'})
		}
		if !c.quoted {
			c.lines += bytes.Count(run, []byte{'\n'})
		}
		c.quoted = c.quoted != more
	}
	if len(p) > 0 {
		c.midLine = p[len(p)-1] != '\n'
	}
	return len(p), nil
}

func (c *lineCounter) total() int {
	if c.midLine {
		return c.lines + 1
	}
	return c.lines
}
