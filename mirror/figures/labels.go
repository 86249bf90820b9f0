package figures

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/ctxio"
	"github.com/atlasgo/atlas-go/internal/datafile"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/table"
)

// label returns the series of a column, which a file names by its key or by an
// older id. An id that the catalogue does not account for stands as the measure.
func (m *snapshot) label(f *file, column string) *Series {
	s := &Series{Measure: column, Geography: f.geography(), dataset: f.exports[0].DatasetID}
	var members [][2]string
	if datafile.IsKey(column) && json.Unmarshal([]byte(column), &[]any{&s.Measure, &members}) == nil {
		s.Dimensions = make(map[string]string)
		for _, member := range members {
			s.Dimensions[member[0]] = member[1]
		}
	}
	for _, e := range f.exports {
		if match := m.matches[e.ID]; e.MeasureID == column && match.Series != nil {
			s.Measure = match.Measure
			s.Dimensions = match.Series.Dimensions
			if !match.Certain {
				s.guess = column
			}
		}
	}
	s.members = spellMembers(s.Dimensions)
	s.Unit = m.unitOf(s)
	return s
}

func (m *snapshot) unitOf(s *Series) string {
	i := slices.IndexFunc(m.measures, func(measure atlas.Measure) bool { return measure.ID == s.Measure })
	if i < 0 {
		return ""
	}
	measure := m.measures[i]
	for _, listed := range measure.Series {
		if maps.Equal(listed.Dimensions, s.Dimensions) && cmp.Or(listed.DatasetID, s.dataset) == s.dataset {
			return cmp.Or(listed.Unit, measure.Unit)
		}
	}
	return measure.Unit
}

func (m *snapshot) noteGuesses(files []*file) {
	guesses := make(map[string]bool)
	for _, f := range files {
		for _, s := range f.columns {
			if s.guess != "" {
				guesses[fmt.Sprintf("%s as %s %s", s.guess, s.Measure, s.members)] = true
			}
		}
	}
	m.note("names some series by older ids, which were read by their words", slices.Sorted(maps.Keys(guesses)))
}

// areaNames are those of one lookup, by code.
type areaNames struct {
	geography atlas.SourceGeography
	byCode    map[string]string
}

// namesFile returns the file that names a geography's areas. It has only a Path
// if the mirror lacks it, and is zero if the service has none.
func (m *snapshot) namesFile(g atlas.SourceGeography) mirror.File {
	lookup, ok := table.NamesLookup(m.lookups, g)
	if !ok {
		return mirror.File{}
	}
	listed, _ := lookup.File(atlas.CSV) // with none, no file has its hash
	if held := m.byHash[listed.ContentHash]; held != nil {
		return held[0]
	}
	return mirror.File{Path: "lookups/" + lookup.ID + ".csv"}
}

// namesFiles returns those that name the areas of some files, and notes any that the mirror lacks.
func (m *snapshot) namesFiles(files []*file) (held []mirror.File) {
	var lacking []string
	seen := map[string]bool{"": true}
	for i, f := range files {
		if i > 0 && f.geography() == files[i-1].geography() {
			continue
		}
		names := m.namesFile(f.geography())
		switch {
		case seen[names.Path]:
		case names.ContentHash == "":
			lacking = append(lacking, names.Path)
		default:
			held = append(held, names)
		}
		seen[names.Path] = true
	}
	m.note("lacks lookups, so some areas have no name", lacking)
	return held
}

// areaNames returns the names of a geography's areas, by code.
func (m *snapshot) areaNames(ctx context.Context, g atlas.SourceGeography) (map[string]string, error) {
	if m.names.byCode != nil && m.names.geography == g {
		return m.names.byCode, nil
	}
	names := areaNames{geography: g, byCode: make(map[string]string)}
	if f := m.namesFile(g); f.ContentHash != "" {
		content, err := m.open(ctx, f)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		for row, err := range datafile.CSVRows(ctxio.Reader(ctx, content)) {
			if err != nil {
				return nil, mirror.Failure{Path: f.Path, Err: err}
			}
			names.byCode[row.Text("code")] = row.Text("name")
		}
	}
	m.names = names
	return names.byCode, nil
}
