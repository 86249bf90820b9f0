package mockserver

import (
	"cmp"
	"slices"
	"strings"
)

// refuseUnsupported answers for parameters that a data route knows only to refuse,
// and for those that ask for conversions, which the mock lacks.
func (c *call) refuseUnsupported(refused ...string) error {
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

type areaName struct {
	ID      string   `json:"id"`
	Code    string   `json:"code"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
}

func (r release) name(a *area) areaName {
	return areaName{r.ref() + "/" + a.code, a.code, a.name, a.aliases}
}

type namedObservation struct {
	observation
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

func (c *call) listObservations() (*reply, error) {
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
	if sel.categorical && format != "json" {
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
		page.Records[i].observation = records[i].observation()
	}
	if c.query.Has("release") {
		if err := page.join(c.query.Get("release"), c.query.Has("include")); err != nil {
			return nil, err
		}
	}
	switch format {
	case "csv":
		body := csvTable(observationColumns, page.rows(sel), func(string) bool { return true })
		return &reply{content: newContent(csvType, body), header: c.nextLink(next)}, nil
	case "ndjson":
		return &reply{content: newContent(ndjsonType, ndjson(observationColumns, page.rows(sel))), header: c.nextLink(next)}, nil
	}
	return c.okPage(page, next)
}

func recordsOf(records []Record, code string) []Record {
	if i := slices.IndexFunc(records, func(r Record) bool { return r.AreaCode == code }); i >= 0 {
		return records[i : i+1]
	}
	return nil
}

// join ties the page to a boundary release, and names its areas if asked.
func (p *observationPage) join(id string, withNames bool) error {
	r, err := findRelease(p.SourceGeography.Type, strings.TrimPrefix(id, p.SourceGeography.Type+"/"))
	if err != nil {
		return err
	}
	p.Geometry = &geometryJoin{r.id, "caller-specified", "exact-code-set", r.ref() + "/{areaCode}", mockNote}
	for i, record := range p.Records {
		a := r.find(record.AreaCode)
		if a == nil {
			return incompatible(r, record.AreaCode)
		}
		if withNames {
			p.Records[i].Area = new(r.name(a))
		}
	}
	return nil
}

func incompatible(r release, code string) *problem {
	return unsupported("%s has no area %q.", r.ref(), code).withCode("incompatible_geometry")
}

var observationColumns = strings.Split("atlasRelease,measureId,unit,datasetId,period,geography,boundaryYear,boundaryRelease,"+
	"geometryCompatibility,transformationStatus,areaCode,areaId,areaName,areaAliases,value,status,lowerBound,upperBound,"+
	"sourceAreaCode,dimensions", ",")

// rows flattens the page for CSV and NDJSON, where anything absent is an empty string.
func (p *observationPage) rows(sel *selection) [][]any {
	geometry, dimensions := cmp.Or(p.Geometry, &geometryJoin{}), string(compactJSON(sel.members))
	rows := make([][]any, len(p.Records))
	for i, r := range p.Records {
		area := cmp.Or(r.Area, &areaName{})
		var lower, upper any = "", ""
		if r.Interval != nil {
			lower, upper = r.Interval.Lower, r.Interval.Upper
		}
		rows[i] = []any{
			p.Provenance.AtlasRelease.ID, sel.measure.id, sel.measure.unit, sel.dataset, p.Period, sel.geography.Type,
			float64(sel.geography.CodeYear), geometry.BoundaryRelease, geometry.Compatibility, "not-applied", r.AreaCode,
			area.ID, area.Name, cellText(area.Aliases), *cmp.Or(r.Value, new(0.0)), r.Status, lower, upper, r.SourceAreaCode, dimensions,
		}
	}
	return rows
}

func (c *call) rankings() (*reply, error) {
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
	if sel.categorical {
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
	}{sel.head(c, period), map[string]string{"order": order, "method": "competition", "note": mockNote}, page}, next)
}

type rankedObservation struct {
	observation
	Rank     int `json:"rank"`
	TieCount int `json:"tieCount"`
}

// rank orders records by value, then code. Equal values share a rank and leave a gap: 1, 1, 3.
func rank(records []Record, descending bool) []rankedObservation {
	sign := 1
	if descending {
		sign = -1
	}
	order := make([]*Record, len(records))
	for i := range records {
		order[i] = &records[i]
	}
	slices.SortFunc(order, func(a, b *Record) int {
		return cmp.Or(sign*cmp.Compare(a.Value, b.Value), cmp.Compare(a.AreaCode, b.AreaCode))
	})
	ranked := make([]rankedObservation, len(order))
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && order[end].Value == order[start].Value {
			end++
		}
		for i := start; i < end; i++ {
			ranked[i] = rankedObservation{order[i].observation(), start + 1, end - start}
		}
	}
	return ranked
}
