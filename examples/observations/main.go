// Command observations reads one census series for every LSOA, and then a whole
// breakdown with names, and says how many tokens that took. It runs against the
// mock, whose figures are synthetic.
package main

import (
	"context"
	"fmt"
	"log"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

func main() {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	if err != nil {
		log.Fatal(err)
	}
	// With no options, the client calls the public service.
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	query := atlas.ObservationQuery{Measure: "usual-residents", Geography: "lsoa", Period: atlas.Latest}
	var areas int
	var people float64
	for obs, err := range client.Observations(ctx, query) {
		if err != nil {
			log.Fatal(err)
		}
		areas++
		people += obs.Value
	}
	fmt.Printf("%.0f people in %d areas (synthetic data), read for %d tokens\n", people, areas, srv.Spent())

	plan, err := table.NewPlan(ctx, client, table.Query{
		Measures:   []string{"usual-residents"},
		Geography:  "lsoa",
		Dimensions: map[string][]string{"ethnic-group": {atlas.AllMembers}},
	})
	if err != nil {
		log.Fatal(err)
	}
	var rows int
	var largest table.Row
	for row, err := range plan.Rows(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		rows++
		if row.Value > largest.Value {
			largest = row
		}
	}
	fmt.Printf("%d rows in %d series, for %d tokens in all; the largest is %s in %s\n",
		rows, len(plan.Series), srv.Spent(), largest.Series.Name(), largest.AreaName)
}
