package main

import (
	"context"
	"fmt"
	"iter"
	"net/url"

	atlas "github.com/atlasgo/atlas-go"
)

const paging = "Pages of 100"

var jobs = []job{
	table("Population of 35,672 LSOAs", "lsoa", "A page, the index, the export", false),
	table("The same in a new process, within 5 minutes", "lsoa", "The disk cache", true),
	table("Population of 7,608 wards", "ward", "A page, the index, the export", false),
	table("Population of 361 local authorities", "localAuthority", "One page of 500", false),
	{
		name: "Names of 35,672 LSOAs", naiveWay: paging, ourWay: "`LookupRows`",
		naive: func(b bare) (int, error) { return b.page("/areas?geography=lsoa") },
		ours: func(ctx context.Context, c *atlas.Client) (int, error) {
			return count(atlas.LookupRows[atlas.Area](ctx, c, "areas-lsoa-2021-12-ew-bgc-v5"))
		},
	},
	{
		name: "Wards of 10,000 postcodes", naiveWay: "A request each", ourWay: "`Postcodes`",
		naive: func(b bare) (int, error) {
			return b.each(10_000, func(i int) string { return "/postcodes/" + url.PathEscape(postcode(i)) + "?geography=ward" })
		},
		ours: func(ctx context.Context, c *atlas.Client) (int, error) {
			return count(c.Postcodes(ctx, first(10_000, postcode), wards))
		},
	},
	{
		name: "Wards of 1,000 points", naiveWay: "A request each", ourWay: "`Locate`",
		naive: func(b bare) (int, error) {
			return b.each(1000, func(i int) string {
				return fmt.Sprintf("/areas:contains?geography=ward&lng=%f&lat=%f", point(i).Lng, point(i).Lat)
			})
		},
		ours: func(ctx context.Context, c *atlas.Client) (int, error) {
			return count(c.Locate(ctx, first(1000, point), wards))
		},
	},
}

var wards = atlas.Scope{Geographies: []string{"ward"}}

func table(name, geography, ourWay string, warm bool) job {
	return job{
		name: name, naiveWay: paging, ourWay: ourWay, warm: warm,
		naive: func(b bare) (int, error) { return b.page("/data/population?period=2022&geography=" + geography) },
		ours: func(ctx context.Context, c *atlas.Client) (int, error) {
			return count(c.Observations(ctx, atlas.ObservationQuery{Measure: "population", Geography: geography, Period: "2022"}))
		},
	}
}

func postcode(i int) string { return fmt.Sprintf("LS%d %dA%c", i/100, i/10%10, 'A'+i%10) }

func point(i int) atlas.Point { return atlas.Point{Lng: -1, Lat: 51 + float64(i)/500} }

func first[T any](n int, input func(i int) T) []T {
	inputs := make([]T, n)
	for i := range inputs {
		inputs[i] = input(i)
	}
	return inputs
}

func count[T any](listing iter.Seq2[T, error]) (rows int, err error) {
	for _, err := range listing {
		if err != nil {
			return 0, err
		}
		rows++
	}
	return rows, nil
}
