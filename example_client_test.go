package atlas_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// syntheticClient returns a client of the mock, whose data is made up. With no
// options, NewClient would call the public service.
func syntheticClient() *atlas.Client {
	srv, err := mockserver.New()
	if err != nil {
		log.Fatal(err)
	}
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	if err != nil {
		log.Fatal(err)
	}
	return client
}

func ExampleClient_Measure() {
	measure, resp, err := syntheticClient().Measure(context.Background(), "population")
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range measure.Sources {
		fmt.Println(source.Geography.Type, "up to", source.Periods[len(source.Periods)-1])
	}
	fmt.Println(resp.Quota.Remaining, "tokens left")
	// Output:
	// localAuthority up to 2024
	// ward up to 2022
	// lsoa up to 2022
	// 599 tokens left
}

func ExampleClient_Boundaries() {
	boundaries, _, err := syntheticClient().Boundaries(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range boundaries {
		fmt.Println(b.ID, b.LatestRelease)
	}
	// Output:
	// constituency 2024-07-uk-bgc
	// localAuthority 2025-05-uk-bgc-v2
	// lsoa 2021-12-ew-bgc-v5
	// ward 2024-12-uk-bgc
}

func ExampleClient_Observations() {
	client := syntheticClient()
	query := atlas.ObservationQuery{
		Measure: "population", Geography: "ward", Period: "2022",
		OnVia: func(via atlas.Via) { fmt.Println("via", via) },
	}
	var wards int
	var people float64
	for obs, err := range client.Observations(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		wards++
		people += obs.Value
	}
	fmt.Printf("%.0f people in %d wards, from %d requests\n", people, wards, client.Transport().Stats().Sent)
	// Output:
	// via export
	// 81402207 people in 7608 wards, from 3 requests
}

func ExampleClient_Series() {
	series, _, err := syntheticClient().Series(context.Background(), atlas.SeriesQuery{
		Measure: "recorded-crimes", Place: "E06000001", Dimensions: map[string]string{"offence": "burglary"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, obs := range series {
		fmt.Println(obs.Period, obs.Value)
	}
	// Output:
	// year-ending-2025-03 680
	// year-ending-2026-03 684
}

func ExampleClient_Rankings() {
	query := atlas.RankingQuery{Measure: "total-jobs", Period: "2024"}
	for r, err := range syntheticClient().Rankings(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		if r.Rank > 3 {
			break
		}
		fmt.Println(r.Rank, r.AreaCode, r.Value)
	}
	// Output:
	// 1 W06000003 573225
	// 2 E06000223 559649
	// 3 E06000291 544959
}

func ExampleClient_Value() {
	v, _, err := syntheticClient().Value(context.Background(), atlas.ValueQuery{Measure: "house-price-median", Place: "Brambourne"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Place.Name, v.Period, v.Value, v.Unit)
	// Output:
	// Brambourne 2024 173647 GBP
}

func ExampleClient_SearchPlaces() {
	ctx, client := context.Background(), syntheticClient()
	places, _, err := client.SearchPlaces(ctx, "Brambourne North", 1)
	if err != nil {
		log.Fatal(err)
	}
	parents, _, err := client.AreaParents(ctx, atlas.AreaID{Geography: places[0].Geography, Code: places[0].Code})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(places[0].Reference, "is", parents[0].Relation, parents[0].Labels[0])
	// Output:
	// ward/E05000025 is within Brambourne
}

func ExampleClient_Intersects() {
	query := atlas.BoxQuery{Geography: "localAuthority", Box: atlas.Box{-1.2, 52.1, -0.9, 52.2}}
	for area, err := range syntheticClient().Intersects(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(area.Code, area.Name, area.Relation)
	}
	// Output:
	// E06000126 Marlwick overlaps
	// E06000127 Nettlewold overlaps
}

func ExampleClient_Postcodes() {
	postcodes := []string{"LS1 1AA", "", "ZZ9 9ZZ", "ls11aa"}
	scope := atlas.Scope{Geographies: []string{"ward"}}
	for result, err := range syntheticClient().Postcodes(context.Background(), postcodes, scope) {
		switch {
		case err != nil: // a request failed
			log.Fatal(err)
		case result.Err != nil: // only this postcode did
			fmt.Printf("%q: %s\n", result.Input, result.Status)
		default:
			fmt.Printf("%q: %s\n", result.Input, result.Postcode.Placements[0].Matches[0].Name)
		}
	}
	// Output:
	// "LS1 1AA": Coldbourne Central
	// "": invalid
	// "ZZ9 9ZZ": not-found
	// "ls11aa": Coldbourne Central
}

func ExampleClient_Locate() {
	points := []atlas.Point{{Lng: -1.55, Lat: 53.8}, {Lng: 3, Lat: 56}, {Lng: 200, Lat: 0}}
	scope := atlas.Scope{Geographies: []string{"localAuthority"}}
	for result, err := range syntheticClient().Locate(context.Background(), points, scope) {
		switch {
		case err != nil:
			log.Fatal(err)
		case result.Err != nil:
			fmt.Println(result.Err)
		case len(result.Placements[0].Matches) == 0:
			fmt.Println(result.Placements[0].Status)
		default:
			fmt.Println(result.Placements[0].Matches[0].Name)
		}
	}
	// Output:
	// Kestrelbridge
	// outside-coverage
	// atlas: longitude 200, latitude 0 is not on the globe
}

func ExampleClient_CrosswalkRecords() {
	query := atlas.CrosswalkQuery{Crosswalk: "constituency-2024-to-local-authority-2025", Source: "E14000002"}
	for record, err := range syntheticClient().CrosswalkRecords(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		for _, target := range record.Targets {
			fmt.Printf("%.0f%% in %s\n", 100*target.Weight, target.Labels[0])
		}
	}
	// Output:
	// 75% in Alderbeck
	// 25% in Brambourne
}

func ExampleLookupRows() {
	names := make(map[string]string)
	for area, err := range atlas.LookupRows[atlas.Area](context.Background(), syntheticClient(), "areas-constituency-2024-07-uk-bgc") {
		if err != nil {
			log.Fatal(err)
		}
		names[area.Code] = area.Name
	}
	fmt.Println(len(names), names["E14000001"])
	// Output:
	// 650 Alderbeck Borough
}

func ExampleClient_MapView() {
	view, err := syntheticClient().MapView(context.Background(), atlas.MapQuery{
		Map:  atlas.MapID{Geography: "localAuthority"},
		Box:  atlas.Box{-3, 52, 1, 54},
		Zoom: 6,
		Join: atlas.JoinQuery{Measure: "population-density", Period: "2024"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(view.Tiles), "tiles and", len(view.Join.Values), "values")
	// Output:
	// 4 tiles and 361 values
}

func ExampleClient_Get() {
	var measure struct {
		Aggregation struct{ Kind string } // a field that Measure leaves out
	}
	if _, err := syntheticClient().Get(context.Background(), "/measures/population", nil, &measure); err != nil {
		log.Fatal(err)
	}
	fmt.Println(measure.Aggregation.Kind)
	// Output:
	// extensive
}

func ExampleClient_Pages() {
	type row struct {
		Value float64
		Area  struct{ Name string }
	}
	query := url.Values{"release": {"2024-07-uk-bgc"}, "include": {"area"}}
	pages := syntheticClient().Pages(context.Background(), "/data/turnout", query, atlas.ListOptions{})
	var highest row
	for r, err := range atlas.Items[row](pages, "records") {
		if err != nil {
			log.Fatal(err)
		}
		if r.Value > highest.Value {
			highest = r
		}
	}
	fmt.Println(highest.Area.Name, highest.Value)
	// Output:
	// Marlfell County 76.3
}

func ExampleClient_Area_notFound() {
	_, _, err := syntheticClient().Area(context.Background(), atlas.AreaID{Geography: "ward", Code: "E05999999"})
	fmt.Println(errors.Is(err, atlas.ErrNotFound))
	if problem, ok := errors.AsType[*atlas.Error](err); ok {
		fmt.Println(problem.Status, problem.Code)
	}
	// Output:
	// true
	// 404 area_not_in_release
}
