//go:build unix

// Flatten times atlas flatten beside DuckDB making the same Parquet table from
// the same JSON files, those of the mock's service catalogue. It needs duckdb on
// the PATH, and checks that the two tables agree.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/bench/internal/process"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/table"
)

//go:embed flatten.sql
var query string

// agreement counts the rows of each table, and those that only one has. The
// query gives a series its measure's unit, which some have not.
const agreement = `
CREATE VIEW a AS SELECT * EXCLUDE (unit) FROM '../atlas.parquet';
CREATE VIEW d AS SELECT * EXCLUDE (unit) FROM '../duckdb.parquet';
SELECT (SELECT count(*) FROM a) AS atlas, (SELECT count(*) FROM d) AS duckdb,
	(SELECT sum(hash(a)) FROM a) = (SELECT sum(hash(d)) FROM d) AS same;`

type contender struct {
	name      string
	args      []string
	wall, cpu []time.Duration
	peak      int
}

func main() {
	runs := flag.Int("runs", 5, "turns for each")
	flag.Parse()
	if err := compare(max(*runs, 1)); err != nil {
		log.Fatal(err)
	}
}

func compare(runs int) error {
	dir, err := os.MkdirTemp("", "atlas-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command, err := process.BuildAtlas(dir)
	if err != nil {
		return err
	}
	folder := filepath.Join(dir, "mirror")
	sync := exec.Command(command, "-q", "--mock=service", "sync", folder, "--only", "exports/*,areas-*")
	if out, err := sync.CombinedOutput(); err != nil {
		return fmt.Errorf("making the mirror: %w: %s", err, out)
	}
	setup, err := listFiles(context.Background(), folder)
	if err != nil {
		return err
	}
	field := []*contender{
		{name: "atlas flatten", args: []string{command, "-q", "flatten", ".", "-o", "../atlas.parquet"}},
		{name: "DuckDB", args: []string{"duckdb", "-c", setup + query}},
	}
	for turn := range runs {
		for i := range field {
			if err := field[(i+turn)%len(field)].run(folder); err != nil {
				return err
			}
		}
	}
	fmt.Println("| Program | Time | CPU time | Peak memory |\n|---|--:|--:|--:|")
	for _, c := range field {
		fmt.Printf("| %s | %.1f s | %.1f s | %d MiB |\n", c.name, median(c.wall), median(c.cpu), c.peak)
	}

	check := exec.Command("duckdb", "-csv", "-c", agreement)
	check.Dir = folder
	out, err := check.CombinedOutput()
	fmt.Printf("\n%s", out)
	if err == nil && !strings.Contains(string(out), "true") {
		return errors.New("the tables differ")
	}
	return err
}

// listFiles returns SQL that tells DuckDB which files to read.
func listFiles(ctx context.Context, folder string) (string, error) {
	c, err := mirror.NewClient(ctx, folder)
	if err != nil {
		return "", err
	}
	exports, _, exportsErr := c.Exports(ctx)
	lookups, _, lookupsErr := c.Lookups(ctx)
	var periods, tables, names []string
	hashes, geographies := make(map[string]bool), make(map[atlas.SourceGeography]bool)
	for _, e := range exports {
		switch path := "'exports/" + e.ID + ".json'"; {
		case hashes[e.Files[0].ContentHash]:
		case e.Columns != nil:
			tables = append(tables, path)
		default:
			periods = append(periods, path)
		}
		if l, ok := table.NamesLookup(lookups, e.Geography); ok && !geographies[e.Geography] {
			names = append(names, fmt.Sprintf("('%s', %d, 'lookups/%s.csv')", e.Geography.Type, e.Geography.CodeYear, l.ID))
		}
		hashes[e.Files[0].ContentHash] = true
		geographies[e.Geography] = true
	}
	return fmt.Sprintf(`SET VARIABLE periods = [%s]; SET VARIABLE tables = [%s];
		CREATE TABLE lookups AS FROM (VALUES %s) t(geography, codeYear, path);`,
		strings.Join(periods, ","), strings.Join(tables, ","), strings.Join(names, ","),
	), errors.Join(exportsErr, lookupsErr)
}

func (c *contender) run(folder string) error {
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir = folder
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", c.name, err, out)
	}
	c.wall = append(c.wall, time.Since(began))
	c.cpu = append(c.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	c.peak = max(c.peak, process.PeakMiB(cmd.ProcessState))
	return nil
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}
