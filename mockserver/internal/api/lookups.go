package api

import (
	"net/url"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type lookupFormat struct {
	ContentType string `json:"contentType"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`
	Href        string `json:"href"`
}

type lookupSource struct {
	Artifact    string `json:"artifact"`
	ContentHash string `json:"contentHash"`
}

type lookupEntry struct {
	ID       string                  `json:"id"`
	Kind     string                  `json:"kind"`
	Title    string                  `json:"title"`
	RowCount int                     `json:"rowCount"`
	Source   lookupSource            `json:"source"`
	Columns  []world.Column          `json:"columns"`
	Formats  map[string]lookupFormat `json:"formats"`
}

type lookupIndex struct {
	SchemaVersion int           `json:"schemaVersion"`
	ContentHash   string        `json:"contentHash"`
	Note          string        `json:"note"`
	Lookups       []lookupEntry `json:"lookups"`
}

func (c *Call) listLookups() (*Reply, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	entries := []lookupEntry{}
	for _, l := range world.SortedValues(c.world.Lookups) {
		e := lookupEntry{
			ID: l.ID, Kind: l.Kind(), Title: l.Title, RowCount: l.RowCount(), Columns: l.Columns,
			Formats: map[string]lookupFormat{},
		}
		for _, name := range world.SortedKeys(l.Files) {
			f := l.Listing(name)
			e.Formats[name] = lookupFormat{
				ContentType: content.FormatTypes[name], Bytes: f.Size, ContentHash: f.ContentHash,
				Href: "/v1/lookups/" + url.PathEscape(l.ID) + "?format=" + name,
			}
			if e.Source.Artifact == "" {
				e.Source = lookupSource{Artifact: l.ID, ContentHash: f.ContentHash}
			}
		}
		entries = append(entries, e)
	}
	return c.ok(lookupIndex{
		SchemaVersion: 1,
		ContentHash:   content.HashOf(content.CompactJSON(entries)).String(),
		Note:          world.Note,
		Lookups:       entries,
	})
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
