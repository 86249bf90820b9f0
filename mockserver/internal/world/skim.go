package world

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A skimmer is a Writer that reads a JSON export of any size in bounded memory.
// It keeps the document's outline, in which each "records" array is replaced by
// a tally of it. encoding/json is far slower at walking a file, and holds
// each string whole.
type skimmer struct {
	outline  []byte
	inString bool
	escaped  bool
	start    int // where the latest string began in the outline

	// Within a records array.
	depth  int
	tally  tally
	column int    // of the row's latest cell
	first  []byte // the start of the first record
}

// A tally stands for a records array.
type tally struct {
	Records     int   `json:"n"`
	Nulls       []int `json:"nulls"` // by column, in a table
	Categorical bool  `json:"categorical"`
}

const (
	maxOutline = 4 << 20
	maxString  = 4 << 10 // longer ones are not part of any outline, and are cut short
)

var errNotAnExport = errors.New("it is not an Atlas export")

func (s *skimmer) Write(p []byte) (int, error) {
	for i := 0; i < len(p); {
		if s.depth > 0 {
			i += s.count(p[i:])
			continue
		}
		s.keep(p[i])
		i++
	}
	if len(s.outline) > maxOutline {
		return 0, errNotAnExport
	}
	return len(p), nil
}

// keep adds a byte to the outline, unless it opens a records array.
func (s *skimmer) keep(b byte) {
	switch {
	case s.inString:
		closing := b == '"' && !s.escaped
		s.escaped = b == '\\' && !s.escaped
		s.inString = !closing
		if long := len(s.outline)-s.start > maxString; long && closing {
			s.outline = s.outline[:s.start+1]
		} else if long {
			return
		}
	case b == '"':
		s.inString = true
		s.start = len(s.outline)
	case b == ' ' || b == '\n' || b == '\r' || b == '\t':
		return
	case b == '[' && bytes.HasSuffix(s.outline, []byte(`"records":`)):
		s.depth = 1
		s.tally = tally{}
		s.first = nil
		return
	}
	s.outline = append(s.outline, b)
}

// count tallies bytes until the records array ends, and returns how many it used.
func (s *skimmer) count(p []byte) int {
	for i, b := range p {
		if s.tally.Records == 1 && len(s.first) < maxString {
			s.first = append(s.first, b)
		}
		if s.inString {
			s.inString = b != '"' || s.escaped
			s.escaped = b == '\\' && !s.escaped
			continue
		}
		switch b {
		case '"':
			s.inString = true
		case '[', '{':
			s.depth++
			if s.depth == 2 {
				s.tally.Records++
				s.column = 0
			}
		case ',':
			s.column++
		case 'n': // outside a string, only null has one
			if s.depth == 2 && s.column < maxString {
				s.tally.Nulls = append(s.tally.Nulls, make([]int, max(0, s.column+1-len(s.tally.Nulls)))...)
				s.tally.Nulls[s.column]++
			}
		case ']', '}':
			s.depth--
			if s.depth == 0 {
				s.tally.Categorical = bytes.Contains(s.first, []byte(`"category"`))
				s.outline = append(s.outline, content.CompactJSON(s.tally)...)
				return i + 1
			}
		}
	}
	return len(p)
}

// exportDocument is a JSON export in any layout, with R standing for its records.
type exportDocument[R any] struct {
	ContentHash     string
	ID              string // of a table
	MeasureID       string
	DatasetID       string
	Measures        []string // only in a table
	SourceGeography struct {
		Type                   string
		CodeYear, BoundaryYear int
	}
	Periods []exportPeriod[R]
	Period  string
	Records R
}

type exportPeriod[R any] struct {
	Period  string
	Records R
}

func (d *exportDocument[R]) layout() Layout {
	switch {
	case len(d.Measures) > 0:
		return LayoutTable
	case d.Periods == nil:
		return LayoutSinglePeriod
	}
	return LayoutPeriods
}

func (d *exportDocument[R]) periods() []exportPeriod[R] {
	if d.layout() == LayoutPeriods {
		return d.Periods
	}
	return []exportPeriod[R]{{d.Period, d.Records}}
}

// result returns what has been skimmed.
func (s *skimmer) result() (*exportDocument[tally], error) {
	var doc exportDocument[tally]
	if err := json.Unmarshal(s.outline, &doc); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotAnExport, err)
	}
	if doc.ContentHash == "" || (doc.MeasureID == "" && len(doc.Measures) == 0) {
		return nil, fmt.Errorf("%w: it lacks a contentHash or a measure", errNotAnExport)
	}
	return &doc, nil
}
