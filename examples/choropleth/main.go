// Command choropleth draws a measure on a map, from one call to Client.MapView.
// It runs against the mock, whose areas and figures are synthetic.
//
//	go run ./examples/choropleth > map.svg
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	svg, err := densityMap(context.Background())
	if err == nil {
		_, err = os.Stdout.Write(svg)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func densityMap(ctx context.Context) ([]byte, error) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	if err != nil {
		return nil, err
	}
	// With no options, the client calls the public service.
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		return nil, err
	}

	query := atlas.MapQuery{
		// The release must hold the measure's codes, which are those of 2023.
		Map:  atlas.MapID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"},
		Box:  atlas.Box{-8.6, 49.6, 2.4, 59.6},
		Zoom: 6,
		Join: atlas.JoinQuery{Measure: "population-density", Period: "2024"},
	}
	view, err := client.MapView(ctx, query)
	if err != nil {
		return nil, err
	}
	return draw(query, view, fmt.Sprintf("People per km², %s (synthetic data)", view.Join.Period))
}
