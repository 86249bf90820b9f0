package api

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// isGroup reports whether a place is made of local authorities, and has no figure of its own.
func isGroup(where candidate) bool { return where.isLocation() || where.Geography == "country" }

// asksForAggregate reports whether /value answers with a record of how a total was made.
// As on the service, naming a geography is enough if the place might be in another.
func (c *Call) asksForAggregate(candidates []candidate) bool {
	elsewhere := func(found candidate) bool { return found.Geography != c.query.Get("geography") }
	return slices.ContainsFunc([]string{"crosswalk", "path", "from"}, c.query.Has) ||
		(slices.ContainsFunc([]string{"codeYear", "datasetId"}, c.query.Has) &&
			slices.ContainsFunc(candidates, isGroup)) ||
		(c.query.Has("geography") && slices.ContainsFunc(candidates, elsewhere))
}

type aggregate struct {
	dataHead
	Location    *locationEntry `json:"location,omitempty"`
	Target      *areaEntry     `json:"target,omitempty"`
	Area        *areaName      `json:"area,omitempty"`
	Aggregation struct {
		Operation        string                  `json:"operation"`
		Membership       string                  `json:"membership"`
		InputRecordCount int                     `json:"inputRecordCount"`
		Crosswalk        *world.CrosswalkSummary `json:"crosswalk,omitempty"`
		Path             *pathEntry              `json:"path,omitempty"`
		Weight           *weightUsed             `json:"weight,omitempty"`
		Coverage         statusNote              `json:"coverage"`
		Note             string                  `json:"note"`
	} `json:"aggregation"`
	Record struct {
		Value  float64 `json:"value"`
		Status string  `json:"status"`
	} `json:"record"`

	source *selection
	codes  []string // of the figures that were combined
}

type weightUsed struct {
	Description string  `json:"description"`
	Total       float64 `json:"total"`
}

// aggregateValue totals a location, a country, or an area that a crosswalk leads to.
// Its refusals come in the service's order.
func (c *Call) aggregateValue(s world.Series, text string, candidates []candidate) (*aggregate, error) {
	if m := s[0].Measure; !m.Aggregation.Available {
		return nil, cannotCombine(m)
	}
	groups := narrow(candidates, func(found candidate) bool {
		isName := text != found.Place && text != found.Code
		return isGroup(found) && found.isExact() && (!isName || slices.ContainsFunc(s, onAuthorities))
	})
	converts := c.query.Has("crosswalk") || c.query.Has("path")
	switch {
	case len(groups) == 1 && (!converts || groups[0].isLocation()):
		t, err := c.selectTable(s, world.LocalAuthority)
		if err != nil {
			return nil, err
		}
		return c.groupTotal(t, groups[0])
	case strings.HasPrefix(text, "location/"):
		return nil, notFound("There is no named location %q.", text)
	case !converts || !c.query.Has("from"):
		return nil, invalidQuery("%s is not one location or country, so it is summed through a crosswalk: "+
			"give from, and crosswalk or path.", text)
	}
	return c.totalThroughPath(s, text)
}

func onAuthorities(p *world.Partition) bool { return p.Geography.Type == world.LocalAuthority }

// membershipClaims says, by method, why a crosswalk's sources are the parts of its targets.
var membershipClaims = map[string]string{
	world.AreaOverlap:    "verified-full-area-overlap",
	world.Containment:    "verified-clean-containment",
	world.OfficialLookup: "published-membership-lookup",
}

// membershipClaim says why figures may be added up along a path, or is "" if they may not.
// A lookup of successors does not promise the same ground, so it is no part of a total.
func membershipClaim(path *world.Path, composed bool) (claim string) {
	for _, step := range path.Steps {
		x := step.Crosswalk
		claim = membershipClaims[x.Method]
		keepsGround := composed && x.Method == world.ExtentContinuity
		if step.Reverse || (!keepsGround && (claim == "" || x.Purpose() == world.Identity)) {
			return ""
		}
	}
	if composed {
		return "composed-membership-path"
	}
	return claim
}

func noTotal(format string, args ...any) *Problem {
	return unsupported(format, args...).WithCode("conversion_not_available")
}

// totalThroughPath totals the areas that the query's crosswalk or path puts wholly within a target.
func (c *Call) totalThroughPath(s world.Series, text string) (*aggregate, error) {
	path, err := c.conversionPath()
	if err != nil {
		return nil, err
	}
	t, err := c.selectTable(s, path.From().Geography.ID)
	if err := cmp.Or(err, checkSource(path, t)); err != nil {
		return nil, err
	}
	claim := membershipClaim(path, c.query.Has("path"))
	target := path.To().Find(strings.TrimPrefix(text, path.To().Geography.ID+"/"))
	switch {
	case c.query.Get("from") != path.From().Ref():
		return nil, noTotal("from must be %s, where the crosswalk starts.", path.From().Ref())
	case claim == "":
		return nil, noTotal("%s does not list the parts of its areas. Use /convert.", path.ID)
	case target == nil:
		return nil, notFound("%s has no area %q.", path.To().Ref(), text)
	}

	var members []*world.Area
	for _, a := range path.From().Areas() {
		edges := path.Targets(a)
		if !slices.ContainsFunc(edges, func(e world.Edge) bool { return e.To == target }) {
			continue
		}
		if len(edges) > 1 {
			return nil, noTotal("%s lies only partly in %s. Use /convert to share it out.", a.Code, target.Code)
		}
		members = append(members, a)
	}
	total, err := c.combine(t, members, claim)
	if err != nil {
		return nil, err
	}
	total.Target = new(areaEntryOf(path.To(), target))
	if c.query.Has("path") {
		total.Aggregation.Path = new(pathEntryOf(path))
	} else {
		total.Aggregation.Crosswalk = new(path.Steps[0].Crosswalk.Summary())
	}
	return total, nil
}

func cannotCombine(m *world.Measure) *Problem {
	return unsupported("The figures of %s cannot be combined in that way.", m.ID).WithCode("aggregation_not_supported")
}

// groupTotal totals a country, or a named location, which must have a figure for every member.
func (c *Call) groupTotal(t periodTable, where candidate) (*aggregate, error) {
	r := c.world.Home(t.Partition)
	if c.query.Has("from") {
		r = c.world.ReleaseByRef(c.query.Get("from"))
	}
	if r == nil || r.Geography.ID != t.Geography.Type {
		return nil, invalidQuery("from must be a release of %s, as {geography}/{release}.", t.Geography.Type)
	}

	if where.Geography == "country" {
		members := narrow(r.Areas(), func(a *world.Area) bool { return a.Country.GSS == where.Code })
		total, err := c.combine(t, members, "gss-country-code")
		if err == nil {
			total.Area = &areaName{ID: where.Place, Code: where.Code, Name: where.Name}
		}
		return total, err
	}
	if t.Geography.Type != world.LocalAuthority {
		return nil, noTotal("%s is made of local authorities, not of %s.", where.Name, r.Geography.Title())
	}
	location := c.world.Location(where.Code)
	members := location.In(r)
	total, err := c.combine(t, members, "direct-code-match")
	if err != nil {
		return nil, err
	}
	if missing := len(members) - total.Aggregation.InputRecordCount; missing > 0 {
		return nil, unsupported("%d of the members of %s have no figure.", missing, where.Name).
			WithCode("partial_coverage")
	}
	total.Location = new(locationEntryOf(location, ""))
	return total, nil
}

// combine adds up the figures of some areas, or takes their weighted mean.
func (c *Call) combine(t periodTable, members []*world.Area, membership string) (*aggregate, error) {
	weights, err := c.weightsOf(t)
	if err != nil {
		return nil, err
	}
	c.useMap()
	total, figures := &aggregate{dataHead: t.head(c, t.period), source: t.selection}, byAreaCode(t.records)
	how, sum, weighed := &total.Aggregation, 0.0, 0.0
	for _, a := range members {
		r, weight := figures[a.Code], cmp.Or(weights[a.Code], &world.Record{Value: 1})
		if r != nil && (weights == nil || weights[a.Code] != nil) {
			how.InputRecordCount++
			total.codes = append(total.codes, a.Code)
			sum, weighed = sum+float64(r.Value*weight.Value), weighed+weight.Value
		}
	}
	if weighed == 0 {
		return nil, unsupported("No part of the place has a figure.").WithCode("partial_coverage")
	}
	how.Operation = t.Measure.Aggregation.Operation
	how.Membership = membership
	how.Note = world.Note
	how.Coverage = statusNote{Status: "complete", Note: world.Note}
	if how.InputRecordCount < len(members) {
		how.Coverage.Status = "partial"
	}
	if weights != nil {
		sum /= weighed
		how.Weight = &weightUsed{Description: t.Measure.Aggregation.Weight.Description, Total: weighed}
	}
	total.Record.Value = sum
	total.Record.Status = world.Derived
	return total, nil
}

// weightsOf returns the figures that weight a mean of a table, or nil if it is summed.
func (c *Call) weightsOf(t periodTable) (map[string]*world.Record, error) {
	weight := t.Measure.Aggregation.Weight
	if weight == nil {
		return nil, nil
	}
	for _, p := range cmp.Or(c.world.Measures[weight.MeasureID], &world.Measure{}).Partitions {
		if i := slices.Index(p.Periods, t.period); i >= 0 && p.Geography == t.Geography {
			rows, err := p.Rows()
			if err != nil {
				return nil, err
			}
			return byAreaCode(rows[i]), nil
		}
	}
	return nil, cannotCombine(t.Measure)
}

// tryGroup is [Call.tryArea] for a location or a country.
func (c *Call) tryGroup(s world.Series, where candidate) (attempt, error) {
	total, err := c.newestTotal(s, where)
	if p, ok := errors.AsType[*Problem](err); ok {
		return attempt{candidate: where, Reason: p.Detail}, nil
	}
	if err != nil {
		return attempt{}, err
	}
	p, period := total.source.Partition, total.Period
	return attempt{
		candidate: where, Served: true, Method: "aggregate", source: total.source,
		ground: groundOf(p, period, total.codes...),
		Answer: &answer{
			Period: period, PeriodDefaulted: c.query.Get("period") == "", Status: world.Derived,
			Value: &total.Record.Value,
		},
		Via: dataLink(p, "/value", url.Values{"place": {where.Place}, "period": {period}}),
	}, nil
}

// newestTotal totals a group from the newest codes of local authorities. As on
// the service, older codes are not tried for a period that those lack.
func (c *Call) newestTotal(s world.Series, where candidate) (*aggregate, error) {
	sources := narrow(c.sourcesOf(s, ""), onAuthorities)
	if m := s[0].Measure; sources == nil || !m.Aggregation.Available {
		return nil, cannotCombine(m)
	}
	sel, err := c.selectionOf(s, slices.MaxFunc(sources, byCodeYear))
	if err != nil {
		return nil, err
	}
	t, err := sel.table(c.query.Get("period"))
	if err != nil {
		return nil, err
	}
	return c.groupTotal(t, where)
}
