// Command table measures package table on the mock's service catalogue: the
// tokens and memory of some jobs, and its row reader beside encoding/json.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

var all = []string{atlas.AllMembers}

type job struct {
	name  string
	query table.Query
	draws bool
}

var jobs = []job{
	{name: "`usual-residents -g lsoa -d 'ethnic-group=*'`", query: table.Query{
		Measures: []string{"usual-residents"}, Geography: "lsoa", Dimensions: map[string][]string{"ethnic-group": all},
	}},
	{name: "`house-price-median`", query: table.Query{Measures: []string{"house-price-median"}}},
	{name: "`house-price-median -p all`", query: table.Query{
		Measures: []string{"house-price-median"}, Periods: []string{table.AllPeriods},
	}},
	{name: "Every census breakdown of LSOAs", query: table.Query{
		Measures: []string{"usual-residents", "households", "usual-residents-16-plus"}, Geography: "lsoa",
		Dimensions: map[string][]string{
			"ethnic-group": all, "residence-type": all, "age-band": all, "general-health": all,
			"household-composition": all, "tenure": all, "economic-activity": all,
		},
	}},
	{name: "`population -g localAuthority --to country`", query: table.Query{
		Measures: []string{"population"}, Geography: "localAuthority", To: "country",
	}},
	{name: "`usual-residents -g lsoa --to localAuthority`", query: table.Query{
		Measures: []string{"usual-residents"}, Geography: "lsoa", To: "localAuthority",
	}},
	{name: "`usual-residents -g lsoa --format svg`", draws: true, query: table.Query{
		Measures: []string{"usual-residents"}, Geography: "lsoa",
	}},
}

func main() {
	job := flag.Int("job", -1, "run only this job, as the command does in a process of its own")
	baseURL := flag.String("url", "", "the mock's, with -job")
	cacheDir := flag.String("cache", "", "a folder, with -job")
	flag.Parse()
	var err error
	if *job >= 0 && *job < len(jobs) {
		err = runJob(context.Background(), jobs[*job], *baseURL, *cacheDir)
	} else {
		err = measure(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}

type result struct {
	Series, Rows, Unnamed int
	Memory                uint64 // all that the Go runtime ever had from the system
}

func measure(ctx context.Context) error {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	if err != nil {
		return err
	}
	listener := httptest.NewServer(srv)
	defer listener.Close()
	baseURL := listener.URL + "/v1"
	dir, err := os.MkdirTemp("", "atlas-table-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Println("| Table, with names | Series | Rows | Tokens cold | Tokens warm | MiB |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for i, job := range jobs {
		var r result
		var tokens [2]int
		var memory uint64
		for run := range tokens {
			srv.ResetLog()
			r, err = inProcessOfItsOwn(ctx, i, baseURL, fmt.Sprint(dir, "/", i))
			if err != nil {
				return err
			}
			tokens[run] = srv.Spent()
			memory = max(memory, r.Memory)
		}
		if r.Unnamed > 0 {
			return fmt.Errorf("%s: %d rows have no name", job.name, r.Unnamed)
		}
		fmt.Printf("| %s | %d | %d | %d | %d | %d |\n", job.name, r.Series, r.Rows, tokens[0], tokens[1], memory>>20)
	}
	fmt.Println()
	return compareReaders(ctx, baseURL)
}

// inProcessOfItsOwn keeps the mock's memory out of a job's.
func inProcessOfItsOwn(ctx context.Context, job int, baseURL, cacheDir string) (r result, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	cmd := exec.CommandContext(ctx, self, "-job", fmt.Sprint(job), "-url", baseURL, "-cache", cacheDir)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	return r, err
}

func runJob(ctx context.Context, j job, baseURL, cacheDir string) error {
	cache, err := diskcache.Open(cacheDir, 256<<20)
	if err != nil {
		return err
	}
	c, err := atlas.NewClient(atlas.WithBaseURL(baseURL), atlas.WithCache(cache))
	if err != nil {
		return err
	}
	plan, err := table.NewPlan(ctx, c, j.query)
	if err != nil {
		return err
	}
	r := result{Series: len(plan.Series)}
	if j.draws {
		var report table.MapReport
		report, err = plan.WriteSVG(ctx, io.Discard, table.MapOptions{})
		r.Rows = report.Areas
	} else {
		err = r.count(ctx, plan)
	}
	if err != nil {
		return err
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	r.Memory = stats.Sys
	return json.NewEncoder(os.Stdout).Encode(r)
}

func (r *result) count(ctx context.Context, plan *table.Plan) error {
	for row, err := range plan.Rows(ctx) {
		if err != nil {
			return err
		}
		r.Rows++
		if row.AreaName == "" {
			r.Unnamed++
		}
	}
	return nil
}
