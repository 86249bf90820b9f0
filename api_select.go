package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
	"github.com/atlasgo/atlas-go/internal/similar"
)

// Latest stands for the newest period, wherever a query takes one.
const Latest = "latest"

// AllMembers stands for the members of a dimension that are not totals of others.
const AllMembers = "*"

// orServerDefault leaves [Latest] out, for a route whose default it is.
func orServerDefault(period string) string {
	if period == Latest {
		return ""
	}
	return period
}

// ChoiceError says that part of a query is wrong or does not settle what is
// meant, and what would do. It matches [ErrAmbiguous] or [ErrInvalidInput].
type ChoiceError struct {
	Subject   string // such as "population by ward"
	Field     string // such as "measure", "geography", "code year", "period", "dimension" or "place"
	Given     string // "" if nothing was
	Choices   []string
	Ambiguous bool
}

func (e *ChoiceError) Error() string {
	text := fmt.Sprintf("%s has no %s %.100q.", e.Subject, e.Field, e.Given)
	if e.Ambiguous && e.Given == "" {
		text = fmt.Sprintf("%s needs a %s.", e.Subject, e.Field)
	} else if e.Ambiguous {
		text = fmt.Sprintf("%s has more than one %s %.100q.", e.Subject, e.Field, e.Given)
	}
	return strings.TrimSpace(plain.Text(text) + " " + e.Hint())
}

// Hint is the error's last sentence. It lists the choices or, of very many,
// those nearest to what was given. It is "" if there are none to offer.
func (e *ChoiceError) Hint() string {
	const mostListed = 48
	if len(e.Choices) > 0 && (e.Ambiguous || len(e.Choices) <= mostListed) {
		return plain.Text("Choose from: " + strings.Join(e.Choices, ", "))
	}
	if nearest := similar.Nearest(e.Given, e.Choices); nearest != nil {
		return plain.Text("Did you mean " + strings.Join(nearest, " or ") + "?")
	}
	return ""
}

// Is reports whether the error is of the kind that target names.
func (e *ChoiceError) Is(target error) bool {
	return e.Ambiguous && target == ErrAmbiguous || !e.Ambiguous && target == ErrInvalidInput
}

// choose returns what was given if it is valid or, if nothing was, the only
// choice that there is.
func choose(subject, field, given string, choices []string) (string, error) {
	switch {
	case slices.Contains(choices, given):
		return given, nil
	case given == "" && len(choices) == 1:
		return choices[0], nil
	}
	return "", &ChoiceError{
		Subject:   subject,
		Field:     field,
		Given:     given,
		Choices:   choices,
		Ambiguous: given == "" && len(choices) > 1,
	}
}

// Settle checks a query against its measure, for one token. It fills in the
// geography, period and members where they can only be one thing, and replaces
// [Latest], unless the nations have sources of their own and so each a latest
// period. Whatever is wrong or still open is a [*ChoiceError].
func (c *Client) Settle(ctx context.Context, q ObservationQuery) (ObservationQuery, error) {
	_, m, err := begin(ctx, func(ctx context.Context) (Measure, error) {
		m, _, err := c.Measure(ctx, q.Measure)
		if !errors.Is(err, ErrNotFound) {
			return m, err
		}
		all, _, err := c.Measures(ctx)
		if err != nil {
			return m, err
		}
		return FindMeasure(all, q.Measure)
	})
	if err != nil {
		return q, err
	}
	members := asLists(q.Dimensions)
	matching, err := m.Select(q.Geography, q.CodeYear, members)
	if err != nil {
		return q, err
	}
	series := matching[0]
	q.Geography = series.Sources[0].Geography.Type
	subject := m.ID + " by " + q.Geography
	if len(matching) > 1 || !series.hasAll(members) {
		return q, &ChoiceError{
			Subject:   subject,
			Field:     "dimension",
			Given:     describeMembers(members),
			Choices:   describeSeries(matching),
			Ambiguous: series.hasAll(members),
		}
	}
	q.Measure = m.ID
	q.Dimensions = series.Dimensions
	periods := series.Periods()
	if q.Period == Latest && len(periods) > 0 {
		if sources := (sourceQuery{}).filter(series.Sources); len(elsewhere(sources[0], sources)) > 0 {
			return q, nil
		}
		q.Period = periods[len(periods)-1]
	}
	q.Period, err = choose(subject, "period", q.Period, periods)
	return q, err
}

// FindMeasure returns the measure with an id or alias, or a [*ChoiceError].
func FindMeasure(measures []Measure, id string) (Measure, error) {
	var ids []string
	for _, m := range measures {
		ids = append(ids, m.ID)
	}
	i := slices.Index(ids, id)
	if i < 0 {
		i = slices.IndexFunc(measures, func(m Measure) bool { return slices.Contains(m.Aliases, id) })
	}
	if i < 0 {
		return Measure{}, &ChoiceError{Subject: "the catalogue", Field: "measure", Given: id, Choices: ids}
	}
	return measures[i], nil
}

// A sourceQuery narrows the sources of a measure. What is zero allows any.
type sourceQuery struct {
	measure   string
	geography string
	codeYear  int
	dataset   string
	periods   []string // a source must have them all
	upToDate  bool     // no other source may have a later period for its countries
}

// at narrows the query to the geography of a place, if that is a reference.
func (q sourceQuery) at(place string) sourceQuery {
	if parts := placeReference.FindStringSubmatch(strings.TrimSpace(place)); parts != nil {
		q.geography = cmp.Or(q.geography, parts[1])
	}
	return q
}

// filter returns the sources that match, those with the newest codes first.
func (q sourceQuery) filter(sources []Source) []Source {
	sources = keep(sources, func(s Source) bool {
		lacks := func(period string) bool {
			return orServerDefault(period) != "" && !slices.Contains(s.Periods, period)
		}
		return s.Geography.Type == cmp.Or(q.geography, s.Geography.Type) &&
			s.Geography.CodeYear == cmp.Or(q.codeYear, s.Geography.CodeYear) &&
			s.DatasetID == cmp.Or(q.dataset, s.DatasetID) &&
			!slices.ContainsFunc(q.periods, lacks)
	})
	slices.SortStableFunc(sources, func(a, b Source) int { return b.Geography.CodeYear - a.Geography.CodeYear })
	return sources
}

// sources asks the catalogue for the sources that match.
func (c *Client) sources(ctx context.Context, q sourceQuery) ([]Source, error) {
	m, _, err := c.Measure(ctx, q.measure)
	return q.filter(m.Sources), err
}

// passedOver returns the matching sources that the server never reads unasked.
// Given no code year, it takes the newest of a geography.
func (q sourceQuery) passedOver(sources []Source) []Source {
	if q.codeYear != 0 {
		return nil
	}
	return keep(q.filter(sources), func(s Source) bool {
		rivals := keep(sources, func(other Source) bool { return other.Geography.Type == s.Geography.Type })
		hasNewerCodes := func(other Source) bool { return other.Geography.CodeYear > s.Geography.CodeYear }
		outlasts := func(other Source) bool {
			return other.lastPeriod() > s.lastPeriod() && !other.Coverage.isApartFrom(s.Coverage)
		}
		outdated := q.upToDate && slices.ContainsFunc(rivals, outlasts)
		return slices.ContainsFunc(rivals, hasNewerCodes) && !outdated
	})
}

func (s Source) lastPeriod() string {
	if len(s.Periods) == 0 {
		return ""
	}
	return s.Periods[len(s.Periods)-1]
}

// isApartFrom reports whether the two are known to have no country in common.
func (c Coverage) isApartFrom(other Coverage) bool {
	isShared := func(country string) bool { return slices.Contains(other.Countries, country) }
	return len(c.Countries) > 0 && len(other.Countries) > 0 && !slices.ContainsFunc(c.Countries, isShared)
}

// askEachSource puts a question to the source that the server picks and, if it
// is refused, to each that the server passed over. If none answers, the first
// refusal stands.
func askEachSource[T any](
	ctx context.Context, c *Client, q sourceQuery, ask func(SourceGeography) (T, error),
) (T, error) {
	first, refusal := ask(SourceGeography{Type: q.geography, CodeYear: q.codeYear})
	if !isRefusal(refusal) || q.codeYear != 0 {
		return first, refusal
	}
	m, _, err := c.Measure(ctx, q.measure)
	if err != nil && !isRefusal(err) {
		return first, err
	}
	asked := make(map[SourceGeography]bool) // each series of the measure lists its own
	for _, s := range q.passedOver(m.Sources) {
		if asked[s.Geography] {
			continue
		}
		asked[s.Geography] = true
		if answer, err := ask(s.Geography); !isRefusal(err) {
			return answer, err
		}
	}
	return first, refusal
}

// elsewhere returns the sources of the same geography that cover only other
// nations than one source does, and than each other.
func elsewhere(source Source, sources []Source) (others []Source) {
	covered := source.Coverage
	for _, s := range sources {
		if s.Geography.Type == source.Geography.Type && s.Coverage.isApartFrom(covered) {
			others = append(others, s)
			covered.Countries = slices.Concat(covered.Countries, s.Coverage.Countries)
		}
	}
	return others
}

// selectOne returns the one series of a measure that a query means, with all
// its sources.
func (m Measure) selectOne(geography, dataset string, dimensions map[string]string) (MeasureSeries, error) {
	m.Series = withSources(m.allSeries(), func(s Source) bool { return s.DatasetID == cmp.Or(dataset, s.DatasetID) })
	if len(m.Series) == 0 {
		datasets := ofSources([]MeasureSeries{{Sources: m.Sources}}, func(s Source) string { return s.DatasetID })
		return MeasureSeries{}, &ChoiceError{Subject: m.ID, Field: "dataset", Given: dataset, Choices: datasets}
	}
	members := asLists(dimensions)
	if err := m.checkMembers(members); err != nil {
		return MeasureSeries{}, err
	}
	published := withSources(m.Series,
		func(s Source) bool { return s.Geography.Type == cmp.Or(geography, s.Geography.Type) })
	if len(published) == 0 {
		geographies := ofSources(m.Series, func(s Source) string { return s.Geography.Type })
		return MeasureSeries{}, &ChoiceError{Subject: m.ID, Field: "geography", Given: geography, Choices: geographies}
	}
	matching := m.withDefaults(
		keep(published, func(s MeasureSeries) bool { return s.matches(members) && s.hasAll(members) }),
		members,
	)
	if len(matching) == 1 {
		return matching[0], nil
	}
	wrong := &ChoiceError{
		Subject: m.ID,
		Field:   "dimension",
		Given:   describeMembers(members),
		Choices: describeSeries(published),
	}
	if len(matching) > 1 {
		wrong.Ambiguous = true
		wrong.Choices = describeSeries(matching)
	}
	return MeasureSeries{}, wrong
}

// withPeriod sets the period, on a route that has no default for it.
func (r request) withPeriod(period string, q sourceQuery, dimensions map[string]string) request {
	if period != Latest {
		return r.with("period", period)
	}
	return r.withLookup(func(ctx context.Context, c *Client, r request) (request, error) {
		m, _, err := c.Measure(ctx, q.measure)
		if err != nil {
			return r, err
		}
		series, err := m.selectOne(q.geography, q.dataset, dimensions)
		series.Sources = q.filter(series.Sources)
		periods := series.Periods()
		if err != nil || len(periods) == 0 { // the server will say what it has
			return r.with("period", period), err
		}
		return r.with("period", periods[len(periods)-1]), nil
	})
}

// Select returns the series that have some members, with only their sources on
// a geography and, unless it is 0, a code year. The geography may be "" if
// there is only one. A dimension that is not named takes its total or the
// measure's default, and dimensions that are alternatives give the series of
// each. It returns at least one series, or a [*ChoiceError].
func (m Measure) Select(geography string, codeYear int, members map[string][]string) ([]MeasureSeries, error) {
	members = maps.Clone(members)
	maps.DeleteFunc(members, func(_ string, list []string) bool { return len(list) == 0 })
	if err := m.checkMembers(members); err != nil {
		return nil, err
	}
	all := m.allSeries()
	geography, err := choose(m.ID, "geography", geography,
		ofSources(all, func(s Source) string { return s.Geography.Type }))
	if err != nil {
		return nil, err
	}
	subject := m.ID + " by " + geography
	published := withSources(all, func(s Source) bool { return s.Geography.Type == geography })
	if codeYear != 0 {
		years := ofSources(published, func(s Source) string { return strconv.Itoa(s.Geography.CodeYear) })
		if _, err := choose(subject, "code year", strconv.Itoa(codeYear), years); err != nil {
			return nil, err
		}
		published = withSources(published, func(s Source) bool { return s.Geography.CodeYear == codeYear })
	}
	selected := m.withDefaults(keep(published, func(s MeasureSeries) bool { return s.matches(members) }), members)
	for _, dimension := range slices.Sorted(maps.Keys(members)) {
		for _, member := range members[dimension] {
			if !slices.ContainsFunc(selected, func(s MeasureSeries) bool {
				return isAmong(s.Dimensions[dimension], member)
			}) {
				return nil, &ChoiceError{
					Subject: subject,
					Field:   "dimension",
					Given:   dimension + "=" + member,
					Choices: describeSeries(published),
				}
			}
		}
	}
	if isAmbiguous(selected, members) {
		return nil, &ChoiceError{
			Subject: subject, Field: "dimension", Choices: describeSeries(selected), Ambiguous: true,
		}
	}
	return m.withoutTotals(selected, members), nil
}

// checkMembers finds any dimension or member that the measure does not have.
func (m Measure) checkMembers(members map[string][]string) error {
	var ids []string
	for _, d := range m.Dimensions {
		ids = append(ids, d.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		i := slices.Index(ids, id)
		if i < 0 {
			return &ChoiceError{Subject: m.ID, Field: "dimension", Given: id, Choices: ids}
		}
		var valid []string
		for _, member := range m.Dimensions[i].Members {
			valid = append(valid, id+"="+member.Code)
		}
		for _, member := range members[id] {
			if member != AllMembers && !slices.Contains(valid, id+"="+member) {
				return &ChoiceError{Subject: m.ID, Field: "dimension", Given: id + "=" + member, Choices: valid}
			}
		}
	}
	return nil
}

// withDefaults narrows series by the totals of the dimensions that are not
// named and then, if none is named, by the measure's defaults.
func (m Measure) withDefaults(series []MeasureSeries, members map[string][]string) []MeasureSeries {
	for _, d := range m.Dimensions {
		if members[d.ID] == nil && d.Total != "" {
			series = prefer(series,
				func(s MeasureSeries) bool { return s.Dimensions[d.ID] == d.Total || s.Dimensions[d.ID] == "" })
		}
	}
	for _, d := range m.Dimensions { // of defaults that conflict, the first dimension's wins
		if member := m.Defaults[d.ID]; member != "" && len(members) == 0 {
			series = prefer(series, func(s MeasureSeries) bool { return s.Dimensions[d.ID] == member })
		}
	}
	return series
}

// withoutTotals drops the members that only [AllMembers] selected, and that
// include others.
func (m Measure) withoutTotals(series []MeasureSeries, members map[string][]string) []MeasureSeries {
	for _, d := range m.Dimensions {
		totals := make(map[string]bool)
		for _, member := range d.Members {
			if member.Code != d.Total &&
				slices.ContainsFunc(series, func(s MeasureSeries) bool { return s.Dimensions[d.ID] == member.Code }) {
				totals[member.Parent] = true
				totals[d.Total] = true
			}
		}
		series = prefer(series, func(s MeasureSeries) bool {
			member := s.Dimensions[d.ID]
			return member == "" || !totals[member] || members[d.ID] == nil || slices.Contains(members[d.ID], member)
		})
	}
	return series
}

// isAmbiguous reports whether two series have the same members in the named
// dimensions, so that the query does not tell them apart.
func isAmbiguous(series []MeasureSeries, members map[string][]string) bool {
	seen := make(map[string]bool)
	for _, s := range series {
		named := maps.Clone(s.Dimensions)
		maps.DeleteFunc(named, func(dimension, _ string) bool { return members[dimension] == nil })
		seen[describeMembers(asLists(named))] = true
	}
	return len(seen) < len(series)
}

// allSeries allows for a server that lists none.
func (m Measure) allSeries() []MeasureSeries {
	if len(m.Series) == 0 {
		return []MeasureSeries{{Label: m.Label, Sources: m.Sources}}
	}
	return m.Series
}

// Periods lists the periods of all its sources, oldest first.
func (s MeasureSeries) Periods() (periods []string) {
	if len(s.Sources) == 1 {
		return slices.Clone(s.Sources[0].Periods)
	}
	for _, source := range s.Sources {
		periods = append(periods, source.Periods...)
	}
	slices.Sort(periods)
	return slices.Compact(periods)
}

// matches reports whether the series has a wanted member in each named
// dimension that it has, and has one at least.
func (s MeasureSeries) matches(members map[string][]string) bool {
	found := len(members) == 0
	for dimension, member := range s.Dimensions {
		if wanted := members[dimension]; wanted != nil {
			if !isAmong(member, wanted...) {
				return false
			}
			found = true
		}
	}
	return found
}

func (s MeasureSeries) hasAll(members map[string][]string) bool {
	for dimension := range members {
		if s.Dimensions[dimension] == "" {
			return false
		}
	}
	return true
}

func isAmong(member string, wanted ...string) bool {
	return member != "" && (slices.Contains(wanted, member) || slices.Contains(wanted, AllMembers))
}

// withSources returns the series that have such sources, with only those.
func withSources(series []MeasureSeries, wanted func(Source) bool) (kept []MeasureSeries) {
	for _, s := range series {
		s.Sources = keep(s.Sources, wanted)
		if len(s.Sources) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

// ofSources lists the distinct values of something about each source.
func ofSources(series []MeasureSeries, value func(Source) string) (values []string) {
	for _, s := range series {
		for _, source := range s.Sources {
			values = append(values, value(source))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func describeSeries(series []MeasureSeries) (names []string) {
	for _, s := range series {
		name := describeMembers(asLists(s.Dimensions))
		names = append(names, cmp.Or(name, s.DatasetID))
	}
	return names
}

func asLists(members map[string]string) map[string][]string {
	lists := make(map[string][]string)
	for dimension, member := range members {
		if member != "" {
			lists[dimension] = []string{member}
		}
	}
	return lists
}

// describeMembers gives text such as "age=0-to-4,5-to-9 sex=male".
func describeMembers(members map[string][]string) string {
	var pairs []string
	for _, dimension := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, dimension+"="+strings.Join(members[dimension], ","))
	}
	return strings.Join(pairs, " ")
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(value T) bool { return !wanted(value) })
}

// prefer is keep, unless that would leave nothing.
func prefer[T any](all []T, wanted func(T) bool) []T {
	if kept := keep(all, wanted); len(kept) > 0 {
		return kept
	}
	return all
}
