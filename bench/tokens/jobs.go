package main

import (
	"context"
	"fmt"
	"iter"
	"net/url"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/table"
)

const (
	paging    = "Pages of 100"
	viaExport = "A page, the index, the export"
)

var imdRank = atlas.ObservationQuery{Measure: "imd-rank", Geography: "lsoa", Period: "2025"}

var jobs = []job{
	observations("`imd-rank` of 33,755 LSOAs", viaExport, false, imdRank),
	observations("The same in a new process, within 5 minutes", "The disk cache", true, imdRank),
	observations("One ethnic group in 35,672 LSOAs", viaExport, false, atlas.ObservationQuery{
		Measure:    "usual-residents",
		Geography:  "lsoa",
		Period:     "2021",
		Dimensions: map[string]string{"ethnic-group": "indian"},
	}),
	observations("`population` of 7,608 wards", viaExport, false,
		atlas.ObservationQuery{Measure: "population", Geography: "ward", Period: "2022"}),
	observations("`population` of 361 local authorities", "One page of 500", false,
		atlas.ObservationQuery{Measure: "population", Geography: "localAuthority", Period: "2024"}),
	{
		name: "28 years of `house-price-median` by ward", naiveWay: paging, ourWay: "Package `table`, with names",
		naive: func(b bare) (rows int, err error) {
			for year := 1995; year <= 2022 && err == nil; year++ {
				var n int
				n, err = b.page(fmt.Sprint("/data/house-price-median?period=", year))
				rows += n
			}
			return rows, err
		},
		ours: func(ctx context.Context, c *atlas.Client) (int, error) {
			plan, err := table.NewPlan(ctx, c,
				table.Query{Measures: []string{"house-price-median"}, Periods: []string{table.AllPeriods}})
			if err != nil {
				return 0, err
			}
			return count(plan.Rows(ctx))
		},
	},
	{
		name: "Names of 35,672 LSOAs", naiveWay: paging, ourWay: "`LookupRows`",
		naive: func(b bare) (int, error) { return b.page("/areas?geography=lsoa&release=2021-12-ew-bgc-v5") },
		ours: func(ctx context.Context, c *atlas.Client) (int, error) {
			return count(atlas.LookupRows[atlas.Area](ctx, c, "areas-lsoa-2021-12-ew-bgc-v5"))
		},
	},
	{
		name: "Wards of 10,000 postcodes", naiveWay: "A request each", ourWay: "`Postcodes`",
		naive: func(b bare) (int, error) {
			return b.each(10_000, func(i int) string {
				return "/postcodes/" + url.PathEscape(postcode(i)) + "?geography=ward"
			})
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

func observations(name, ourWay string, warm bool, q atlas.ObservationQuery) job {
	query := url.Values{"geography": {q.Geography}, "period": {q.Period}}
	for dimension, member := range q.Dimensions {
		query.Set(dimension, member)
	}
	return job{
		name: name, naiveWay: paging, ourWay: ourWay, warm: warm,
		naive: func(b bare) (int, error) { return b.page("/data/" + q.Measure + "?" + query.Encode()) },
		ours:  func(ctx context.Context, c *atlas.Client) (int, error) { return count(c.Observations(ctx, q)) },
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
