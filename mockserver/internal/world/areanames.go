package world

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/paulmach/orb"
)

// maxNamesSize bounds an areas lookup that is read into memory.
const maxNamesSize = 128 << 20

// NameAreasFromLookups puts the areas of each lookup called areas-{geography}-{release}
// on the map of an unpublished world. A release with no lookup of its own takes
// its geography's newest. The files are read when their areas are first needed.
func (w *World) NameAreasFromLookups(logger *slog.Logger) {
	w.boundaries = slices.Clone(w.boundaries)
	own, newest := map[string]func() []namedArea{}, map[string]func() []namedArea{}
	for _, l := range SortedValues(w.Lookups) {
		ref, isAreas := strings.CutPrefix(l.ID, "areas-")
		geography, release, _ := strings.Cut(ref, "-")
		if !isAreas || geography == "" || w.addRelease(geography, release) != nil {
			continue
		}
		read := sync.OnceValue(func() []namedArea {
			names, err := l.readNames()
			if err != nil {
				logger.Warn("a lookup names no areas", slog.String("lookup", l.ID), slog.Any("error", err))
			}
			return names
		})
		own[geography+"/"+release], newest[geography] = read, read
	}
	for i, b := range w.boundaries {
		read := own[b.geography+"/"+b.id]
		if read == nil {
			read = newest[b.geography]
		}
		if read != nil {
			w.boundaries[i].areas = sync.OnceValue(func() []*Area { return b.named(read()) })
		}
	}
	w.derive()
}

type namedArea struct {
	Code, Name string
	Aliases    []string
}

// named returns the release's areas with these among them.
func (b boundaries) named(names []namedArea) []*Area {
	before, uk, edits := b.areas(), countries(), map[string]*areaEdit{}
	for _, n := range names {
		a := Area{Geography: b.geography, Code: n.Code, Country: countryOf(uk, n.Code), Bound: atlanticCell(n.Code)}
		if existing := findCode(before, n.Code); existing != nil {
			a = *existing
		}
		a.Name = cmp.Or(n.Name, n.Code)
		a.Aliases = n.Aliases
		a.Named = true
		edits[n.Code] = &areaEdit{area: a}
	}
	delete(edits, "")
	return b.edited(edits)
}

// editFolderLookup serves a folder's lookup of a release with the edited areas
// among its own rows. A lookup that cannot be read stays as it is.
func (w *World) editFolderLookup(b boundaries, edits map[string]*areaEdit) {
	l := w.Lookups["areas-"+b.geography+"-"+b.id]
	if !w.FromFolder || l == nil {
		return
	}
	names, err := l.readNames()
	if err != nil {
		return
	}
	byCode := map[string]namedArea{}
	for _, n := range names {
		byCode[n.Code] = n
	}
	for code, edit := range edits {
		if !edit.onlyExisting {
			byCode[code] = namedArea{Code: code, Name: edit.area.Name, Aliases: edit.area.Aliases}
		}
	}
	columns := []string{"geography", "boundaryRelease", "code", "name", "aliases"}
	w.Lookups[l.ID] = newLookup(l.ID, l.Title, columns, func() (rows [][]any) {
		for _, n := range SortedValues(byCode) {
			rows = append(rows, []any{b.geography, b.id, n.Code, n.Name, n.Aliases})
		}
		return rows
	})
}

// atlanticCell gives a code the same square in every release, and consecutive codes adjacent ones.
func atlanticCell(code string) orb.Bound {
	const side = 25_000
	var n int64
	for _, r := range code {
		n = (10*n + int64(r)) % (side * side)
	}
	return seaCell(orb.Point{-20, 50}, side, int(n))
}

// readNames reads the lookup's CSV file, or else its NDJSON one.
func (l *Lookup) readNames() ([]namedArea, error) {
	file, parse := l.Files["csv"], namesFromCSV
	if file == nil {
		file, parse = l.Files["ndjson"], namesFromNDJSON
	}
	if file == nil || file().Size > maxNamesSize {
		return nil, errors.New("it has no CSV or NDJSON file of at most 128 MiB")
	}
	source, err := file().Open(0)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, maxNamesSize))
	if err != nil {
		return nil, err
	}
	return parse(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
}

func namesFromCSV(source io.Reader) (names []namedArea, err error) {
	rows, err := csv.NewReader(source).ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	column := func(name string) int {
		return slices.IndexFunc(rows[0], func(heading string) bool {
			return strings.EqualFold(strings.TrimSpace(heading), name)
		})
	}
	code, name, aliases := column("code"), column("name"), column("aliases")
	if code < 0 || name < 0 {
		return nil, errors.New("its first line must name the columns code and name, separated by commas")
	}
	for _, row := range rows[1:] {
		n := namedArea{Code: row[code], Name: row[name]}
		if aliases >= 0 && row[aliases] != "" {
			n.Aliases = strings.Split(row[aliases], " | ")
		}
		names = append(names, n)
	}
	return names, nil
}

func namesFromNDJSON(source io.Reader) (names []namedArea, err error) {
	for decoder := json.NewDecoder(source); decoder.More(); {
		var n namedArea
		if err := decoder.Decode(&n); err != nil {
			return nil, err
		}
		names = append(names, n)
	}
	return names, nil
}
