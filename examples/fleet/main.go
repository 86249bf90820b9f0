// Command fleet shows both uses of Redis. Two mock servers enforce one bucket,
// and eight clients, which could as well be on eight machines, share it.
//
//	go run ./examples/fleet redis://127.0.0.1:6379
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: fleet redis://HOST:PORT")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, redisURL string) error {
	settings, err := redis.ParseURL(redisURL)
	if err != nil {
		return err
	}
	rdb := redis.NewClient(settings)
	defer rdb.Close()
	if err := rdb.Ping(ctx).Err(); err != nil {
		return err
	}

	var servers [2]*mockserver.Server
	for i := range servers {
		servers[i], err = mockserver.New(mockserver.WithBucket(100, 20),
			mockserver.WithStore(redisstore.NewBuckets(rdb)))
		if err != nil {
			return err
		}
	}

	start := time.Now()
	group, ctx := errgroup.WithContext(atlas.ContextWithRefresh(ctx)) // so that every call costs a token
	for i := range 8 {
		srv := servers[i%2]
		client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()),
			atlas.WithSharedBudget(redisstore.NewBudget(rdb)))
		if err != nil {
			return err
		}
		group.Go(func() error {
			for range 20 {
				if _, _, err := client.Release(ctx); err != nil {
					return err
				}
			}
			stats := client.Transport().Stats()
			fmt.Printf("client %d: %d requests in %.1f s, %d refused\n", i, stats.Sent, time.Since(start).Seconds(),
				stats.Refused)
			return nil
		})
	}
	return group.Wait()
}
