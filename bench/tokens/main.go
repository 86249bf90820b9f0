// Command tokens prints a table of what some jobs cost at the mock, done with a
// bare http.Client and done with this client. The counts are the mock's own.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	fmt.Println("| Job | The naive way | Tokens | With this client | Tokens |")
	fmt.Println("|---|---|--:|---|--:|")
	for _, j := range jobs {
		naive, ours, err := j.measure(context.Background())
		if err != nil {
			log.Fatalf("%s: %v", j.name, err)
		}
		fmt.Printf("| %s | %s | %d | %s | %d |\n", j.name, j.naiveWay, naive, j.ourWay, ours)
	}
}

// A job is done in two ways, each of which returns how many rows it got.
type job struct {
	name, naiveWay, ourWay string

	naive func(bare) (rows int, err error)
	ours  func(context.Context, *atlas.Client) (rows int, err error)
	warm  bool // another client has just done the job with the same disk cache
}

func (j job) measure(ctx context.Context) (naive, ours int, err error) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service),
		mockserver.WithBucket(1_000_000, 10)) // nothing waits
	if err != nil {
		return 0, 0, err
	}
	want, err := j.naive(bare{client: &http.Client{Transport: srv.Transport()}, baseURL: srv.URL})
	if err != nil {
		return 0, 0, err
	}
	naive = srv.Spent()

	dir, err := os.MkdirTemp("", "atlas-tokens-")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	if j.warm {
		if _, err := j.run(ctx, srv, dir); err != nil {
			return 0, 0, err
		}
	}
	srv.ResetLog()
	got, err := j.run(ctx, srv, dir)
	if err == nil && got != want {
		err = fmt.Errorf("the client got %d rows, and the naive way %d", got, want)
	}
	return naive, srv.Spent(), err
}

func (j job) run(ctx context.Context, srv *mockserver.Server, cacheDir string) (rows int, err error) {
	cache, err := diskcache.Open(cacheDir, 64<<20)
	if err != nil {
		return 0, err
	}
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()),
		atlas.WithCache(cache))
	if err != nil {
		return 0, err
	}
	return j.ours(ctx, c)
}
