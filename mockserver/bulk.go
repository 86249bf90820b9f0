package mockserver

import (
	"log/slog"
	"net/http"
	"net/url"
)

type exportEntry struct {
	ID                  string          `json:"id"`
	MeasureID           string          `json:"measureId"`
	DatasetID           string          `json:"datasetId"`
	Periods             []string        `json:"periods"`
	SourceGeography     sourceGeography `json:"sourceGeography"`
	Format              string          `json:"format"`
	Artifact            string          `json:"artifact"`
	ContentHash         string          `json:"contentHash"`
	Bytes               int64           `json:"bytes"`
	Href                string          `json:"href"`
	RecordCount         int             `json:"recordCount"`
	RecordCountByPeriod map[string]int  `json:"recordCountByPeriod"`
	Schema              struct {
		Version    int      `json:"version"`
		Layout     Layout   `json:"layout"`
		Measures   []string `json:"measures,omitempty"`
		RecordType string   `json:"recordType"`
		Fields     []column `json:"fields"`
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

func (e *export) entry() exportEntry {
	p, main := e.partition, e.files["json"]()
	entry := exportEntry{
		ID: p.exportID, MeasureID: p.measure.id, DatasetID: p.dataset, Periods: p.periods, SourceGeography: p.geography,
		Format: "json", Artifact: p.exportID, ContentHash: main.contentHash, Bytes: main.size,
		Href: "/v1/exports/" + url.PathEscape(p.exportID), RecordCount: p.recordCount(), RecordCountByPeriod: map[string]int{},
	}
	for i, n := range p.counts() {
		entry.RecordCountByPeriod[p.periods[i]] = n
	}

	schema, figure := &entry.Schema, column{Name: "value", Type: "number", Required: true}
	schema.Version, schema.Layout, schema.Measures, schema.RecordType = 1, p.layout, e.measures, "numeric"
	if p.categorical {
		schema.RecordType, figure = "categorical", textColumn("category")
	}
	schema.Fields = []column{textColumn("areaCode"), figure, textColumn("status")}

	entry.Provenance.Measure = p.measure.href()
	entry.Provenance.Datasets = []datasetRole{{p.dataset, "source"}}
	for _, id := range e.derivedFrom {
		entry.Provenance.Datasets = append(entry.Provenance.Datasets, datasetRole{id, "derived-from"})
	}
	for _, format := range sortedKeys(e.files) {
		if format != "json" {
			f := e.files[format]()
			entry.Formats = append(entry.Formats, exportFormat{format, p.exportID + "." + format, entry.Href + "?format=" + format, f.size, f.contentHash})
		}
	}
	return entry
}

func (c *call) listExports() (*reply, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	type credit struct {
		Publisher string     `json:"publisher"`
		SourceURL string     `json:"sourceUrl"`
		Licence   licence    `json:"licence"`
		Inputs    []struct{} `json:"inputs"`
		Href      string     `json:"href"`
	}
	entries, credits := []exportEntry{}, map[string]credit{}
	for _, e := range sortedValues(c.catalogue.exports) {
		entry := e.entry()
		entries = append(entries, entry)
		for _, role := range entry.Provenance.Datasets {
			d := c.catalogue.dataset(role.ID)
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
		1, hashOf(compactJSON(entries)).String(), c.catalogue.release, mockNote,
		map[string]string{"areaCode": "The area's code.", "value": "Its figure.", "status": "Observed or derived."},
		credits, entries,
	})
}

func (c *call) downloadExport() (*reply, error) {
	return c.afresh(func() (*reply, error) {
		e := c.catalogue.exports[c.vars["id"]]
		if e == nil {
			return nil, notFound("There is no export %q.", c.vars["id"])
		}
		return c.download(e.files, folderFormats["exports"])
	})
}

func (c *call) listLookups() (*reply, error) {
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
		Columns  []column          `json:"columns"`
		Formats  map[string]format `json:"formats"`
	}
	entries := []entry{}
	for _, l := range sortedValues(c.catalogue.lookups) {
		e := entry{ID: l.id, Kind: l.kind(), Title: l.title, RowCount: l.rowCount(), Columns: l.columns, Formats: map[string]format{}}
		for _, name := range sortedKeys(l.files) {
			f := l.files[name]()
			e.Formats[name] = format{f.mediaType, f.size, f.contentHash, "/v1/lookups/" + url.PathEscape(l.id) + "?format=" + name}
			if e.Source.Artifact == "" {
				e.Source = source{l.id, f.contentHash}
			}
		}
		entries = append(entries, e)
	}
	return c.ok(struct {
		SchemaVersion int     `json:"schemaVersion"`
		ContentHash   string  `json:"contentHash"`
		Note          string  `json:"note"`
		Lookups       []entry `json:"lookups"`
	}{1, hashOf(compactJSON(entries)).String(), mockNote, entries})
}

func (c *call) downloadLookup() (*reply, error) {
	return c.afresh(func() (*reply, error) {
		l := c.catalogue.lookups[c.vars["id"]]
		if l == nil {
			return nil, notFound("There is no lookup %q.", c.vars["id"])
		}
		return c.download(l.files, folderFormats["lookups"])
	})
}

// afresh finds a download, and finds it again if its file has changed on disk.
func (c *call) afresh(find func() (*reply, error)) (*reply, error) {
	r, err := find()
	if err != nil || !r.content.stale() {
		return r, err
	}
	if err := c.refresh(); err != nil {
		return nil, err
	}
	return find()
}

// download answers with the file in the format asked for. The first of formats is the default.
func (c *call) download(files map[string]func() *file, formats []string) (*reply, error) {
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
		return nil, invalidQuery("This file is not offered as %s.", format).withCode("invalid_format")
	}
	return &reply{content: files[format]().content, filename: c.vars["id"] + "." + format}, nil
}

// refresh moves the call to the data folder as it is now, if there is one.
func (c *call) refresh() error {
	if c.server.dir == nil {
		return nil
	}
	if err := c.server.rescan(); err != nil {
		c.server.config.logger.Error("reading the data folder", slog.Any("error", err))
		return newProblem(http.StatusServiceUnavailable, "Catalogue Unavailable", "The data folder cannot be read; the mock's log says why.")
	}
	c.catalogue = c.server.catalogue.Load()
	c.w.Header().Set("Atlas-Release", c.catalogue.release)
	return nil
}
