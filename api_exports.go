package atlas

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Export is one series on one geography and code year, with all its periods.
// Exports that are columns of one table share a ContentHash.
type Export struct {
	ID                  string          `json:"id"`
	MeasureID           string          `json:"measureId"`
	DatasetID           string          `json:"datasetId"`
	Geography           SourceGeography `json:"sourceGeography"`
	Periods             []string        `json:"periods"`
	RecordCount         int             `json:"recordCount"`
	RecordCountByPeriod map[string]int  `json:"recordCountByPeriod"`
	Files               []File          `json:"files"`       // JSON first
	Attribution         []Attribution   `json:"attribution"` // which a copy that is passed on must keep
}

// Attribution credits a dataset.
type Attribution struct {
	Dataset   string  `json:"dataset"`
	Publisher string  `json:"publisher"`
	SourceURL string  `json:"sourceUrl"`
	Licence   Licence `json:"licence"`
}

// File returns the export in a format, if it is offered in that one.
func (e Export) File(format Format) (File, error) { return pickFile(e.ID, e.Files, format) }

func pickFile(id string, files []File, format Format) (File, error) {
	var offered []Format
	for _, f := range files {
		if f.Format == format {
			return f, nil
		}
		offered = append(offered, f.Format)
	}
	return File{}, fmt.Errorf("%w: %q is not offered as %s, only as %q", ErrNotFound, id, format, offered)
}

// Exports lists every export.
func (c *Client) Exports(ctx context.Context) ([]Export, *Response, error) {
	return c.exports(ctx, route("/exports"))
}

func (c *Client) exports(ctx context.Context, r request) ([]Export, *Response, error) {
	type credit struct{ ID string }
	index, resp, err := fetch[struct {
		Datasets map[string]Attribution
		Exports  []struct {
			Export
			Href, ContentHash string
			Bytes             int64
			Formats           []File
			Provenance        struct{ Datasets []credit }
		}
	}](ctx, c, r)
	if err == nil && index.Exports == nil {
		err = errNoIndex("exports")
	}
	if err != nil {
		return nil, resp, err
	}
	exports := make([]Export, len(index.Exports))
	for i, listed := range index.Exports {
		e := listed.Export
		e.Files = append([]File{{Href: listed.Href, Format: JSON, Bytes: listed.Bytes, ContentHash: listed.ContentHash}}, listed.Formats...)
		for j := range e.Files {
			e.Files[j].Release = resp.Release
		}
		for _, dataset := range append(listed.Provenance.Datasets, credit{e.DatasetID}) {
			a, known := index.Datasets[dataset.ID]
			if a.Dataset = cmp.Or(a.Dataset, dataset.ID); known && !slices.Contains(e.Attribution, a) {
				e.Attribution = append(e.Attribution, a)
			}
		}
		exports[i] = e
	}
	return exports, resp, nil
}

// errNoIndex keeps some other JSON from passing for an index of nothing.
func errNoIndex(name string) error {
	return fmt.Errorf("atlas: the answer to /%s is not an index of %[1]s", name)
}
