// Command transport makes more calls at once than a server's budget allows,
// with an ordinary http.Client. The server is the mock, with a small bucket.
package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	start := time.Now()
	stats, err := burst()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d requests in %.1f s, %d refused\n", stats.Sent, time.Since(start).Seconds(), stats.Refused)
}

func burst() (atlas.Stats, error) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(100, 20))
	if err != nil {
		return atlas.Stats{}, err
	}
	// For a real server, leave the option out.
	transport, err := atlas.NewTransport(atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		return atlas.Stats{}, err
	}
	client := &http.Client{Transport: transport}

	var calls errgroup.Group
	for i := range 150 {
		calls.Go(func() error {
			resp, err := client.Get(fmt.Sprintf("%s/areas?geography=localAuthority&limit=%d", srv.URL, i+1))
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				return errors.New(resp.Status)
			}
			return nil
		})
	}
	err = calls.Wait()
	return transport.Stats(), err
}
