package api

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A datedFigure is an observation with its period.
type datedFigure struct {
	Period string `json:"period"`
	world.Observation
}

type areaChange struct {
	AreaCode         string      `json:"areaCode"`
	Rank             int         `json:"rank"`
	TieCount         int         `json:"tieCount"`
	Start            datedFigure `json:"start"`
	End              datedFigure `json:"end"`
	AbsoluteChange   float64     `json:"absoluteChange"`
	RelativeChange   *float64    `json:"relativeChange"`
	IntervalsOverlap *bool       `json:"intervalsOverlap,omitempty"`
}

type changeCoverage struct {
	AreasRanked           int      `json:"areasRanked"`
	AreasWithBothPeriods  int      `json:"areasWithBothPeriods"`
	OnlyAtStart           []string `json:"onlyAtStart"`
	OnlyAtEnd             []string `json:"onlyAtEnd"`
	WithoutRelativeChange int      `json:"withoutRelativeChange"`
	Note                  string   `json:"note"`
}

type changeMethod struct {
	Direction      string            `json:"direction"`
	Basis          string            `json:"basis"`
	Order          string            `json:"order"`
	Unit           string            `json:"unit"`
	Interpretation string            `json:"interpretation"`
	Ranking        map[string]string `json:"ranking"`
	Uncertainty    string            `json:"uncertainty,omitempty"`
}

type changePage struct {
	dataHead
	StartPeriod string         `json:"startPeriod"`
	EndPeriod   string         `json:"endPeriod"`
	Change      changeMethod   `json:"change"`
	Coverage    changeCoverage `json:"coverage"`
	Records     []areaChange   `json:"records"`
}

func (c *Call) change() (*Reply, error) {
	s, seriesErr := c.oneSeries(c.vars["measure"])
	basis, basisErr := c.choice("by", "absolute", "relative")
	order, orderErr := c.choice("order", "desc", "asc")
	if err := cmp.Or(seriesErr, c.refuse("release"), basisErr, orderErr); err != nil {
		return nil, err
	}
	switch kind := s[0].Measure.ValueKind; {
	case kind == "categorical" || kind == "ordinal":
		return nil, unsupported("A category, rank or decile has no change.")
	case kind == "ratio" && basis == "relative":
		return nil, invalidQuery("A ratio has no relative change. Use by=absolute.")
	}
	place, err := c.resolvePlace(s, "place")
	if err != nil {
		return nil, err
	}
	sel, err := c.selectPartition(s, place.geography)
	if err != nil {
		return nil, err
	}
	start, end, err := c.changePeriods(sel)
	if err != nil {
		return nil, err
	}

	changes, coverage := rankChanges(start, end, basis, order)
	if place.code != "" {
		changes = narrow(changes, func(change areaChange) bool { return change.AreaCode == place.code })
		if changes == nil {
			return nil, notFound("%s has no change between %s and %s.", place.code, start.period, end.period)
		}
	}
	page, next, err := paginate(c, changes, usualPage)
	if err != nil {
		return nil, err
	}
	method := changeMethod{
		Direction: "end-minus-start", Basis: basis, Order: order, Unit: sel.Unit, Interpretation: world.Note,
		Ranking: map[string]string{"method": "competition", "note": world.Note},
	}
	if basis == "relative" {
		method.Unit = "proportion"
	}
	if slices.ContainsFunc(changes, func(change areaChange) bool { return change.IntervalsOverlap != nil }) {
		method.Uncertainty = "intervalsOverlap says whether the intervals of the two periods meet."
	}
	head := sel.head(c, "")
	head.Provenance.Source.Observations.Periods = []string{start.period, end.period}
	return c.okPage(changePage{
		dataHead:    head,
		StartPeriod: start.period,
		EndPeriod:   end.period,
		Change:      method,
		Coverage:    coverage,
		Records:     page,
	}, next)
}

// changePeriods returns the two periods to compare. The end is the latest by
// default, and the start the nearest before it that does not overlap it.
func (c *Call) changePeriods(sel *selection) (start, end periodTable, err error) {
	if len(sel.Periods) < 2 {
		return start, end, unsupported("This source has only one period.")
	}
	first, last := c.query.Get("startPeriod"), c.query.Get("endPeriod")
	if last == "" {
		last = sel.Periods[len(sel.Periods)-1]
		sel.assumed.Defaults["endPeriod"] = last
	}
	to := slices.Index(sel.Periods, last)
	if first == "" {
		for _, period := range sel.Periods[:max(to, 0)] {
			if !periodsOverlap(period, last) {
				first = period
			}
		}
		sel.assumed.Defaults["startPeriod"] = first
	}
	switch from := slices.Index(sel.Periods, first); {
	case from < 0 || from >= to:
		return start, end, invalidQuery("startPeriod must come before endPeriod, among %s.",
			strings.Join(sel.Periods, ", "))
	case periodsOverlap(first, last):
		return start, end, unsupported("%s and %s overlap.", first, last)
	default:
		return periodTable{selection: sel, period: first, records: sel.all[from]}, periodTable{
			selection: sel, period: last, records: sel.all[to],
		}, nil
	}
}

var yearSpan = regexp.MustCompile(`^([0-9]{4})(?:-([0-9]{4}))?$`)

// periodsOverlap reports whether a period such as 2017-2019 shares a year with a later one.
func periodsOverlap(earlier, later string) bool {
	a, b := yearSpan.FindStringSubmatch(earlier), yearSpan.FindStringSubmatch(later)
	return a != nil && b != nil && b[1] <= cmp.Or(a[2], a[1])
}

func byAreaCode(records []world.Record) map[string]*world.Record {
	index := make(map[string]*world.Record, len(records))
	for i := range records {
		index[records[i].AreaCode] = &records[i]
	}
	return index
}

// relativeDifference returns to less from as a share of from, or nil where that means nothing.
func relativeDifference(m *world.Measure, from, to float64) *float64 {
	if from == 0 || m.ValueKind == "ratio" {
		return nil
	}
	return new((to - from) / from)
}

func rankChanges(start, end periodTable, basis, order string) (changes []areaChange, coverage changeCoverage) {
	before, after := byAreaCode(start.records), byAreaCode(end.records)
	coverage = changeCoverage{OnlyAtStart: []string{}, OnlyAtEnd: []string{}, Note: world.Note}
	for _, r := range end.records {
		if before[r.AreaCode] == nil {
			coverage.OnlyAtEnd = append(coverage.OnlyAtEnd, r.AreaCode)
		}
	}
	var sizes []world.Record
	for _, a := range start.records {
		b := after[a.AreaCode]
		if b == nil {
			coverage.OnlyAtStart = append(coverage.OnlyAtStart, a.AreaCode)
			continue
		}
		coverage.AreasWithBothPeriods++
		size := new(b.Value - a.Value)
		if basis == "relative" {
			size = relativeDifference(start.Measure, a.Value, b.Value)
		}
		if size != nil {
			sizes = append(sizes, world.Record{AreaCode: a.AreaCode, Value: *size})
		}
	}
	coverage.AreasRanked = len(sizes)
	coverage.WithoutRelativeChange = coverage.AreasWithBothPeriods - len(sizes)

	for _, ranked := range rank(sizes, order == "desc") {
		a, b := before[ranked.AreaCode], after[ranked.AreaCode]
		change := areaChange{
			AreaCode: a.AreaCode, Rank: ranked.Rank, TieCount: ranked.TieCount,
			Start:          datedFigure{Period: start.period, Observation: a.Observation()},
			End:            datedFigure{Period: end.period, Observation: b.Observation()},
			AbsoluteChange: b.Value - a.Value, RelativeChange: relativeDifference(start.Measure, a.Value, b.Value),
		}
		if a.Interval != nil && b.Interval != nil {
			change.IntervalsOverlap = new(a.Interval.Lower <= b.Interval.Upper && b.Interval.Lower <= a.Interval.Upper)
		}
		changes = append(changes, change)
	}
	return changes, coverage
}
