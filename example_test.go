package atlas_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"sync"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

// synthetic is the mock, with the service's ids. Its figures and shapes are made
// up, and so are its names but for these.
var synthetic = sync.OnceValues(func() (*mockserver.Server, error) {
	return mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithFixtures(mockserver.Fixtures{
		Areas: []mockserver.AreaFixture{
			{Geography: "localAuthority", Code: "E08000035", Name: "Leeds"},
			{Geography: "localAuthority", Code: "E06000023", Name: "Bristol, City of"},
		},
	}))
})

// syntheticClient returns a client of the mock. With no options, NewClient
// would call the public service.
func syntheticClient() *atlas.Client {
	srv, err := synthetic()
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
	measure, _, err := syntheticClient().Measure(context.Background(), "population")
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range measure.Sources {
		fmt.Println(source.Geography.Type, "up to", source.Periods[len(source.Periods)-1])
	}
	// Output:
	// ward up to 2022
	// localAuthority up to 2024
	// constituency up to 2022
}

func ExampleClient_ResolveBoundaryRelease() {
	selected, _, err := syntheticClient().ResolveBoundaryRelease(context.Background(), atlas.BoundaryDateQuery{Geography: "ward", Date: "2024-07-04"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(selected.BoundaryRelease, "until", selected.Next)
	// Output:
	// 2024-05-uk-bgc until 2024-12-uk-bgc
}

func ExampleClient_Observations() {
	client := syntheticClient()
	query := atlas.ObservationQuery{Measure: "population", Geography: "localAuthority", Period: "2024"}
	people := make(map[string]float64)
	for obs, err := range client.Observations(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		people[obs.AreaCode] = obs.Value
	}
	fmt.Println(len(people), "areas for", client.Transport().Stats().Spent, "token")
	// Output:
	// 361 areas for 1 token
}

func ExampleClient_Series() {
	series, _, err := syntheticClient().Series(context.Background(), atlas.SeriesQuery{Measure: "total-jobs", Place: "E08000035"})
	if err != nil {
		log.Fatal(err)
	}
	for _, obs := range series[len(series)-2:] {
		fmt.Println(obs.Period, obs.Value)
	}
	// Output:
	// 2023 122037
	// 2024 122288
}

func ExampleClient_ValueBreakdown() {
	parts, _, err := syntheticClient().ValueBreakdown(context.Background(), atlas.ValueQuery{
		Measure: "life-expectancy", Place: "E08000035", Dimensions: map[string]string{"sex": "*"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, part := range parts {
		if part.Err == nil {
			fmt.Println(part.Members["sex"].Code, part.Result.Period, part.Result.Value)
		}
	}
	// Output:
	// male 2022-2024 79.03
	// female 2022-2024 78.54
}

func ExampleClient_Changes() {
	query := atlas.ChangeQuery{Measure: "population", Place: "E08000035", StartPeriod: "2011", EndPeriod: "2021", Relative: true}
	for change, err := range syntheticClient().Changes(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+.1f%%, ranked %d\n", 100**change.Relative, change.Rank)
	}
	// Output:
	// +2.0%, ranked 191
}

func ExampleClient_Convert() {
	query := atlas.ConvertQuery{
		Measure: "population", Geography: "ward", CodeYear: 2023, Period: "2022",
		Crosswalk: "ward-2023-05-uk-bgc-to-local-authority-2023-05-uk-bgc-v2-clean-containment",
	}
	for v, err := range syntheticClient().Convert(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		if v.AreaCode == "E08000035" {
			fmt.Printf("%.0f people in %d wards (%s)\n", v.Value, v.InputAreaCount, v.Method)
		}
	}
	// Output:
	// 215898 people in 24 wards (exact)
}

func ExampleClient_ValidateAreas() {
	v, err := syntheticClient().ValidateAreas(context.Background(), atlas.ValidateQuery{
		Geography: "localAuthority",
		Rows:      []atlas.AreaRow{{Area: "Bristol"}, {Area: "e08000035"}, {Area: "E08000019"}, {Area: "Atlantis"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range v.Results {
		if result.Err != nil {
			fmt.Printf("%s: %s\n", result.Input.Area, result.Status)
			continue
		}
		fmt.Printf("%s: %s %s\n", result.Input.Area, result.Area.Code, result.Area.Name)
	}
	// Output:
	// Bristol: E06000023 Bristol, City of
	// e08000035: E08000035 Leeds
	// E08000019: superseded
	// Atlantis: unmatched
}

func ExampleClient_ConvertCounts() {
	converted, err := syntheticClient().ConvertCounts(context.Background(), atlas.CountQuery{
		Crosswalk: "constituency-2024-07-uk-bgc-to-local-authority-2024-05-uk-bgc-area-overlap",
		Weighting: "area", // so a constituency may be split
		Rows:      []atlas.AreaRow{{Area: "E14001262", Value: 120}, {Area: "E14001263", Value: 80}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f in all, on %s areas\n", converted.OutputTotal, converted.To.Geography)
	// Output:
	// 200 in all, on localAuthority areas
}

func ExampleClient_Attribution() {
	credits, _, err := syntheticClient().Attribution(context.Background(), atlas.AttributionQuery{Measures: []string{"total-jobs"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, credit := range credits.Resources { // or print credits.Text
		fmt.Println(credit.Kind, credit.ID)
	}
	// Output:
	// dataset jobs
}

func ExampleClient_LocationMembers() {
	members, _, err := syntheticClient().LocationMembers(context.Background(), atlas.LocationAreaQuery{Location: "greater-manchester"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(members.Areas), "areas of", members.Areas[0].Geography, members.Areas[0].BoundaryRelease)
	// Output:
	// 10 areas of localAuthority 2026-05-uk-bgc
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
	// 1 E06000050 292649
	// 2 E09000015 292502
	// 3 N09000007 285900
}

func ExampleClient_Value() {
	v, _, err := syntheticClient().Value(context.Background(), atlas.ValueQuery{Measure: "population", Place: "location/greater-manchester"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s in %s: %.0f %s\n", v.Place.Name, v.Period, v.Value, v.Unit)
	// Output:
	// Greater Manchester in 2024: 1926756 people
}

func ExampleClient_FindPlaces() {
	places, _, err := syntheticClient().FindPlaces(context.Background(), atlas.PlaceQuery{Text: "Leeds", Geography: "localAuthority"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(places[0].Reference, "is in", places[0].BoundaryReleases[0])
	// Output:
	// localAuthority/E08000035 is in 2026-05-uk-bgc
}

func ExampleClient_Intersects() {
	query := atlas.BoxQuery{Geography: "localAuthority", Box: atlas.Box{-1.2, 52.1, -0.9, 52.2}}
	for area, err := range syntheticClient().Intersects(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(area.Code, area.Relation)
	}
	// Output:
	// E07000038 overlaps
	// E07000039 overlaps
	// E07000131 overlaps
	// E07000132 overlaps
}

func ExampleClient_Postcodes() {
	postcodes := []string{"M1 1AE", "", "ZZ9 9ZZ", "m11ae"}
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
	// "M1 1AE": Nettlemouth Hill
	// "": invalid
	// "ZZ9 9ZZ": not-found
	// "m11ae": Nettlemouth Hill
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
	// Rowanwold
	// outside-coverage
	// atlas: longitude 200, latitude 0 is not on the globe
}

func ExampleClient_CrosswalkRecords() {
	query := atlas.CrosswalkQuery{Crosswalk: "constituency-2024-07-uk-bgc-to-local-authority-2024-05-uk-bgc-area-overlap", Source: "E14001262"}
	for record, err := range syntheticClient().CrosswalkRecords(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		for _, target := range record.Targets {
			fmt.Printf("%.0f%% in %s\n", 100*target.Weight, target.Labels[0])
		}
	}
	// Output:
	// 75% in Pipitwick
	// 25% in Quillwold
}

func ExampleLookupRows() {
	names := make(map[string]string)
	for area, err := range atlas.LookupRows[atlas.Area](context.Background(), syntheticClient(), "areas-constituency-2024-07-uk-bgc") {
		if err != nil {
			log.Fatal(err)
		}
		names[area.Code] = area.Name
	}
	fmt.Println(len(names), names["E14001262"])
	// Output:
	// 650 Elderwold Borough
}

func ExampleClient_MapView() {
	view, err := syntheticClient().MapView(context.Background(), atlas.MapQuery{
		Map:  atlas.MapID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"},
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
		Availability struct{ Aggregation bool } // a field that Measure leaves out
	}
	if _, err := syntheticClient().Get(context.Background(), "/measures/population", nil, &measure); err != nil {
		log.Fatal(err)
	}
	fmt.Println(measure.Availability.Aggregation)
	// Output:
	// true
}

func ExampleClient_Pages() {
	type row struct {
		AreaCode string
		Category string
	}
	query := url.Values{"geography": {"constituency"}, "period": {"2024"}}
	pages := syntheticClient().Pages(context.Background(), "/data/winning-party", query, atlas.ListOptions{})
	winners := make(map[string]string)
	for r, err := range atlas.Items[row](pages, "records") {
		if err != nil {
			log.Fatal(err)
		}
		winners[r.AreaCode] = r.Category
	}
	fmt.Println(len(winners), "seats")
	// Output:
	// 650 seats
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

// This is the README's query.
func ExampleClient_Observations_latest() {
	rows := 0
	query := atlas.ObservationQuery{Measure: "imd-rank", Geography: "lsoa", Period: atlas.Latest}
	for _, err := range syntheticClient().Observations(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		rows++
	}
	fmt.Println(rows, "rows")
	// Output: 33755 rows
}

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
