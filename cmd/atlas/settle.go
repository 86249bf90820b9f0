package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

const latest = "latest"

// settle checks a query against its measure. It fills in what can only be one
// thing, and lists the valid values of whatever is missing or wrong.
func settle(ctx context.Context, c *atlas.Client, q atlas.ObservationQuery) (atlas.ObservationQuery, error) {
	m, _, err := c.Measure(ctx, q.Measure)
	if errors.Is(err, atlas.ErrNotFound) {
		ids, err := measureIDs(ctx, c)
		if err != nil {
			return q, err
		}
		return q, usageError(fmt.Errorf("there is no measure %q", q.Measure),
			append(suggest(q.Measure, ids), "'atlas list measures' shows them all.")...)
	} else if err != nil {
		return q, err
	}

	if q.Geography, err = choose(m.ID, "--geography", q.Geography, geographiesOf(m.Sources)); err != nil {
		return q, err
	}
	subject := m.ID + " by " + q.Geography
	var years, periods []string
	for _, s := range m.Sources {
		if s.Geography.Type == q.Geography {
			years = append(years, strconv.Itoa(s.Geography.CodeYear))
			if q.CodeYear == 0 || q.CodeYear == s.Geography.CodeYear {
				periods = append(periods, s.Periods...)
			}
		}
	}
	if q.CodeYear != 0 {
		if _, err := choose(subject, "--code-year", strconv.Itoa(q.CodeYear), distinct(years)); err != nil {
			return q, err
		}
	}
	if periods = distinct(periods); q.Period == latest && len(periods) > 0 {
		q.Period = periods[len(periods)-1]
	}
	if q.Period, err = choose(subject, "--period", q.Period, periods); err != nil {
		return q, err
	}
	return q, checkDimensions(m, q.Dimensions)
}

func checkDimensions(m atlas.Measure, chosen map[string]string) error {
	var ids []string
	for _, d := range m.Dimensions {
		ids = append(ids, d.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(chosen)) {
		if _, err := choose(m.ID, "--dimension", id, ids); err != nil {
			return err
		}
	}
	for _, d := range m.Dimensions {
		if chosen[d.ID] == "" && d.Total != "" {
			continue
		}
		var pairs []string
		for _, member := range d.Members {
			pairs = append(pairs, d.ID+"="+member.Code)
		}
		var given string
		if member := chosen[d.ID]; member != "" {
			given = d.ID + "=" + member
		}
		if _, err := choose(m.ID, "--dimension", given, pairs); err != nil {
			return err
		}
	}
	return nil
}

// choose returns a flag's value if it is valid, or if it is missing the only
// one that is.
func choose(subject, flag, given string, valid []string) (string, error) {
	hint := "Choose from: " + strings.Join(valid, ", ")
	switch {
	case slices.Contains(valid, given):
		return given, nil
	case len(valid) == 0:
		return "", usagef("%s has nothing to choose with %s", subject, flag)
	case given != "":
		return "", usageError(fmt.Errorf("%s has no %s %s", subject, flag, given), hint)
	case len(valid) > 1:
		return "", usageError(fmt.Errorf("%s needs a %s", subject, flag), hint)
	}
	return valid[0], nil
}

func geographiesOf(sources []atlas.Source) (names []string) {
	for _, s := range sources {
		names = append(names, s.Geography.Type)
	}
	return distinct(names)
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// checkGeographies lists the valid geographies, if a wrong one caused a failure.
func checkGeographies(ctx context.Context, c *atlas.Client, given []string, failure error) error {
	if problem, ok := errors.AsType[*atlas.Error](failure); !ok || problem.Code != "unsupported_geography" {
		return nil
	}
	boundaries, _, err := c.Boundaries(ctx)
	var valid []string
	for _, b := range boundaries {
		valid = append(valid, b.ID)
	}
	for _, geography := range given {
		if err == nil {
			_, err = choose("the server", "--geography", geography, valid)
		}
	}
	return err
}
