// Command profile describes the local authority around a postcode: some figures
// with their ranks, its population through time, and whom to credit. It runs
// against the mock, whose ids are the service's but whose figures are synthetic.
//
//	go run ./examples/profile "M1 1AE"
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

const geography = "localAuthority"

var measures = []string{"population", "population-density", "total-jobs"}

func main() {
	log.SetFlags(0)
	postcode := "M1 1AE"
	if len(os.Args) > 1 {
		postcode = os.Args[1]
	}
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	if err != nil {
		log.Fatal(err)
	}
	// With no options, the client calls the public service.
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		log.Fatal(err)
	}
	if err := profile(context.Background(), client, postcode, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func profile(ctx context.Context, client *atlas.Client, postcode string, w io.Writer) error {
	// Each measure is published on the codes of some year, and these are on those of 2023.
	found, _, err := client.Postcode(ctx, postcode, atlas.Scope{Geographies: []string{geography}, Date: "2023-12"})
	if err != nil {
		return err
	}
	if len(found.Placements) == 0 || len(found.Placements[0].Matches) == 0 {
		return fmt.Errorf("%s is in no local authority", found.Postcode)
	}
	area := found.Placements[0].Matches[0]
	fmt.Fprintf(w, "%s is in %s (%s)\n\n", found.Postcode, area.Name, area.Code)

	for _, measure := range measures {
		if err := printRank(ctx, client, measure, area.Code, w); err != nil {
			return err
		}
	}

	series, _, err := client.Series(ctx, atlas.SeriesQuery{
		Measure: "population", Geography: geography, Place: area.Code,
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "\nPopulation")
	for _, obs := range series {
		fmt.Fprintf(w, "  %s %9.0f\n", obs.Period, obs.Value)
	}

	credits, _, err := client.Attribution(ctx, atlas.AttributionQuery{
		Measures: measures,
		BoundaryReleases: []atlas.BoundaryReleaseID{
			{Geography: geography, BoundaryRelease: found.Placements[0].BoundaryRelease},
		},
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "\n%s\n", credits.Text)
	return err
}

// printRank gets an area's latest figure and its rank from one page, which
// holds every local authority.
func printRank(ctx context.Context, client *atlas.Client, measure, code string, w io.Writer) error {
	var own atlas.Ranking
	var areas int
	for ranking, err := range client.Rankings(ctx, atlas.RankingQuery{Measure: measure, Geography: geography}) {
		if err != nil {
			return err
		}
		areas++
		if ranking.AreaCode == code {
			own = ranking
		}
	}
	if own.Rank == 0 {
		fmt.Fprintf(w, "%-18s not published for this area\n", measure)
		return nil
	}
	fmt.Fprintf(w, "%-18s %9.0f in %s, ranked %d of %d\n", measure, own.Value, own.Period, own.Rank, areas)
	return nil
}
