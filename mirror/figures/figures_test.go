package figures_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mirror/figures"
	"github.com/atlasgo/atlas-go/mockserver"
)

const (
	wards     = `"sourceGeography":{"type":"ward","boundaryYear":2023}`
	namesPath = "lookups/areas-ward-2023-12-uk-bgc.csv"
	names     = "code,name\nA,Aston\nB,\"Bow, East\"\n"
)

// key names a series as the service's files do, quoted for JSON.
func key(measure, sex string) string {
	if sex == "" {
		return fmt.Sprintf("%q", `["`+measure+`",[],null]`)
	}
	return fmt.Sprintf("%q", `["`+measure+`",[["sex","`+sex+`"]],null]`)
}

func hashed(members string) string {
	hash := sha256.Sum256([]byte(`{"schemaVersion":1,` + members + "}"))
	return fmt.Sprintf(`{"schemaVersion":1,"contentHash":"sha256:%x",%s}`+"\n", hash, members)
}

// periods returns an export of one series, given each period and its records.
func periods(series string, periodsAndRecords ...string) string {
	var all []string
	for pair := range slices.Chunk(periodsAndRecords, 2) {
		all = append(all, fmt.Sprintf(`{"period":%q,"records":[%s]}`, pair[0], pair[1]))
	}
	return hashed(fmt.Sprintf(`"measureId":%s,%s,"periods":[%s]`, series, wards, strings.Join(all, ",")))
}

func record(area string, value float64) string {
	return fmt.Sprintf(`{"areaCode":%q,"value":%v,"status":"observed"}`, area, value)
}

func sharedTable(rows string, series ...string) string {
	return hashed(
		fmt.Sprintf(`"kind":"measure-table","id":"t","datasetId":"census",%s,"period":"2021","measures":[%s],"records":[%s]`,
			wards, strings.Join(series, ","), rows),
	)
}

// files are the content of exports by their ids.
type files map[string]string

// syncTo brings a folder up to a mock that has these exports, and the wards' names.
func syncTo(t *testing.T, dir string, exports files, opts mirror.Options) string {
	source := t.TempDir()
	write(t, source, namesPath, names)
	for id, content := range exports {
		write(t, source, "exports/"+id+".json", content)
	}
	srv, err := mockserver.New(mockserver.WithDataDir(source))
	require.NoError(t, err)
	_, err = mirror.Sync(t.Context(), clientOf(t, srv), dir, opts)
	require.NoError(t, err)
	return dir
}

func clientOf(t *testing.T, srv *mockserver.Server) *atlas.Client {
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	require.NoError(t, err)
	return c
}

func newMirror(t *testing.T, exports files, exclude ...string) string {
	return syncTo(t, t.TempDir(), exports, mirror.Options{Exclude: exclude})
}

func write(t *testing.T, dir, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
}

// alter changes one letter of a file, and not its size.
func alter(t *testing.T, dir, name string) {
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	write(t, dir, name, strings.Replace(string(content), "A", "Z", 1))
}

func lines[T any](t *testing.T, l *figures.Listing[T], spell func(T) string) (all []string) {
	for row, err := range l.Rows(t.Context()) {
		require.NoError(t, err)
		all = append(all, strings.Join(strings.Fields(spell(row)), " "))
	}
	return all
}

func flatten(t *testing.T, dir string) (rows []string, notes string) {
	l, err := figures.Flatten(t.Context(), dir)
	require.NoError(t, err)
	return lines(t, l, func(f figures.Figure) string {
		return fmt.Sprintln(f.Series.Measure, f.Series.Members(), f.Period, f.AreaCode, f.AreaName, f.Value, f.Category)
	}), strings.Join(l.Notes, "\n")
}

func diff(t *testing.T, before, after string) (rows []string, notes string) {
	l, err := figures.Diff(t.Context(), before, after)
	require.NoError(t, err)
	return lines(t, l, func(c figures.Change) string {
		return fmt.Sprintln(c.Kind, c.Series.Measure, c.Series.Members(), c.Period, c.AreaCode, c.AreaName,
			c.Old.Number, c.Old.Category, c.New.Number, c.New.Category)
	}), strings.Join(l.Notes, "\n")
}

func blamed(t *testing.T, err error) (paths []string) {
	t.Helper()
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	incomplete, _ := errors.AsType[*figures.IncompleteError](err)
	for _, f := range incomplete.Files {
		paths = append(paths, f.Path)
	}
	return paths
}

func everyLayout() files {
	shared := sharedTable(`["A",1,null],["B",0,4]`, key("people", "female"), key("people", "male"))
	return files{
		"jobs":  periods(key("jobs", ""), "2021", record("A", 5), "2022", record("A", 6)+","+record("C", 7)),
		"men":   shared,
		"women": shared,
		"party": hashed(`"measureId":"party",` + wards + `,"period":"2024","records":[{"areaCode":"B","category":"lab"}]`),
	}
}

func TestFlattenGivesEveryFigureOnce(t *testing.T) {
	rows, notes := flatten(t, newMirror(t, everyLayout()))
	assert.Equal(t, []string{
		"jobs 2021 A Aston 5", "jobs 2022 A Aston 6", "jobs 2022 C 7",
		"people sex=female 2021 A Aston 1", "people sex=female 2021 B Bow, East 0", "people sex=male 2021 B Bow, East 4",
		"party 2024 B Bow, East 0 lab",
	}, rows)
	assert.Empty(t, notes)
}

func TestFlattenSaysWhatAMirrorLeavesOut(t *testing.T) {
	exports := everyLayout()
	dir := newMirror(t, exports, "party", "areas-*")
	delete(exports, "jobs")
	rows, notes := flatten(t, syncTo(t, dir, exports, mirror.Options{Exclude: []string{"party", "areas-*"}}))
	assert.Equal(t, []string{"people sex=female 2021 A 1", "people sex=female 2021 B 0", "people sex=male 2021 B 4"}, rows)
	assert.Contains(t, notes, "without some exports: party.")
	assert.Contains(t, notes, "left out: jobs.")
	assert.Contains(t, notes, "no name: "+namesPath)
}

func TestADamagedMirrorGivesNoRowAndNamesItsFiles(t *testing.T) {
	for path, damage := range map[string]func(dir, path string){
		"exports/jobs.json":  func(dir, path string) { alter(t, dir, path) },
		"exports/women.json": func(dir, path string) { alter(t, dir, path) }, // a copy of men.json
		namesPath:            func(dir, path string) { alter(t, dir, path) },
		"exports/party.json": func(dir, path string) { require.NoError(t, os.Remove(filepath.Join(dir, path))) },
		"measures.json":      func(dir, path string) { write(t, dir, path, "{}") },
		"atlas-mirror.json": func(dir, path string) {
			text, err := os.ReadFile(filepath.Join(dir, path))
			require.NoError(t, err)
			write(t, dir, path, strings.Replace(string(text), `"complete": true`, `"complete": false`, 1))
		},
	} {
		dir := newMirror(t, everyLayout())
		damage(dir, path)
		_, err := figures.Flatten(t.Context(), dir)
		assert.Equal(t, []string{path}, blamed(t, err))
		_, err = figures.Diff(t.Context(), newMirror(t, nil), dir)
		assert.Equal(t, []string{path}, blamed(t, err))
	}
	_, err := figures.Flatten(t.Context(), t.TempDir())
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestReleasesAreNotMixed(t *testing.T) {
	exports := everyLayout()
	dir := newMirror(t, exports)
	listing, err := figures.Flatten(t.Context(), dir)
	require.NoError(t, err)

	exports["jobs"] = periods(key("jobs", ""), "2021", record("A", 9))
	_, err = figures.Flatten(t.Context(), syncTo(t, dir, exports, mirror.Options{Exclude: []string{"jobs"}}))
	assert.Equal(t, []string{"exports/jobs.json"}, blamed(t, err))

	syncTo(t, dir, exports, mirror.Options{})
	for _, err = range listing.Rows(t.Context()) {
		break
	}
	assert.Equal(t, []string{"exports/jobs.json"}, blamed(t, err), "a sync came after the listing")
}

func TestDiff(t *testing.T) {
	exports := everyLayout()
	before := newMirror(t, exports)
	exports["jobs"] = periods(key("jobs", ""), "2022", record("C", 7)+","+record("A", 0), "2023", record("A", 0))
	exports["party"] = periods(key("party", ""), "2024", `{"areaCode":"B","category":"con"}`)
	after := newMirror(t, exports)
	alter(t, before, "exports/men.json") // which is not read

	rows, notes := diff(t, before, after)
	assert.Equal(t, []string{
		"removed jobs 2021 A Aston 5 0", "changed jobs 2022 A Aston 6 0", "added jobs 2023 A Aston 0 0",
		"changed party 2024 B Bow, East 0 lab 0 con",
	}, rows)
	assert.Empty(t, notes)
}

func TestAnExportThatWasNotSelectedIsNoChange(t *testing.T) {
	exports := everyLayout()
	whole, without := newMirror(t, exports), newMirror(t, exports, "jobs")
	rows, notes := diff(t, whole, without)
	assert.Empty(t, rows)
	assert.Empty(t, notes, "the index shows that it is the same")

	exports["jobs"] = periods(key("jobs", ""), "2021", record("A", 9))
	rows, notes = diff(t, without, newMirror(t, exports))
	assert.Empty(t, rows)
	assert.Contains(t, notes, "not compared: jobs.")

	exports = everyLayout()
	exports["vacancies"] = periods(key("jobs", ""), "2030", record("A", 1))
	rows, notes = diff(t, whole, newMirror(t, exports, "vacancies"))
	assert.Empty(t, rows)
	assert.Contains(t, notes, "not compared: vacancies.", "neither mirror holds a new one")
}

// Each side lays its figures out at random: in a table or in files of their own, in any order.
func TestDiffAgreesWithAModel(t *testing.T) {
	sexes, areas := []string{"a", "b", "c", "d"}, []string{"C", "D", "E"}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		side := func() (string, map[string]int) {
			values, exports := make(map[string]int), files{}
			var columns []string
			rows := make([]string, len(areas))
			for _, i := range random.Perm(len(sexes))[random.IntN(2):] {
				inTable := random.IntN(2) == 0
				var records []string
				for n, j := range random.Perm(len(areas)) {
					cell := "null"
					if n == 0 || random.IntN(4) > 0 {
						value := random.IntN(2)
						values["people sex="+sexes[i]+" 2021 "+areas[j]] = value
						records = append(records, record(areas[j], float64(value)))
						cell = fmt.Sprint(value)
					}
					if inTable {
						rows[j] += "," + cell
					}
				}
				if inTable {
					columns = append(columns, key("people", sexes[i]))
				} else {
					exports[sexes[i]] = periods(key("people", sexes[i]), "2021", strings.Join(records, ","))
				}
			}
			if columns != nil {
				exports["table"] = sharedTable(fmt.Sprintf(`["C"%s],["D"%s],["E"%s]`, rows[0], rows[1], rows[2]), columns...)
			}
			return newMirror(t, exports), values
		}
		before, old := side()
		after, now := side()

		var want []string
		all := maps.Clone(old)
		maps.Copy(all, now)
		for figure := range all {
			a, was := old[figure]
			b, is := now[figure]
			kind := map[[2]bool]string{{true, true}: "changed", {true, false}: "removed", {false, true}: "added"}
			if was != is || a != b {
				want = append(want, fmt.Sprint(kind[[2]bool{was, is}], " ", figure, " ", a, " ", b))
			}
		}
		got, _ := diff(t, before, after)
		assert.ElementsMatch(t, want, got, "seed %d", seed)
	}
}
