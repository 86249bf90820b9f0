package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"atlas": main}) }

// TestScripts runs whole commands, each script against its own mock on
// loopback. The mock serves the script's source folder and a few measures.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			source := filepath.Join(env.WorkDir, "source")
			if err := os.MkdirAll(filepath.Join(source, "lookups"), 0o777); err != nil {
				return err
			}
			srv := mockserver.Start(env.T().(testing.TB), mockserver.WithDataDir(source))
			env.Values["mock"] = srv
			env.Setenv("ATLAS_BASE_URL", srv.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for _, home := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
				env.Setenv(home, filepath.Join(env.WorkDir, "home"))
			}
			return srv.AddMeasure(measures()...)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"fault":    fault,
			"requests": requests,
			"fixtures": fixtures,
		},
	})
}

func measures() []mockserver.Measure {
	source := func(geography string, periods []string, records ...mockserver.Record) mockserver.Source {
		s := mockserver.Source{Geography: geography}
		for _, period := range periods {
			s.Periods = append(s.Periods, mockserver.Period{Period: period, Records: records})
		}
		return s
	}
	lsoas := make([]mockserver.Record, 2001)
	for i := range lsoas {
		lsoas[i] = mockserver.Record{AreaCode: "E0" + strconv.Itoa(1000001+i), Value: float64(i)}
	}
	crimes := func(offence string, n float64) mockserver.Source {
		s := source("ward", []string{"2024"}, mockserver.Record{AreaCode: "E05000001", Value: n})
		s.Members = map[string]string{"offence": offence}
		return s
	}
	return []mockserver.Measure{
		{ID: "population", Sources: []mockserver.Source{
			source("lsoa", []string{"2022"}, lsoas...),
			source(
				"ward",
				[]string{"2021", "2022"},
				mockserver.Record{
					AreaCode: "E05000001",
					Value:    -1.5,
					Interval: &mockserver.Interval{Lower: -2, Upper: 1e-7},
				},
				mockserver.Record{AreaCode: "E05000002", Value: 0},
			),
		}},
		{ID: "party", Label: "Party\x1b[2J", Sources: []mockserver.Source{
			source("ward", []string{"2024"}, mockserver.Record{AreaCode: "E05000001", Category: "=1+1"}),
		}},
		{
			ID: "crimes", Dimensions: []mockserver.Dimension{{ID: "offence", Members: []string{"arson", "theft"}}},
			Sources: []mockserver.Source{crimes("arson", 1), crimes("theft", 2)},
		},
	}
}

func mock(ts *testscript.TestScript) *mockserver.Server { return ts.Value("mock").(*mockserver.Server) }

// exits CODE ARG... runs atlas, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err, ok := ts.Exec("atlas", args[1:]...).(interface{ ExitCode() int }); ok {
		code = err.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// fault JSON replaces the mock's faults with this one, or with none.
func fault(ts *testscript.TestScript, _ bool, args []string) {
	mock(ts).ClearFaults()
	for _, arg := range args {
		var f mockserver.Fault
		ts.Check(json.Unmarshal([]byte(arg), &f))
		mock(ts).Inject(f)
	}
}

// fixtures FILE adds to the mock's data.
func fixtures(ts *testscript.TestScript, _ bool, args []string) {
	f, err := mockserver.ParseFixtures([]byte(ts.ReadFile(args[0])))
	ts.Check(err)
	ts.Check(mock(ts).LoadFixtures(f))
}

// requests [N] checks how many the mock has had since it was last called.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	if n := len(mock(ts).Requests()); len(args) > 0 && strconv.Itoa(n) != args[0] {
		ts.Fatalf("there were %d requests, not %s", n, args[0])
	}
	mock(ts).ResetLog()
}
