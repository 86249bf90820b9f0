package mirror_test

import (
	"context"
	"fmt"
	"log"
	"os"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

func ExampleSync() {
	srv, err := mockserver.New() // leave out the mock and both options to use the real service
	if err != nil {
		log.Fatal(err)
	}
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "atlas-data")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	for range 2 {
		report, err := mirror.Sync(
			context.Background(),
			c,
			dir,
			mirror.Options{Only: []string{"total-jobs-*", "areas-ward-*"}},
		)
		fmt.Println(report.Downloaded, "downloaded,", report.Unchanged, "unchanged, error:", err)
	}
	// Output:
	// 2 downloaded, 0 unchanged, error: <nil>
	// 0 downloaded, 2 unchanged, error: <nil>
}
