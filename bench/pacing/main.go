// Command pacing compares the transport with four usual ways of meeting a rate
// limit, in virtual time, and prints a Markdown table. With -svg it also draws
// the first case.
package main

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/sim"
)

const seeds = 5

func main() {
	picture := flag.String("svg", "", "draw the first case in this `file`")
	flag.Parse()
	// Only a test can have virtual time, so the work runs as one.
	testing.Main(func(_, _ string) (bool, error) { return true, nil },
		[]testing.InternalTest{{Name: "pacing", F: func(t *testing.T) { compare(t, *picture) }}}, nil, nil)
}

func compare(t *testing.T, picture string) {
	fmt.Print("| Case | Calls |")
	for _, p := range peers {
		fmt.Printf(" %s |", p.name)
	}
	fmt.Println("\n" + strings.Repeat("|---", 2+len(peers)) + "|")

	for i, c := range sim.Cases {
		fmt.Printf("| %s | %d |", c.Name, c.Calls)
		results := make([]sim.Result, len(peers))
		for j, p := range peers {
			results[j] = measure(t, c, p)
			fmt.Printf(" %s |", describe(results[j]))
		}
		fmt.Println()
		if ours := results[0]; ours.Ratio > c.Ratio || ours.Refusals > c.Refusals || ours.Failures > 0 {
			t.Errorf("%s: the target is missed", c.Name)
		}
		if i == 0 && picture != "" {
			if err := os.WriteFile(picture, draw(c, results), 0o666); err != nil {
				t.Error(err)
			}
		}
	}
}

func measure(t *testing.T, c sim.Case, p peer) sim.Result {
	transport := p.transport
	if c.Stated {
		transport = func(base http.RoundTripper) http.RoundTripper { return statingCosts(c.Policy, p.transport(base)) }
	}
	results := make([]sim.Result, seeds)
	for seed := range results {
		synctest.Test(t, func(*testing.T) { results[seed] = c.Run(sim.NewServer(c.Policy, uint64(seed)), transport) })
	}
	return sim.Worst(results)
}

// statingCosts tells atlas-go what each request costs, as its Client does. The other ways have no use for it.
func statingCosts(p sim.Policy, next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		return next.RoundTrip(req.WithContext(atlas.ContextWithCost(req.Context(), int(p.Cost(req.URL.Path)))))
	})
}

func describe(r sim.Result) string {
	if r.Failures > 0 {
		return fmt.Sprintf("**%d lost**, %d", r.Failures, r.Refusals)
	}
	return fmt.Sprintf("%.3f, %d", r.Ratio, r.Refusals)
}
