package atlas_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// Any http.Client can be paced, retried and cached.
func ExampleNewTransport() {
	srv, err := mockserver.New()
	if err != nil {
		log.Fatal(err)
	}
	transport, err := atlas.NewTransport(atlas.WithBaseTransport(srv.Transport())) // for a real server, no option
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: transport}

	for range 2 {
		resp, err := client.Get(srv.URL + "/boundaries")
		if err != nil {
			log.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
		fmt.Println(resp.Status, resp.Header.Get(atlas.CacheStatusHeader))
	}
	stats := transport.Stats()
	fmt.Println(stats.Sent, "sent from a budget of", stats.Budgets[0].Limit)
	// Output:
	// 200 OK miss
	// 200 OK hit
	// 1 sent from a budget of 600
}

// Background work leaves the holdback for calls that someone is waiting for.
func ExampleContextWithPriority() {
	srv, err := mockserver.New(mockserver.WithBucket(10, 0.001))
	if err != nil {
		log.Fatal(err)
	}
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()),
		atlas.WithCache(nil), atlas.WithHoldback(5))
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	for _, priority := range []atlas.Priority{atlas.Background, atlas.Foreground} {
		for calls := 0; ; calls++ {
			if _, _, err := client.Release(atlas.ContextWithPriority(ctx, priority)); err != nil {
				fmt.Println(calls, "calls; then rate limited:", errors.Is(err, atlas.ErrRateLimited))
				break
			}
		}
	}
	// Output:
	// 5 calls; then rate limited: true
	// 5 calls; then rate limited: true
}
