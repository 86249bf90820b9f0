package mockserver_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestSampleFiguresAgree(t *testing.T) {
	t.Parallel()
	checkFigures(t, 2, 400)
}

// checkFigures checks each property on some queries drawn from the tables of at most maxRows rows.
func checkFigures(t *testing.T, draws, maxRows int, opts ...mockserver.Option) {
	all := newSampler(t, draws, maxRows, opts...)
	for name, check := range map[string]func(sampler){
		"change is end less start":          sampler.checkChange,
		"a comparison is a difference":      sampler.checkComparison,
		"a conversion keeps its total":      sampler.checkConversion,
		"a place is the sum of its parts":   sampler.checkPlaces,
		"a total is the sum of its members": sampler.checkTotals,
	} {
		t.Run(name, func(t *testing.T) {
			s := all
			s.t, s.random = t, seeded()
			check(s)
		})
	}
}

// A source is one period of one series on one geography.
type source struct {
	measure, members    string // the members as a query, each with its &
	geography, codeYear string
	period              string
	earlier             []string // the periods before it
	kind                string
	additive            bool
	totalOf             any // the dimension whose total it is, if any
}

func (x source) query(operation string) string {
	return x.allPeriods(operation) + "&period=" + x.period
}

func (x source) allPeriods(operation string) string {
	return "data/" + x.measure + operation + "?geography=" + x.geography + "&codeYear=" + x.codeYear + x.members
}

func (x source) numeric() bool { return x.kind != "categorical" && x.kind != "ordinal" }

// A sampler draws queries from a catalogue, and the same ones in every run.
type sampler struct {
	mock
	random  *rand.Rand
	draws   int
	sources []source
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(3, 4)) }

func newSampler(t *testing.T, draws, maxRows int, opts ...mockserver.Option) sampler {
	s := sampler{mock: open(t, append(opts, unlimited)...), random: seeded(), draws: draws}
	for _, measure := range s.ok("measures").list("data") {
		for _, series := range walk(measure, "series").([]any) {
			x := source{measure: text(walk(measure, "id")), kind: text(walk(measure, "valueKind")), additive: walk(measure, "aggregation.kind") == "extensive"}
			for _, d := range walk(measure, "dimensions").([]any) {
				if member := walk(series, "dimensions."+text(walk(d, "id"))); member != nil {
					x.members += "&" + text(walk(d, "id")) + "=" + text(member)
					if member == walk(d, "total") {
						x.totalOf = d
					}
				}
			}
			for _, published := range walk(series, "sources").([]any) {
				if walk(published, "coverage.recordCount").(float64) > float64(maxRows) {
					continue
				}
				x.geography, x.codeYear, x.earlier = text(walk(published, "sourceGeography.type")), text(walk(published, "sourceGeography.codeYear")), nil
				for _, period := range walk(published, "periods").([]any) {
					x.period = text(period)
					s.sources, x.earlier = append(s.sources, x), append(x.earlier, x.period)
				}
			}
		}
	}
	return s
}

func pick[T any](s sampler, items []T) T {
	s.t.Helper()
	require.NotEmpty(s.t, items)
	return items[s.random.IntN(len(items))]
}

// draw picks sources among those that fit. A measure is picked first, so that one with many series is no likelier.
func (s sampler) draw(fits func(source) bool) (drawn []source) {
	s.t.Helper()
	byMeasure := map[string][]source{}
	for _, x := range s.sources {
		if fits(x) {
			byMeasure[x.measure] = append(byMeasure[x.measure], x)
		}
	}
	for range s.draws {
		drawn = append(drawn, pick(s, byMeasure[pick(s, slices.Sorted(maps.Keys(byMeasure)))]))
	}
	return drawn
}

func (s sampler) checkChange() {
	mayOverlap := regexp.MustCompile(`^\d{4}-\d{4}$`)
	for _, end := range s.draw(func(x source) bool { return x.numeric() && x.earlier != nil && !mayOverlap.MatchString(x.period) }) {
		start, by := end, "absolute"
		start.period = pick(s, end.earlier)
		if end.kind != "ratio" {
			by = pick(s, []string{"absolute", "relative"})
		}
		before, after := s.table(start.query("")), s.table(end.query(""))
		target := end.allPeriods("/change") + "&order=asc&by=" + by + "&startPeriod=" + start.period + "&endPeriod=" + end.period
		changes, previous := s.pages(target, "data.records"), math.Inf(-1)
		require.Len(s.t, changes, len(after), target)
		for _, change := range changes {
			code := text(walk(change, "areaCode"))
			require.Equal(s.t, after[code]-before[code], walk(change, "absoluteChange"), "%s: %s", target, code)
			if end.kind != "ratio" {
				require.InDelta(s.t, after[code]/before[code]-1, walk(change, "relativeChange"), 1e-12, "%s: %s", target, code)
			}
			size := walk(change, by+"Change").(float64)
			require.GreaterOrEqual(s.t, size, previous, target)
			previous = size
		}
		one := pick(s, changes)
		assert.Equal(s.t, []any{one}, s.ok(target+"&place="+text(walk(one, "areaCode"))).list("data.records"), "one area keeps its rank among all")
	}
}

func (s sampler) checkComparison() {
	for _, x := range s.draw(source.numeric) {
		values := s.table(x.query(""))
		codes := slices.Sorted(maps.Keys(values))
		order := s.random.Perm(len(codes))
		from, to := codes[order[0]], codes[order[1]]
		target := x.query("/compare") + "&baselinePlace=" + from + "&comparisonPlace=" + to
		gap := s.ok(target)
		assert.Equal(s.t, values[to]-values[from], gap.number("data.comparison.difference.value"), target)
		if x.kind != "ratio" {
			assert.InDelta(s.t, values[to]/values[from]-1, gap.number("data.comparison.relativeDifference.value"), 1e-12, target)
		}
	}
}

// checkConversion shares figures out by a crosswalk's own records. Where those cannot carry them all, it must be refused.
func (s sampler) checkConversion() {
	startsAt := func(crosswalk any) func(source) bool {
		return func(x source) bool {
			return x.additive && x.geography == walk(crosswalk, "from.geography")
		}
	}
	converted := 0
	usable := slices.DeleteFunc(s.ok("crosswalks").list("data"), func(crosswalk any) bool {
		return !slices.ContainsFunc(s.sources, startsAt(crosswalk))
	})
	for _, crosswalk := range swept(usable, 1+len(usable)/8) {
		id, x := text(walk(crosswalk, "id")), s.draw(startsAt(crosswalk))[0]
		values, target := s.table(x.query("")), x.query("/convert")+"&crosswalk="+id
		want, carried := map[string]float64{}, 0
		for _, record := range s.pages("crosswalks/"+id+"/records?", "data") {
			value, published := values[text(walk(record, "source.code"))]
			targets := walk(record, "targets").([]any)
			if !published || (len(targets) > 1 && walk(targets, "0.weight") == nil) {
				continue
			}
			carried++
			for _, to := range targets {
				weight, weighted := walk(to, "weight").(float64)
				if !weighted {
					weight = 1
				}
				want[text(walk(to, "code"))] += value * weight
			}
		}
		if carried < len(values) {
			assert.Equal(s.t, "422 conversion_not_available", s.get(target).outcome(), target)
			continue
		}
		got := s.table(target)
		assert.InEpsilon(s.t, total(values), total(got), 1e-12, target)
		assert.InDeltaMapValues(s.t, want, got, 1e-9*total(values), target) // published weights have nine places
		converted++
	}
	assert.GreaterOrEqual(s.t, converted, 2)
}

// checkPlaces adds up the authorities of each country, and of a named location.
func (s sampler) checkPlaces() {
	const release = "2023-05-uk-bgc-v2"
	locations := s.ok("locations").list("data.*.id")
	for _, x := range s.draw(func(x source) bool {
		return x.additive && x.geography == "localAuthority" && x.codeYear == "2023"
	}) {
		values, target := s.table(x.query("")), x.query("/value")+"&from=localAuthority/"+release+"&place="
		countries := map[byte]float64{}
		for code, value := range values {
			countries[code[0]] += value
		}
		for _, country := range []string{"E92000001", "N92000002", "S92000003", "W92000004"} {
			sum, published := countries[country[0]]
			s.checkSum(target+country, sum, published)
		}

		id, sum, whole := text(pick(s, locations)), 0.0, true
		for _, code := range s.ok("locations/" + id + "/members?release=" + release).list("data.members.*.code") {
			value, published := values[text(code)]
			sum, whole = sum+value, whole && published
		}
		s.checkSum(target+"location/"+id, sum, whole)
	}
}

func (s sampler) checkSum(target string, want float64, available bool) {
	if available {
		assert.InEpsilon(s.t, want, s.ok(target).number("data.record.value"), 1e-12, target)
	} else {
		assert.Equal(s.t, "422 partial_coverage", s.get(target).outcome(), target)
	}
}

// checkTotals checks each dimension that has a total and several parts, in an area drawn from one of its tables.
func (s sampler) checkTotals() {
	checked := map[string]bool{}
	for _, first := range s.sources {
		series := first.measure + first.members
		if first.totalOf == nil || walk(first.totalOf, "members.2") == nil || checked[series] {
			continue
		}
		checked[series] = true
		x := s.draw(func(x source) bool { return x.measure+x.members == series })[0]
		code, dimension := pick(s, slices.Sorted(maps.Keys(s.table(x.query(""))))), text(walk(x.totalOf, "id"))
		x.members = "&" + dimension + "=*"
		target := x.query("/value") + "&place=" + x.geography + "/" + code
		values, sums := map[any]float64{}, map[any]float64{}
		for _, entry := range s.ok(target).list("data.breakdown") {
			values[walk(entry, "dimensions."+dimension+".member")], _ = walk(entry, "data.answer.value").(float64)
		}
		for _, member := range walk(x.totalOf, "members").([]any) {
			sums[walk(member, "parent")] += values[walk(member, "code")]
		}
		delete(sums, nil)
		assert.Positive(s.t, values[walk(x.totalOf, "total")], target)
		for parent, sum := range sums {
			assert.InDelta(s.t, values[parent], sum, 1e-9, "%s: %s", target, parent)
		}
	}
	assert.NotEmpty(s.t, checked)
}
