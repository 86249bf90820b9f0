// Command choropleth draws a measure on a map, as "atlas table --format svg"
// does. It runs against the mock, whose areas and figures are synthetic.
//
//	go run ./examples/choropleth > map.svg
package main

import (
	"context"
	"io"
	"log"
	"os"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

func main() {
	if err := drawDensity(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func drawDensity(ctx context.Context, w io.Writer) error {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service))
	if err != nil {
		return err
	}
	// With no options, the client calls the public service.
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		return err
	}

	plan, err := table.NewPlan(ctx, client, table.Query{Measures: []string{"population-density"}})
	if err != nil {
		return err
	}
	_, err = plan.WriteSVG(ctx, w, table.MapOptions{})
	return err
}
