package atlas_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"

	atlas "github.com/atlasgo/atlas-go"
)

func ExampleClient_Measure() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	measure, _, err := client.Measure(context.Background(), "population")
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range measure.Sources {
		fmt.Println(source.Geography.Type, "up to", source.Periods[len(source.Periods)-1])
	}
}

func ExampleClient_ResolveBoundaryRelease() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	selected, _, err := client.ResolveBoundaryRelease(context.Background(),
		atlas.BoundaryDateQuery{Geography: "ward", Date: "2024-07-04"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(selected.BoundaryRelease, "until", selected.Next)
}

func ExampleClient_Observations() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	query := atlas.ObservationQuery{Measure: "population", Geography: "localAuthority", Period: "2024"}
	people := make(map[string]float64)
	for obs, err := range client.Observations(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		people[obs.AreaCode] = obs.Value
	}
	fmt.Println(len(people), "areas for", client.Transport().Stats().Spent, "token")
}

func ExampleClient_Series() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	series, _, err := client.Series(context.Background(), atlas.SeriesQuery{Measure: "total-jobs", Place: "E08000035"})
	if err != nil {
		log.Fatal(err)
	}
	for _, obs := range series[len(series)-2:] {
		fmt.Println(obs.Period, obs.Value)
	}
}

func ExampleClient_ValueBreakdown() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	parts, _, err := client.ValueBreakdown(context.Background(), atlas.ValueQuery{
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
}

func ExampleClient_Changes() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	query := atlas.ChangeQuery{
		Measure:     "population",
		Place:       "E08000035",
		StartPeriod: "2011",
		EndPeriod:   "2021",
		Relative:    true,
	}
	for change, err := range client.Changes(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+.1f%%, ranked %d\n", 100**change.Relative, change.Rank)
	}
}

func ExampleClient_Convert() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	query := atlas.ConvertQuery{
		Measure: "population", Geography: "ward", CodeYear: 2023, Period: "2022",
		Crosswalk: "ward-2023-05-uk-bgc-to-local-authority-2023-05-uk-bgc-v2-clean-containment",
	}
	for v, err := range client.Convert(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		if v.AreaCode == "E08000035" {
			fmt.Printf("%.0f people in %d wards (%s)\n", v.Value, v.InputAreaCount, v.Method)
		}
	}
}

func ExampleClient_ValidateAreas() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	v, err := client.ValidateAreas(context.Background(), atlas.ValidateQuery{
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
}

func ExampleClient_ConvertCounts() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	converted, err := client.ConvertCounts(context.Background(), atlas.CountQuery{
		Crosswalk: "constituency-2024-07-uk-bgc-to-local-authority-2024-05-uk-bgc-area-overlap",
		Weighting: "area", // so a constituency may be split
		Rows:      []atlas.AreaRow{{Area: "E14001262", Value: 120}, {Area: "E14001263", Value: 80}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f in all, on %s areas\n", converted.OutputTotal, converted.To.Geography)
}

func ExampleClient_Attribution() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	credits, _, err := client.Attribution(context.Background(),
		atlas.AttributionQuery{Measures: []string{"total-jobs"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, credit := range credits.Resources { // or print credits.Text
		fmt.Println(credit.Kind, credit.ID)
	}
}

func ExampleClient_LocationMembers() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	members, _, err := client.LocationMembers(context.Background(),
		atlas.LocationAreaQuery{Location: "greater-manchester"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(members.Areas), "areas of", members.Areas[0].Geography, members.Areas[0].BoundaryRelease)
}

func ExampleClient_Rankings() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	query := atlas.RankingQuery{Measure: "total-jobs", Period: "2024"}
	for r, err := range client.Rankings(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		if r.Rank > 3 {
			break
		}
		fmt.Println(r.Rank, r.AreaCode, r.Value)
	}
}

func ExampleClient_Value() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	v, _, err := client.Value(context.Background(),
		atlas.ValueQuery{Measure: "population", Place: "location/greater-manchester"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s in %s: %.0f %s\n", v.Place.Name, v.Period, v.Value, v.Unit)
}

func ExampleClient_FindPlaces() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	places, _, err := client.FindPlaces(context.Background(), atlas.PlaceQuery{
		Text: "Leeds", Geography: "localAuthority",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(places[0].Reference, "is in", places[0].BoundaryReleases[0])
}

func ExampleClient_Intersects() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	query := atlas.BoxQuery{Geography: "localAuthority", Box: atlas.Box{-1.2, 52.1, -0.9, 52.2}}
	for area, err := range client.Intersects(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(area.Code, area.Relation)
	}
}

func ExampleClient_Postcodes() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	postcodes := []string{"M1 1AE", "", "ZZ9 9ZZ", "m11ae"}
	scope := atlas.Scope{Geographies: []string{"ward"}}
	for result, err := range client.Postcodes(context.Background(), postcodes, scope) {
		switch {
		case err != nil: // a request failed
			log.Fatal(err)
		case result.Err != nil: // only this postcode did
			fmt.Printf("%q: %s\n", result.Input, result.Status)
		default:
			fmt.Printf("%q: %s\n", result.Input, result.Postcode.Placements[0].Matches[0].Name)
		}
	}
}

func ExampleClient_Locate() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	points := []atlas.Point{{Lng: -1.55, Lat: 53.8}, {Lng: 3, Lat: 56}, {Lng: 200, Lat: 0}}
	scope := atlas.Scope{Geographies: []string{"localAuthority"}}
	for result, err := range client.Locate(context.Background(), points, scope) {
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
}

func ExampleClient_CrosswalkRecords() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	query := atlas.CrosswalkQuery{
		Crosswalk: "constituency-2024-07-uk-bgc-to-local-authority-2024-05-uk-bgc-area-overlap",
		Source:    "E14001262",
	}
	for record, err := range client.CrosswalkRecords(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		for _, target := range record.Targets {
			fmt.Printf("%.0f%% in %s\n", 100*target.Weight, target.Labels[0])
		}
	}
}

func ExampleLookupRows() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	names := make(map[string]string)
	const lookup = "areas-constituency-2024-07-uk-bgc"
	for area, err := range atlas.LookupRows[atlas.Area](context.Background(), client, lookup) {
		if err != nil {
			log.Fatal(err)
		}
		names[area.Code] = area.Name
	}
	fmt.Println(len(names), names["E14001262"])
}

func ExampleClient_MapView() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	view, err := client.MapView(context.Background(), atlas.MapQuery{
		Map:  atlas.MapID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"},
		Box:  atlas.Box{-3, 52, 1, 54},
		Zoom: 6,
		Join: atlas.JoinQuery{Measure: "population-density", Period: "2024"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(view.Tiles), "tiles and", len(view.Join.Values), "values")
}

func ExampleClient_Get() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	var measure struct {
		Availability struct{ Aggregation bool } // a field that Measure leaves out
	}
	if _, err := client.Get(context.Background(), "/measures/population", nil, &measure); err != nil {
		log.Fatal(err)
	}
	fmt.Println(measure.Availability.Aggregation)
}

func ExampleClient_Pages() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	type row struct {
		AreaCode string
		Category string
	}
	query := url.Values{"geography": {"constituency"}, "period": {"2024"}}
	pages := client.Pages(context.Background(), "/data/winning-party", query, atlas.ListOptions{})
	winners := make(map[string]string)
	for r, err := range atlas.Items[row](pages, "records") {
		if err != nil {
			log.Fatal(err)
		}
		winners[r.AreaCode] = r.Category
	}
	fmt.Println(len(winners), "seats")
}

func ExampleClient_Area_notFound() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	_, _, err = client.Area(context.Background(), atlas.AreaID{Geography: "ward", Code: "E05999999"})
	fmt.Println(errors.Is(err, atlas.ErrNotFound))
	if problem, ok := errors.AsType[*atlas.Error](err); ok {
		fmt.Println(problem.Status, problem.Code)
	}
}

func ExampleClient_Observations_latest() {
	client, err := atlas.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	rows := 0
	query := atlas.ObservationQuery{Measure: "imd-rank", Geography: "lsoa", Period: atlas.Latest}
	for _, err := range client.Observations(context.Background(), query) {
		if err != nil {
			log.Fatal(err)
		}
		rows++
	}
	fmt.Println(rows, "rows")
}

// Any http.Client can be paced, retried and cached.
func ExampleNewTransport() {
	transport, err := atlas.NewTransport()
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: transport}

	for range 2 {
		resp, err := client.Get("https://api.ukdataatlas.com/v1/boundaries")
		if err != nil {
			log.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
		fmt.Println(resp.Status, resp.Header.Get(atlas.CacheStatusHeader))
	}
	fmt.Println(transport.Stats().Sent, "sent")
}

// Background work leaves the holdback for calls that someone is waiting for.
func ExampleContextWithPriority() {
	client, err := atlas.NewClient(atlas.WithHoldback(50))
	if err != nil {
		log.Fatal(err)
	}
	ctx := atlas.ContextWithPriority(context.Background(), atlas.Background)
	seats := 0
	for _, err := range client.Areas(ctx, atlas.AreaQuery{Geography: "constituency", BoundaryRelease: atlas.Latest}) {
		if err != nil {
			log.Fatal(err)
		}
		seats++
	}
	fmt.Println(seats, "seats")
}
