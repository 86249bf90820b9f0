// Command transport makes more calls at once than a server's budget allows,
// with an ordinary http.Client. The server is the mock, with a small bucket.
package main

import (
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	srv, err := mockserver.New(mockserver.WithBucket(100, 20))
	if err != nil {
		log.Fatal(err)
	}
	// For a real server, leave the option out.
	transport, err := atlas.NewTransport(atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: transport}

	start := time.Now()
	var calls sync.WaitGroup
	for i := range 150 {
		calls.Go(func() {
			resp, err := client.Get(fmt.Sprintf("%s/areas?limit=%d", srv.URL, i+1))
			if err != nil {
				log.Fatal(err)
			}
			resp.Body.Close()
		})
	}
	calls.Wait()

	stats := transport.Stats()
	fmt.Printf("%d requests in %.1f s, %d refused\n", stats.Sent, time.Since(start).Seconds(), stats.Refused)
}
