package api

import (
	"cmp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// refuseUnsupported answers for parameters that a data route knows only to refuse,
// and for those that ask for conversions, which the mock lacks.
func (c *Call) refuseUnsupported(refused ...string) error {
	for _, name := range append(refused, "conversion", "aggregate") {
		if c.query.Has(name) {
			return unsupported("This operation does not apply %s.", name)
		}
	}
	for _, name := range []string{"to", "on", "from", "crosswalk", "path"} {
		if c.query.Has(name) {
			return notMocked("the parameter " + name)
		}
	}
	return nil
}

type namedObservation struct {
	world.Observation
	Area *areaName `json:"area,omitempty"`
}

type geometryJoin struct {
	BoundaryRelease      string `json:"boundaryRelease"`
	Selection            string `json:"selection"`
	Compatibility        string `json:"compatibility"`
	AreaIdentityTemplate string `json:"areaIdentityTemplate"`
	Note                 string `json:"note"`
}

type observationPage struct {
	dataHead
	Conversion  *struct{}          `json:"conversion"`
	Aggregation *struct{}          `json:"aggregation"`
	Geometry    *geometryJoin      `json:"geometry,omitempty"`
	Records     []namedObservation `json:"records"`
}

func (c *Call) listObservations() (*Reply, error) {
	format, formatErr := c.choice("format", "json", "csv", "ndjson")
	units, unitsErr := c.choice("units", "source", "canonical")
	_, includeErr := c.choice("include", "area")
	s, seriesErr := c.oneSeries()
	if err := cmp.Or(seriesErr, formatErr, unitsErr, includeErr, c.refuseUnsupported()); err != nil {
		return nil, err
	}
	if units == "canonical" {
		return nil, notMocked("units=canonical")
	}
	if c.query.Has("include") && !c.query.Has("release") {
		return nil, invalidQuery("include=area needs release.")
	}
	place, err := c.resolvePlace(s, c.query.Get("place"))
	if err != nil {
		return nil, err
	}
	sel, err := c.selectPartition(s, place.geography)
	if err != nil {
		return nil, err
	}
	period, records, err := sel.period(c)
	if err != nil {
		return nil, err
	}
	if sel.Categorical && format != "json" {
		return nil, unsupported("A categorical measure is served only as JSON.")
	}
	if place.code != "" {
		records = recordsOf(records, place.code)
	}
	records, next, err := paginate(c, records, usualPage)
	if err != nil {
		return nil, err
	}

	page := observationPage{dataHead: sel.head(c, period), Records: make([]namedObservation, len(records))}
	for i := range records {
		page.Records[i].Observation = records[i].Observation()
	}
	if c.query.Has("release") {
		if err := c.joinPage(&page, c.query.Get("release"), c.query.Has("include")); err != nil {
			return nil, err
		}
	}
	switch format {
	case "csv":
		body := world.CSVTable(observationColumns, page.rows(sel), func(string) bool { return true })
		return &Reply{Body: content.New(content.CSV, body), Header: c.nextLink(next)}, nil
	case "ndjson":
		return &Reply{Body: content.New(content.NDJSON, world.NDJSONTable(observationColumns, page.rows(sel))), Header: c.nextLink(next)}, nil
	}
	return c.okPage(page, next)
}

func recordsOf(records []world.Record, code string) []world.Record {
	if i := slices.IndexFunc(records, func(r world.Record) bool { return r.AreaCode == code }); i >= 0 {
		return records[i : i+1]
	}
	return nil
}

// joinPage ties the page to a boundary release, and names its areas if asked.
func (c *Call) joinPage(p *observationPage, id string, withNames bool) error {
	r, err := c.findRelease(p.SourceGeography.Type, strings.TrimPrefix(id, p.SourceGeography.Type+"/"))
	if err != nil {
		return err
	}
	p.Geometry = &geometryJoin{r.ID, "caller-specified", "exact-code-set", r.Ref() + "/{areaCode}", world.Note}
	for i, record := range p.Records {
		a := r.Find(record.AreaCode)
		if a == nil {
			return incompatible(r, record.AreaCode)
		}
		if withNames {
			p.Records[i].Area = new(areaNameOf(r, a))
		}
	}
	return nil
}

func incompatible(r *world.Release, code string) *Problem {
	return unsupported("%s has no area %q.", r.Ref(), code).WithCode("incompatible_geometry")
}

var observationColumns = strings.Split("atlasRelease,measureId,unit,datasetId,period,geography,boundaryYear,boundaryRelease,"+
	"geometryCompatibility,transformationStatus,areaCode,areaId,areaName,areaAliases,value,status,lowerBound,upperBound,"+
	"sourceAreaCode,dimensions", ",")

// rows flattens the page for CSV and NDJSON, where anything absent is an empty string.
func (p *observationPage) rows(sel *selection) [][]any {
	geometry, dimensions := cmp.Or(p.Geometry, &geometryJoin{}), string(content.CompactJSON(sel.Members))
	rows := make([][]any, len(p.Records))
	for i, r := range p.Records {
		area := cmp.Or(r.Area, &areaName{})
		var lower, upper any = "", ""
		if r.Interval != nil {
			lower, upper = r.Interval.Lower, r.Interval.Upper
		}
		rows[i] = []any{
			p.Provenance.AtlasRelease.ID, sel.Measure.ID, sel.Measure.Unit, sel.Dataset, p.Period, sel.Geography.Type,
			float64(sel.Geography.CodeYear), geometry.BoundaryRelease, geometry.Compatibility, "not-applied", r.AreaCode,
			area.ID, area.Name, world.CellText(area.Aliases), *cmp.Or(r.Value, new(0.0)), r.Status, lower, upper, r.SourceAreaCode, dimensions,
		}
	}
	return rows
}

func (c *Call) rankings() (*Reply, error) {
	order, orderErr := c.choice("order", "desc", "asc")
	s, seriesErr := c.oneSeries()
	if err := cmp.Or(seriesErr, orderErr, c.refuseUnsupported("release")); err != nil {
		return nil, err
	}
	sel, err := c.selectPartition(s, "")
	if err != nil {
		return nil, err
	}
	period, records, err := sel.period(c)
	if err != nil {
		return nil, err
	}
	if sel.Categorical {
		return nil, unsupported("A categorical measure cannot be ranked.")
	}
	page, next, err := paginate(c, rank(records, order == "desc"), usualPage)
	if err != nil {
		return nil, err
	}
	return c.okPage(struct {
		dataHead
		Ranking map[string]string   `json:"ranking"`
		Records []rankedObservation `json:"records"`
	}{sel.head(c, period), map[string]string{"order": order, "method": "competition", "note": world.Note}, page}, next)
}

type rankedObservation struct {
	world.Observation
	Rank     int `json:"rank"`
	TieCount int `json:"tieCount"`
}

// rank orders records by value, then code. Equal values share a rank and leave a gap: 1, 1, 3.
func rank(records []world.Record, descending bool) []rankedObservation {
	sign := 1
	if descending {
		sign = -1
	}
	order := make([]*world.Record, len(records))
	for i := range records {
		order[i] = &records[i]
	}
	slices.SortFunc(order, func(a, b *world.Record) int {
		return cmp.Or(sign*cmp.Compare(a.Value, b.Value), cmp.Compare(a.AreaCode, b.AreaCode))
	})
	ranked := make([]rankedObservation, len(order))
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && order[end].Value == order[start].Value {
			end++
		}
		for i := start; i < end; i++ {
			ranked[i] = rankedObservation{order[i].Observation(), start + 1, end - start}
		}
	}
	return ranked
}
