package mockserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const fixturesVersion = 1

// MaxFixturesSize is the most bytes that [ParseFixtures] takes.
const MaxFixturesSize = 64 << 20

// ParseFixtures reads a JSON object that has "version": 1 and the members of
// [Fixtures]. A null figure is a missing one, and an unknown member is an error.
// What the entries say is checked when they are loaded.
func ParseFixtures(data []byte) (Fixtures, error) {
	if len(data) > MaxFixturesSize {
		return Fixtures{}, fmt.Errorf("a file of fixtures may be at most %d MiB: split it", MaxFixturesSize>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var file struct {
		Version                                               int
		Areas, Postcodes, Observations, Crosswalks, Responses []json.RawMessage
	}
	if err := content.DecodeVersioned(data, fixturesVersion, &struct{}{}); err != nil {
		return Fixtures{}, fmt.Errorf(`fixtures are a JSON object with "version": %d: %w`, fixturesVersion,
			explainJSON(data, err))
	}
	if err := decodeStrictly(data, &file); err != nil {
		return Fixtures{}, err
	}
	var f Fixtures
	var observations []observationJSON
	if err := cmp.Or(
		decodeEntries("areas", file.Areas, &f.Areas),
		decodeEntries("postcodes", file.Postcodes, &f.Postcodes),
		decodeEntries("observations", file.Observations, &observations),
		decodeEntries("crosswalks", file.Crosswalks, &f.Crosswalks),
		decodeEntries("responses", file.Responses, &f.Responses),
	); err != nil {
		return Fixtures{}, err
	}
	for _, o := range observations {
		f.Observations = append(f.Observations, o.fixture())
	}
	return f, nil
}

// An observationJSON tells a null figure from 0, which encoding/json otherwise would not.
type observationJSON struct {
	ObservationFixture
	Values     map[string]*float64 `json:"values"`
	Categories map[string]*string  `json:"categories"`
}

func (o observationJSON) fixture() ObservationFixture {
	f := o.ObservationFixture
	f.Values, f.Missing = splitNulls(o.Values, f.Missing)
	f.Categories, f.Missing = splitNulls(o.Categories, f.Missing)
	return f
}

// splitNulls returns the figures that are not null, and appends the codes of the rest to missing.
func splitNulls[T any](figures map[string]*T, missing []string) (map[string]T, []string) {
	present := map[string]T{}
	for _, code := range world.SortedKeys(figures) {
		if figures[code] == nil {
			missing = append(missing, code)
		} else {
			present[code] = *figures[code]
		}
	}
	return present, missing
}

// decodeEntries decodes one at a time, so that an error can name its entry.
func decodeEntries[T any](list string, raw []json.RawMessage, entries *[]T) error {
	*entries = make([]T, len(raw))
	for i, data := range raw {
		if err := decodeStrictly(data, &(*entries)[i]); err != nil {
			return fmt.Errorf("%s[%d]: %w", list, i, err)
		}
	}
	return nil
}

// decodeStrictly decodes one JSON value, and refuses members that v lacks.
func decodeStrictly(data []byte, v any) error {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return explainJSON(data, err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return explainJSON(data, err)
	}
	return nil
}

// explainJSON rewords a decoding error for someone who does not write Go.
func explainJSON(data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("bad JSON on line %d: %w", 1+bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n")), err)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	want := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Int: "a whole number", reflect.Float64: "a number",
		reflect.Slice: "an array",
	}[mismatch.Type.Kind()]
	field := strings.TrimPrefix(mismatch.Field, "ObservationFixture.")
	return fmt.Errorf("%s: want %s, not a JSON %s", cmp.Or(field, "the value"), cmp.Or(want, "an object"),
		mismatch.Value)
}
