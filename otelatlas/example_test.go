package otelatlas_test

import (
	"log"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/otelatlas"
)

func Example() {
	observer, err := otelatlas.NewObserver() // to the global providers
	if err != nil {
		log.Fatal(err)
	}
	client, err := atlas.NewClient(atlas.WithObserver(observer))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := otelatlas.ObserveBudgets(client.Transport()); err != nil {
		log.Fatal(err)
	}
}
