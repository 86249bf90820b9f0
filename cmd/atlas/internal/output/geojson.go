package output

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
)

// GeoJSON writes a FeatureCollection, with a feature on each line.
type GeoJSON struct {
	w          *bufio.Writer
	properties *objectEncoder
	separator  string
}

// NewGeoJSON returns a writer whose features have the columns as their properties.
func NewGeoJSON(w io.Writer, columns []Column, attribution string) *GeoJSON {
	g := &GeoJSON{w: bufio.NewWriterSize(w, bufferSize), properties: newObjectEncoder(columns)}
	fmt.Fprintf(g.w, `{"type":"FeatureCollection","attribution":%s,"features":[`, quote(attribution))
	return g
}

// Write writes a feature, whose geometry may be nil.
func (g *GeoJSON) Write(row []Cell, geometry json.RawMessage) error {
	if geometry == nil {
		geometry = json.RawMessage("null")
	}
	_, err := fmt.Fprintf(g.w, "%s\n"+`{"type":"Feature","properties":%s,"geometry":%s}`,
		g.separator, g.properties.appendObject(nil, row), geometry)
	g.separator = ","
	return err
}

// Close ends the collection.
func (g *GeoJSON) Close() error {
	fmt.Fprint(g.w, "\n]}\n")
	return g.w.Flush()
}
