// Mirror keeps the population exports of the mock in a folder, and prints whom
// a copy of them must credit.
//
//	go run ./examples/mirror ./atlas-data
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: mirror DIR")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) error {
	srv, err := mockserver.New()
	if err != nil {
		return err
	}
	// With no options, the client would use the real service.
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		return err
	}

	report, err := mirror.Sync(ctx, c, dir, mirror.Options{
		Only:    []string{"exports/population-*"},
		Formats: []atlas.Format{atlas.CSV},
		OnPlan: func(p mirror.Plan) {
			fmt.Printf("fetching %d files for %d tokens; %d are up to date\n", len(p.Download), p.Tokens, len(p.Keep))
		},
	})
	for _, failure := range report.Failed {
		log.Print(failure)
	}
	if err != nil {
		return err
	}

	manifest, err := mirror.ReadManifest(dir)
	if err != nil {
		return err
	}
	for _, f := range manifest.Files {
		for _, credit := range f.Attribution {
			fmt.Printf("%s: %s, %s\n", f.Path, credit.Publisher, credit.Licence.Name)
		}
	}
	return nil
}
