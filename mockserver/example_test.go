package mockserver_test

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/atlasgo/atlas-go/mockserver"
)

// fetch makes a socketless request and discards the body.
func fetch(srv *mockserver.Server, path string, header http.Header) *http.Response {
	req, err := http.NewRequest(http.MethodGet, srv.URL+path, nil)
	if err != nil {
		log.Fatal(err)
	}
	req.Header = header
	resp, err := (&http.Client{Transport: srv.Transport()}).Do(req)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	return resp
}

func Example() {
	srv, err := mockserver.New(mockserver.WithBucket(4, 0.01))
	if err != nil {
		log.Fatal(err)
	}
	fetch(srv, "/postcodes/SW1A1AA", nil)
	fetch(srv, "/postcodes/SW1A2AA", nil)
	fetch(srv, "/boundaries", nil)

	for _, r := range srv.Requests() {
		fmt.Println(r.Path, r.Status, r.Tokens)
	}
	// Output:
	// /v1/postcodes/SW1A1AA 200 3
	// /v1/postcodes/SW1A2AA 429 0
	// /v1/boundaries 200 1
}

func ExampleServer_Inject() {
	srv, err := mockserver.New()
	if err != nil {
		log.Fatal(err)
	}
	srv.Inject(mockserver.Fault{Route: "/measures/*", Count: 1, Status: 503, RetryAfter: 2 * time.Second})

	for range 2 {
		resp := fetch(srv, "/measures/turnout", nil)
		fmt.Println(resp.StatusCode, resp.Header["Retry-After"])
	}
	// Output:
	// 503 [2]
	// 200 []
}

func ExampleServer_AddMeasure() {
	srv, err := mockserver.New()
	if err != nil {
		log.Fatal(err)
	}
	err = srv.AddMeasure(mockserver.Measure{ID: "hedgehogs", Sources: []mockserver.Source{{
		Geography: "ward",
		CodeYear:  2024,
		Periods: []mockserver.Period{{Period: "2025",
			Records: []mockserver.Record{{AreaCode: "E05000001", Value: 12}}}},
	}}})
	if err != nil {
		log.Fatal(err)
	}

	resp := fetch(srv, "/exports/hedgehogs-ward-2024?format=csv", nil)
	fmt.Println(resp.Header.Get("Content-Disposition"))
	// Output: attachment; filename="hedgehogs-ward-2024.csv"
}

func ExampleServer_IssueKey() {
	srv, err := mockserver.New(mockserver.WithProfile(mockserver.Tiered))
	if err != nil {
		log.Fatal(err)
	}
	key, err := srv.IssueKey(mockserver.Partner)
	if err != nil {
		log.Fatal(err)
	}

	for _, header := range []http.Header{nil, {"X-Api-Key": {key}}} {
		resp := fetch(srv, "/areas?limit=200", header)
		fmt.Println(resp.StatusCode, resp.Header.Get("X-RateLimit-Remaining"))
	}
	// Output:
	// 400 59
	// 200 595
}
