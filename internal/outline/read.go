package outline

import (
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

// Read reads the features of one of the service's GeoJSON files, one at a time.
func Read(r io.Reader) iter.Seq2[Outline, error] {
	return func(yield func(Outline, error) bool) {
		d := json.NewDecoder(r)
		err := skipToFeatures(d)
		for err == nil && d.More() {
			var feature struct {
				Properties struct{ Code, Name string }
				Geometry   json.RawMessage
			}
			err = d.Decode(&feature)
			o := Outline{Code: feature.Properties.Code, Name: feature.Properties.Name, Geometry: feature.Geometry}
			if err == nil && !yield(o, nil) {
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
