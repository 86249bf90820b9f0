package api

import (
	"cmp"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// refuse answers for the parameters that a data route knows only to refuse.
func (c *Call) refuse(more ...string) error {
	for _, name := range append(more, "conversion", "aggregate") {
		if c.query.Has(name) {
			return unsupported("This operation does not apply %s.", name)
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
	Conversion          *struct{}            `json:"conversion"`
	Aggregation         *struct{}            `json:"aggregation"`
	Geometry            *geometryJoin        `json:"geometry,omitempty"`
	ValueRepresentation *valueRepresentation `json:"valueRepresentation,omitempty"`
	Records             []namedObservation   `json:"records"`
}

func (c *Call) listObservations() (*Reply, error) {
	format, formatErr := c.choice("format", "json", "csv", "ndjson")
	units, unitsErr := c.choice("units", "source", "canonical")
	_, includeErr := c.choice("include", "area")
	s, seriesErr := c.oneSeries(c.vars["measure"])
	if err := cmp.Or(seriesErr, formatErr, unitsErr, includeErr, c.refuse()); err != nil {
		return nil, err
	}
	if units == "canonical" && format != "json" {
		return nil, unsupported("Canonical units are offered only as JSON.")
	}
	if c.query.Has("include") && !c.query.Has("release") {
		return nil, invalidQuery("include=area needs release.")
	}
	place, err := c.resolvePlace(s, "place")
	if err != nil {
		return nil, err
	}
	sel, err := c.selectTable(s, place.geography)
	if err != nil {
		return nil, err
	}
	period, records := sel.period, sel.records
	if sel.Categorical && (format != "json" || units == "canonical") {
		return nil, unsupported("A categorical measure is served only as JSON, and has no canonical units.")
	}
	if place.code != "" {
		records = narrow(records, func(r world.Record) bool { return r.AreaCode == place.code })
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
		if err := c.joinPage(&page, sel.selection); err != nil {
			return nil, err
		}
	}
	if units == "canonical" {
		page.canonicalise()
	}
	switch format {
	case "csv":
		body := world.CSVTable(observationColumns, page.rows(sel.Partition), func(string) bool { return true })
		return &Reply{Body: content.New(content.CSV, body), Header: c.nextLink(next)}, nil
	case "ndjson":
		return &Reply{
			Body:   content.New(content.NDJSON, world.NDJSONTable(observationColumns, page.rows(sel.Partition))),
			Header: c.nextLink(next),
		}, nil
	}
	return c.okPage(page, next)
}

// joinPage ties the page to the query's boundary release, and names its areas if asked.
func (c *Call) joinPage(p *observationPage, sel *selection) error {
	r, err := c.findRelease(sel.Geography.Type, strings.TrimPrefix(c.query.Get("release"), sel.Geography.Type+"/"))
	if err != nil {
		return err
	}
	compatibility, err := c.compatibility(sel, r)
	if err != nil {
		return err
	}
	p.Geometry = &geometryJoin{
		BoundaryRelease: r.ID, Selection: "caller-specified", Compatibility: compatibility,
		AreaIdentityTemplate: r.Ref() + "/{areaCode}", Note: world.Note,
	}
	if c.query.Has("include") {
		for i, record := range p.Records {
			a := r.Find(record.AreaCode)
			p.Records[i].Area = new(areaNameOf(r, a))
			c.useArea(a)
		}
	}
	return nil
}

var observationColumns = strings.Split("atlasRelease,measureId,unit,datasetId,period,geography,boundaryYear,"+
	"boundaryRelease,geometryCompatibility,transformationStatus,areaCode,areaId,areaName,areaAliases,"+
	"value,status,lowerBound,upperBound,"+
	"sourceAreaCode,dimensions", ",")

// rows flattens the page for CSV and NDJSON, where anything absent is an empty string.
func (p *observationPage) rows(sel *world.Partition) [][]any {
	geometry, dimensions := cmp.Or(p.Geometry, &geometryJoin{}), string(content.CompactJSON(sel.Members))
	rows := make([][]any, len(p.Records))
	for i, r := range p.Records {
		area := cmp.Or(r.Area, &areaName{})
		var lower, upper any = "", ""
		if r.Interval != nil {
			lower, upper = r.Interval.Lower, r.Interval.Upper
		}
		rows[i] = []any{
			p.Provenance.AtlasRelease.ID, sel.Measure.ID, sel.Unit, sel.Dataset, p.Period, sel.Geography.Type,
			float64(sel.Geography.CodeYear), geometry.BoundaryRelease, geometry.Compatibility, "not-applied",
			r.AreaCode,
			area.ID, area.Name, world.CellText(area.Aliases), *cmp.Or(r.Value, new(0.0)), r.Status, lower, upper,
			r.SourceAreaCode, dimensions,
		}
	}
	return rows
}
