package mirror

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	manifestName    = "atlas-mirror.json"
	manifestVersion = 1
)

// Manifest is the record that a mirror keeps in atlas-mirror.json.
type Manifest struct {
	Version  int       `json:"version"`
	Origin   string    `json:"origin"`   // the server's scheme, host and port
	Release  string    `json:"release"`  // that the last sync worked from
	Complete bool      `json:"complete"` // whether it got every file that it was asked for
	SyncedAt time.Time `json:"syncedAt"`
	Files    []File    `json:"files"` // by path

	Documents []Document `json:"documents,omitempty"` // by path
	Synthetic bool       `json:"synthetic,omitempty"` // the server said that it is a mock with invented data
}

// Kind says which index lists a file.
type Kind string

// The kinds.
const (
	Export Kind = "export"
	Lookup Kind = "lookup"
)

func (k Kind) folder() string { return string(k) + "s" }

// File is one file of a mirror.
type File struct {
	Path        string              `json:"path"` // within the folder, with slashes
	Kind        Kind                `json:"kind"`
	ID          string              `json:"id"`
	Format      atlas.Format        `json:"format"`
	Bytes       int64               `json:"bytes"`
	ContentHash string              `json:"contentHash"`
	Release     string              `json:"release"`               // the latest known to have this content
	Measure     string              `json:"measure,omitempty"`     // of an export
	Title       string              `json:"title,omitempty"`       // of a lookup
	Attribution []atlas.Attribution `json:"attribution,omitempty"` // which a copy that is passed on must keep

	href string
}

func (f File) source() atlas.File {
	return atlas.File{Href: f.href, Format: f.Format, Bytes: f.Bytes, ContentHash: f.ContentHash, Release: f.Release}
}

// content is the same for files that hold the same bytes.
type content struct {
	format atlas.Format
	bytes  int64
	hash   string
}

func (f File) content() content { return content{f.Format, f.Bytes, f.ContentHash} }

// ReadManifest returns the manifest of the mirror in dir. A folder that holds
// no mirror gives [fs.ErrNotExist], and a damaged manifest [atlas.ErrCorrupt].
func ReadManifest(dir string) (Manifest, error) {
	d, err := openFolder(dir)
	if err != nil {
		return Manifest{}, err
	}
	defer d.Close()
	return d.readManifest()
}

func (d folder) readManifest() (Manifest, error) {
	text, err := d.ReadFile(manifestName)
	if err != nil {
		return Manifest{}, fmt.Errorf("%s holds no mirror: %w", d.Name(), err)
	}
	var m Manifest
	err = json.Unmarshal(text, &m) // a member of a new type still leaves the version
	if m.Version > manifestVersion {
		return Manifest{}, fmt.Errorf("%w: %s has format version %d, and this program knows only %d; upgrade it",
			ErrForeign, d.Name(), m.Version, manifestVersion)
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return Manifest{}, fmt.Errorf(
			"%w: the %s in %s is damaged (%w: %w); delete it, and the next sync will adopt the files",
			ErrForeign, manifestName, d.Name(), atlas.ErrCorrupt, err)
	}
	return m, nil
}

// validate keeps an edited manifest from pointing a prune at anything else.
func (m Manifest) validate() error {
	if m.Version != manifestVersion || m.Origin == "" {
		return errors.New("it has no version or no origin")
	}
	for _, f := range m.Files {
		name, err := FileName(f.ID, f.Format)
		if err != nil || f.Kind != Export && f.Kind != Lookup || f.Path != f.Kind.folder()+"/"+name {
			return fmt.Errorf("no sync writes %q", f.Path)
		}
	}
	for _, d := range m.Documents {
		if !slices.Contains(documentNames, d.Path) {
			return fmt.Errorf("no sync writes %q", d.Path)
		}
	}
	return nil
}

// manifestFor returns the folder's manifest, or a new one, unless the folder
// mirrors a server other than the client's.
func (d folder) manifestFor(c *atlas.Client) (Manifest, error) {
	m, err := d.readManifest()
	switch origin := originOf(c); {
	case errors.Is(err, fs.ErrNotExist):
		return Manifest{Version: manifestVersion, Origin: origin}, nil
	case err == nil && m.Origin != origin:
		return Manifest{}, fmt.Errorf("%w: %s mirrors %q, not %q; choose another folder",
			ErrForeign, d.Name(), m.Origin, origin)
	}
	return m, err
}

func (d folder) writeManifest(m Manifest) error {
	err := d.replace(manifestName, func(w io.Writer) error {
		e := json.NewEncoder(w)
		e.SetEscapeHTML(false)
		e.SetIndent("", "  ")
		return e.Encode(m)
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", manifestName, err)
	}
	return nil
}

func originOf(c *atlas.Client) string {
	u, _ := url.Parse(c.BaseURL()) // the client has checked it
	usualPort := ":443"
	if u.Scheme == "http" {
		usualPort = ":80"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}
