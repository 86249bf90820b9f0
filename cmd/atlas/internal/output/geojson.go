package output

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// An Outline is an area's shape.
type Outline struct {
	Code, Name string
	Geometry   json.RawMessage
}

// ReadOutlines reads the features of one of the service's GeoJSON files, one at a time.
func ReadOutlines(r io.Reader) iter.Seq2[Outline, error] {
	return func(yield func(Outline, error) bool) {
		d := json.NewDecoder(r)
		err := skipToFeatures(d)
		for err == nil && d.More() {
			var feature struct {
				Properties struct{ Code, Name string }
				Geometry   json.RawMessage
			}
			err = d.Decode(&feature)
			if err == nil && !yield(Outline{feature.Properties.Code, feature.Properties.Name, feature.Geometry}, nil) {
				return
			}
		}
		if err != nil {
			yield(Outline{}, fmt.Errorf("reading the outlines: %w", err))
		}
	}
}

func skipToFeatures(d *json.Decoder) error {
	_, err := d.Token()
	for err == nil && d.More() {
		if name, _ := d.Token(); name == "features" { // the next call meets any error again
			_, err := d.Token()
			return err
		}
		err = d.Decode(new(json.RawMessage))
	}
	return errors.Join(err, errors.New("they are not a FeatureCollection"))
}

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
	_, err := fmt.Fprintf(g.w, "%s\n"+`{"type":"Feature","properties":%s,"geometry":%s}`, g.separator, g.properties.appendObject(nil, row), geometry)
	g.separator = ","
	return err
}

// Close ends the collection.
func (g *GeoJSON) Close() error {
	fmt.Fprint(g.w, "\n]}\n")
	return g.w.Flush()
}
