package api

import (
	"cmp"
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
	p, main := e.Partition, e.Listing("json")
	entry := exportEntry{
		ID: p.ExportID, MeasureID: p.SeriesID, DatasetID: p.Dataset, Periods: p.Periods, SourceGeography: p.Geography,
		Format: "json", Artifact: p.Artifact, ContentHash: main.ContentHash, Bytes: main.Size,
		Href: "/v1/exports/" + url.PathEscape(p.ExportID), RecordCount: p.RecordCount(),
		RecordCountByPeriod: map[string]int{},
	}
	for i, n := range p.Counts() {
		entry.RecordCountByPeriod[p.Periods[i]] = n
	}

	schema, figure := &entry.Schema, world.Column{Name: "value", Type: "number", Required: true}
	schema.Version = 1
	schema.Layout = p.Layout
	schema.Measures = e.Measures
	schema.RecordType = "numeric"
	if p.Categorical {
		schema.RecordType = "categorical"
		figure = world.TextColumn("category")
	}
	schema.Fields = []world.Column{world.TextColumn("areaCode"), figure, world.TextColumn("status")}

	entry.Provenance.Measure = "/v1/measures/" + url.PathEscape(p.SeriesID)
	entry.Provenance.Datasets = []datasetRole{{p.Dataset, "source"}}
	for _, id := range e.DerivedFrom {
		entry.Provenance.Datasets = append(entry.Provenance.Datasets, datasetRole{ID: id, Role: "derived-from"})
	}
	entry.Formats = flatFormats(e, entry.Href)
	return entry
}

// flatFormats lists an export's files other than its JSON.
func flatFormats(e *world.Export, href string) (formats []exportFormat) {
	for _, format := range world.SortedKeys(e.Files) {
		if format != "json" {
			f := e.Listing(format)
			formats = append(formats, exportFormat{
				Format: format, Artifact: e.Partition.ExportID + "." + format, Href: href + "?format=" + format,
				Bytes: f.Size, ContentHash: f.ContentHash,
			})
		}
	}
	return formats
}

type measureExport struct {
	MeasureID string         `json:"measureId"`
	Formats   []exportFormat `json:"formats"`
}

// measureExports lists the whole-series files whose hashes cost nothing more to
// know: those of a series with one export. As on the service, each is listed under
// its series' id, which is not always one that the route takes.
func (c *Call) measureExports() (entries []measureExport) {
	for _, m := range world.SortedValues(c.world.Measures) {
		for _, s := range m.Series() {
			id := s[0].SeriesID
			if len(narrow(m.Partitions, func(p *world.Partition) bool { return p.SeriesID == id })) > 1 {
				continue
			}
			if formats := flatFormats(s[0].Export, "/v1/data/"+url.PathEscape(id)+"/export"); formats != nil {
				entries = append(entries, measureExport{MeasureID: id, Formats: formats})
			}
		}
	}
	return entries
}

func (c *Call) downloadSeries() (*Reply, error) {
	s, seriesErr := c.oneSeries(c.vars["measure"])
	format, formatErr := c.choice("format", "parquet", "csv")
	if err := cmp.Or(seriesErr, formatErr); err != nil {
		return nil, err
	}
	if len(c.query["format"]) > 1 || len(c.query["hash"]) > 1 {
		return nil, invalidQuery("format and hash may each be given once.")
	}
	file, err := s.File(format)
	if err != nil {
		return nil, err
	}
	if c.query.Has("hash") && "sha256:"+c.query.Get("hash") != file.ContentHash {
		return nil, notFound("The file has another hash.")
	}
	reply := &Reply{Body: file.Body, Filename: s[0].SeriesID + "." + format}
	if c.query.Has("hash") {
		reply.Caching = "public, max-age=31536000, immutable"
	}
	return reply, nil
}

type datasetCredit struct {
	Publisher string        `json:"publisher"`
	SourceURL string        `json:"sourceUrl"`
	Licence   world.Licence `json:"licence"`
	Inputs    []struct{}    `json:"inputs"`
	Href      string        `json:"href"`
}

type exportIndex struct {
	SchemaVersion   int                      `json:"schemaVersion"`
	ContentHash     string                   `json:"contentHash"`
	DataCatalogHash string                   `json:"dataCatalogHash"`
	Note            string                   `json:"note"`
	Fields          map[string]string        `json:"fields"`
	Datasets        map[string]datasetCredit `json:"datasets"`
	Exports         []exportEntry            `json:"exports"`
	MeasureExports  []measureExport          `json:"measureExports,omitempty"`
}

func (c *Call) listExports() (*Reply, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	entries, credits := []exportEntry{}, map[string]datasetCredit{}
	for _, e := range world.SortedValues(c.world.Exports) {
		entry := exportEntryOf(e)
		entries = append(entries, entry)
		for _, role := range entry.Provenance.Datasets {
			d := c.world.Dataset(role.ID)
			credits[d.ID] = datasetCredit{
				Publisher: d.Publisher, SourceURL: d.SourceURL, Licence: d.Licence, Inputs: []struct{}{},
				Href: "/v1/datasets/" + url.PathEscape(d.ID),
			}
		}
	}
	return c.ok(exportIndex{
		SchemaVersion:   1,
		ContentHash:     content.HashOf(content.CompactJSON(entries)).String(),
		DataCatalogHash: c.world.ReleaseID,
		Note:            world.Note,
		Fields: map[string]string{
			"areaCode": "The area's code.", "value": "Its figure.", "status": "Observed or derived.",
		},
		Datasets:       credits,
		Exports:        entries,
		MeasureExports: c.measureExports(),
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
		return NewProblem(http.StatusServiceUnavailable, "Catalogue Unavailable",
			"The data folder cannot be read; the mock's log says why.")
	}
	c.world = now
	c.header.Set("Atlas-Release", now.ReleaseID)
	return nil
}
