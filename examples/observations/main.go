// Command observations reads the population of every LSOA, and says how many
// tokens that took. It runs against the mock, whose figures are synthetic.
package main

import (
	"context"
	"fmt"
	"log"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	srv, err := mockserver.New()
	if err != nil {
		log.Fatal(err)
	}
	// With no options, the client calls the public service.
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		log.Fatal(err)
	}

	query := atlas.ObservationQuery{Measure: "population", Geography: "lsoa", Period: "2022"}
	var areas int
	var people float64
	for obs, err := range client.Observations(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		areas++
		people += obs.Value
	}
	fmt.Printf("%.0f people in %d areas (synthetic data), read for %d tokens\n", people, areas, srv.Spent())
}
