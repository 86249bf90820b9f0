package redisstore_test

import (
	"log"

	"github.com/redis/go-redis/v9"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/redisstore"
)

// Every process that makes its client so spends from one budget.
func ExampleNewBudget() {
	rdb := redis.NewClient(&redis.Options{Addr: "127.0.0.1:6379"})
	client, err := atlas.NewClient(atlas.WithSharedBudget(redisstore.NewBudget(rdb)))
	if err != nil {
		log.Fatal(err)
	}
	_ = client
}
