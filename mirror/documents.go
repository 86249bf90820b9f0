package mirror

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// The documents, each named after its route.
const (
	exportsDocument  = "exports.json"
	lookupsDocument  = "lookups.json"
	measuresDocument = "measures.json"
)

var documentNames = []string{exportsDocument, lookupsDocument, measuresDocument}

// Document is an answer that a mirror keeps as it was sent, to describe its
// files offline: that of /exports, /lookups or /measures.
type Document struct {
	Path        string `json:"path"` // such as measures.json
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`
	Release     string `json:"release"`
}

func describe(name string, resp *atlas.Response) Document {
	return Document{name, int64(len(resp.Body)), fmt.Sprintf("sha256:%x", sha256.Sum256(resp.Body)), resp.Release}
}

func (d Document) file() File { return File{Path: d.Path, Bytes: d.Bytes, ContentHash: d.ContentHash} }

// document returns the record of a document, or the zero value.
func (m Manifest) document(name string) Document {
	for _, d := range m.Documents {
		if d.Path == name {
			return d
		}
	}
	return Document{}
}

// hasDocument reports whether the folder has a sound document of a release.
func (r *run) hasDocument(ctx context.Context, name, release string) bool {
	d := r.manifest.document(name)
	return release != "" && d.Release == release && r.dir.check(ctx, d.file()) == nil
}

// saveDocuments writes the indexes that a plan was made from, and fetches the
// measures if they are due. Only the measures may fail without an error.
func (r *run) saveDocuments(ctx context.Context, p Plan) error {
	for name, resp := range p.index.answers {
		if err := r.saveDocument(ctx, name, resp); err != nil {
			return err
		}
	}
	if !p.measuresDue {
		return nil
	}
	_, resp, err := r.c.Measures(atlas.ContextWithRefresh(ctx))
	r.report.MeasuresErr = err
	switch {
	case err != nil:
		if r.dir.check(ctx, r.manifest.document(measuresDocument).file()) != nil && ctx.Err() == nil {
			r.forgetDocument(measuresDocument)
		}
		return context.Cause(ctx)
	case resp.Release != p.Release:
		return atlas.ErrReleaseChanged
	}
	return r.saveDocument(ctx, measuresDocument, resp)
}

func (r *run) saveDocument(ctx context.Context, name string, resp *atlas.Response) error {
	d := describe(name, resp)
	if r.dir.check(ctx, d.file()) != nil {
		err := r.dir.replace(name, func(w io.Writer) error {
			_, err := w.Write(resp.Body)
			return err
		})
		if err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
	}
	r.forgetDocument(name)
	r.manifest.Documents = append(r.manifest.Documents, d)
	slices.SortFunc(r.manifest.Documents, func(a, b Document) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

func (r *run) forgetDocument(name string) {
	r.manifest.Documents = slices.DeleteFunc(r.manifest.Documents, func(d Document) bool { return d.Path == name })
}
