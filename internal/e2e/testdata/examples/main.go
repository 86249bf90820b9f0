// This is half of a program. examples_test.go makes the other from the root
// package's examples.
package main

import (
	"log"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

var toMock atlas.Option

func main() {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithFixtures(mockserver.Fixtures{
		Areas: []mockserver.AreaFixture{
			{Geography: "localAuthority", Code: "E08000035", Name: "Leeds"},
			{Geography: "localAuthority", Code: "E06000023", Name: "Bristol, City of"},
		},
	}))
	if err != nil {
		log.Fatal(err)
	}
	toMock = atlas.WithBaseTransport(srv.Transport())
	runExamples()
}

func newClient(opts ...atlas.Option) (*atlas.Client, error) {
	return atlas.NewClient(append(opts, toMock)...)
}

func newTransport(opts ...atlas.Option) (*atlas.Transport, error) {
	return atlas.NewTransport(append(opts, toMock)...)
}
