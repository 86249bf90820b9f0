package api

import (
	"net/http"
	"net/url"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type exportEntry struct {
	ID                  string                `json:"id"`
	MeasureID           string                `json:"measureId"`
	DatasetID           string                `json:"datasetId"`
	Periods             []string              `json:"periods"`
	SourceGeography     world.SourceGeography `json:"sourceGeography"`
	Format              string                `json:"format"`
	Artifact            string                `json:"artifact"`
	ContentHash         string                `json:"contentHash"`
	Bytes               int64                 `json:"bytes"`
	Href                string                `json:"href"`
	RecordCount         int                   `json:"recordCount"`
	RecordCountByPeriod map[string]int        `json:"recordCountByPeriod"`
	Schema              struct {
		Version    int            `json:"version"`
		Layout     world.Layout   `json:"layout"`
		Measures   []string       `json:"measures,omitempty"`
		RecordType string         `json:"recordType"`
		Fields     []world.Column `json:"fields"`
	} `json:"schema"`
	Provenance struct {
		Measure  string        `json:"measure"`
		Datasets []datasetRole `json:"datasets"`
	} `json:"provenance"`
	Formats []exportFormat `json:"formats,omitempty"`
}

type datasetRole struct {
	ID   string `json:"id"`
	Role string `json:"role"`
}

type exportFormat struct {
	Format      string `json:"format"`
	Artifact    string `json:"artifact"`
	Href        string `json:"href"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`
}

func exportEntryOf(e *world.Export) exportEntry {
	p, main := e.Partition, e.Files["json"]()
	entry := exportEntry{
		ID: p.ExportID, MeasureID: p.Measure.ID, DatasetID: p.Dataset, Periods: p.Periods, SourceGeography: p.Geography,
		Format: "json", Artifact: p.ExportID, ContentHash: main.ContentHash, Bytes: main.Size,
		Href: "/v1/exports/" + url.PathEscape(p.ExportID), RecordCount: p.RecordCount(), RecordCountByPeriod: map[string]int{},
	}
	for i, n := range p.Counts() {
		entry.RecordCountByPeriod[p.Periods[i]] = n
	}

	schema, figure := &entry.Schema, world.Column{Name: "value", Type: "number", Required: true}
	schema.Version, schema.Layout, schema.Measures, schema.RecordType = 1, p.Layout, e.Measures, "numeric"
	if p.Categorical {
		schema.RecordType, figure = "categorical", world.TextColumn("category")
	}
	schema.Fields = []world.Column{world.TextColumn("areaCode"), figure, world.TextColumn("status")}

	entry.Provenance.Measure = measureHref(p.Measure)
	entry.Provenance.Datasets = []datasetRole{{p.Dataset, "source"}}
	for _, id := range e.DerivedFrom {
		entry.Provenance.Datasets = append(entry.Provenance.Datasets, datasetRole{id, "derived-from"})
	}
	for _, format := range world.SortedKeys(e.Files) {
		if format != "json" {
			f := e.Files[format]()
			entry.Formats = append(entry.Formats, exportFormat{format, p.ExportID + "." + format, entry.Href + "?format=" + format, f.Size, f.ContentHash})
		}
	}
	return entry
}

func (c *Call) listExports() (*Reply, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	type credit struct {
		Publisher string        `json:"publisher"`
		SourceURL string        `json:"sourceUrl"`
		Licence   world.Licence `json:"licence"`
		Inputs    []struct{}    `json:"inputs"`
		Href      string        `json:"href"`
	}
	entries, credits := []exportEntry{}, map[string]credit{}
	for _, e := range world.SortedValues(c.world.Exports) {
		entry := exportEntryOf(e)
		entries = append(entries, entry)
		for _, role := range entry.Provenance.Datasets {
			d := c.world.Dataset(role.ID)
			credits[d.ID] = credit{d.Publisher, d.SourceURL, d.Licence, []struct{}{}, "/v1/datasets/" + url.PathEscape(d.ID)}
		}
	}
	return c.ok(struct {
		SchemaVersion   int               `json:"schemaVersion"`
		ContentHash     string            `json:"contentHash"`
		DataCatalogHash string            `json:"dataCatalogHash"`
		Note            string            `json:"note"`
		Fields          map[string]string `json:"fields"`
		Datasets        map[string]credit `json:"datasets"`
		Exports         []exportEntry     `json:"exports"`
	}{
		1, content.HashOf(content.CompactJSON(entries)).String(), c.world.ReleaseID, world.Note,
		map[string]string{"areaCode": "The area's code.", "value": "Its figure.", "status": "Observed or derived."},
		credits, entries,
	})
}

func (c *Call) downloadExport() (*Reply, error) {
	return c.afresh(func() (*Reply, error) {
		e := c.world.Exports[c.vars["id"]]
		if e == nil {
			return nil, notFound("There is no export %q.", c.vars["id"])
		}
		return c.download(e.Files, world.FolderFormats["exports"])
	})
}

func (c *Call) listLookups() (*Reply, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	type format struct {
		ContentType string `json:"contentType"`
		Bytes       int64  `json:"bytes"`
		ContentHash string `json:"contentHash"`
		Href        string `json:"href"`
	}
	type source struct {
		Artifact    string `json:"artifact"`
		ContentHash string `json:"contentHash"`
	}
	type entry struct {
		ID       string            `json:"id"`
		Kind     string            `json:"kind"`
		Title    string            `json:"title"`
		RowCount int               `json:"rowCount"`
		Source   source            `json:"source"`
		Columns  []world.Column    `json:"columns"`
		Formats  map[string]format `json:"formats"`
	}
	entries := []entry{}
	for _, l := range world.SortedValues(c.world.Lookups) {
		e := entry{ID: l.ID, Kind: l.Kind(), Title: l.Title, RowCount: l.RowCount(), Columns: l.Columns, Formats: map[string]format{}}
		for _, name := range world.SortedKeys(l.Files) {
			f := l.Files[name]()
			e.Formats[name] = format{f.MediaType, f.Size, f.ContentHash, "/v1/lookups/" + url.PathEscape(l.ID) + "?format=" + name}
			if e.Source.Artifact == "" {
				e.Source = source{l.ID, f.ContentHash}
			}
		}
		entries = append(entries, e)
	}
	return c.ok(struct {
		SchemaVersion int     `json:"schemaVersion"`
		ContentHash   string  `json:"contentHash"`
		Note          string  `json:"note"`
		Lookups       []entry `json:"lookups"`
	}{1, content.HashOf(content.CompactJSON(entries)).String(), world.Note, entries})
}

func (c *Call) downloadLookup() (*Reply, error) {
	return c.afresh(func() (*Reply, error) {
		l := c.world.Lookups[c.vars["id"]]
		if l == nil {
			return nil, notFound("There is no lookup %q.", c.vars["id"])
		}
		return c.download(l.Files, world.FolderFormats["lookups"])
	})
}

// afresh finds a download, and finds it again if its file has changed on disk.
func (c *Call) afresh(find func() (*Reply, error)) (*Reply, error) {
	r, err := find()
	if err != nil || !r.Body.Stale() {
		return r, err
	}
	if err := c.refresh(); err != nil {
		return nil, err
	}
	return find()
}

// download answers with the file in the format asked for. The first of formats is the default.
func (c *Call) download(files map[string]func() *world.File, formats []string) (*Reply, error) {
	offered := []string{formats[0]}
	for _, format := range formats[1:] {
		if files[format] != nil {
			offered = append(offered, format)
		}
	}
	format, err := c.choice("format", offered...)
	if err != nil {
		return nil, err
	}
	if files[format] == nil {
		return nil, invalidQuery("This file is not offered as %s.", format).WithCode("invalid_format")
	}
	return &Reply{Body: files[format]().Body, Filename: c.vars["id"] + "." + format}, nil
}

// refresh moves the call to the data folder as it is now, if there is one.
func (c *Call) refresh() error {
	if c.Refresh == nil {
		return nil
	}
	now, err := c.Refresh()
	if err != nil {
		return NewProblem(http.StatusServiceUnavailable, "Catalogue Unavailable", "The data folder cannot be read; the mock's log says why.")
	}
	c.world = now
	c.header.Set("Atlas-Release", now.ReleaseID)
	return nil
}
