package api

import (
	"net/url"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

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
			f := l.Listing(name)
			e.Formats[name] = format{content.FormatTypes[name], f.Size, f.ContentHash, "/v1/lookups/" + url.PathEscape(l.ID) + "?format=" + name}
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
