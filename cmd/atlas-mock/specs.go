package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver"
)

// parseSpec sets fields from text such as "status=503,count=2". A bare name means true.
func parseSpec(spec string, fields *flag.FlagSet) error {
	for pair := range strings.SplitSeq(spec, ",") {
		name, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		if !ok {
			value = "true"
		}
		if fields.Lookup(name) == nil {
			var names []string
			fields.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
			return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
		if err := fields.Set(name, value); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", name, value, err)
		}
	}
	return nil
}

func faultOption(spec string) (mockserver.Option, error) {
	var f mockserver.Fault
	var fields flag.FlagSet
	fields.StringVar(&f.Route, "route", "", "")
	fields.StringVar(&f.Method, "method", "", "")
	fields.IntVar(&f.Skip, "skip", 0, "")
	fields.IntVar(&f.Count, "count", 0, "")
	fields.Float64Var(&f.Chance, "chance", 0, "")
	fields.DurationVar(&f.Latency, "latency", 0, "")
	fields.IntVar(&f.Status, "status", 0, "")
	fields.DurationVar(&f.RetryAfter, "retry-after", 0, "")
	fields.BoolVar(&f.Reset, "reset", false, "")
	fields.Int64Var(&f.After, "after", 0, "")
	fields.DurationVar(&f.StallFor, "stall-for", 0, "")
	fields.Func("body", "", func(name string) error {
		kinds := map[string]mockserver.BodyFault{"cut": mockserver.Cut, "stall": mockserver.Stall, "corrupt": mockserver.Corrupt}
		if f.Body = kinds[name]; f.Body == 0 {
			return errors.New("want cut, stall or corrupt")
		}
		return nil
	})
	err := parseSpec(spec, &fields)
	fields.Visit(func(given *flag.Flag) {
		if given.Name == "chance" && f.Chance == 0 && err == nil { // which the package reads as always
			err = errors.New("chance must be above 0")
		}
	})
	return mockserver.WithFaults(f), err
}

func tierOption(spec string) (mockserver.Option, error) {
	var t mockserver.Tier
	var fields flag.FlagSet
	fields.StringVar(&t.Name, "name", "", "")
	fields.IntVar(&t.MaxLimit, "limit", 0, "")
	fields.Float64Var(&t.MaxBBox, "bbox", 0, "")
	fields.IntVar(&t.Capacity, "capacity", 0, "")
	fields.Float64Var(&t.Refill, "refill", 0, "")
	err := parseSpec(spec, &fields)
	if err == nil && fields.NFlag() < 5 {
		err = errors.New("give all of name, limit, bbox, capacity and refill")
	}
	return mockserver.WithTiers(t), err
}

func costsOption(spec string) (mockserver.Option, error) {
	var c mockserver.Costs
	var fields flag.FlagSet
	fields.IntVar(&c.Tile, "tile", 1, "")
	fields.IntVar(&c.Page, "page", 5, "")
	fields.IntVar(&c.Download, "download", 50, "")
	fields.IntVar(&c.Other, "other", 1, "")
	err := parseSpec(spec, &fields)
	return mockserver.WithCosts(c), err
}
