package main

import (
	"errors"
	"flag"

	"github.com/atlasgo/atlas-go/internal/spec"
	"github.com/atlasgo/atlas-go/mockserver"
)

func parseTier(text string) (mockserver.Tier, error) {
	var t mockserver.Tier
	var fields flag.FlagSet
	fields.StringVar(&t.Name, "name", "", "")
	fields.IntVar(&t.MaxLimit, "limit", 0, "")
	fields.Float64Var(&t.MaxBBox, "bbox", 0, "")
	fields.IntVar(&t.Capacity, "capacity", 0, "")
	fields.Float64Var(&t.Refill, "refill", 0, "")
	err := spec.Parse(text, &fields)
	if err == nil && fields.NFlag() < 5 {
		err = errors.New("give all of name, limit, bbox, capacity and refill")
	}
	return t, err
}

func parseCosts(text string) (mockserver.Costs, error) {
	var c mockserver.Costs
	var fields flag.FlagSet
	fields.IntVar(&c.Tile, "tile", 1, "")
	fields.IntVar(&c.Page, "page", 5, "")
	fields.IntVar(&c.Download, "download", 50, "")
	fields.IntVar(&c.Other, "other", 1, "")
	err := spec.Parse(text, &fields)
	return c, err
}

// A specs is the value of a flag that may be repeated, each time with name=value pairs.
type specs[T any] struct {
	parse  func(string) (T, error)
	values []T
}

func (s *specs[T]) Type() string   { return "PAIRS" }
func (s *specs[T]) String() string { return "" }

func (s *specs[T]) Set(text string) error {
	value, err := s.parse(text)
	s.values = append(s.values, value)
	return err
}
