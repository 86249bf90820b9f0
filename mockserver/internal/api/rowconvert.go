package api

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strconv"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

func notConvertible(title, absence, format string, args ...any) *Problem {
	p := NewProblem(http.StatusUnprocessableEntity, title, format, args...).WithCode("conversion_not_available")
	p.Absence = absence
	return p
}

// conversionProblem gives a [*world.ConversionError] a status, and returns any other error as it is.
func conversionProblem(err error) error {
	const sampleSize = 10
	refusal, ok := errors.AsType[*world.ConversionError](err)
	if !ok {
		return err
	}
	p := notConvertible("Operation Not Supported", refusal.Absence,
		"The values of %d areas cannot be carried, so none were.", len(refusal.Codes))
	p.AreaCount = len(refusal.Codes)
	p.AreaSample = refusal.Codes[:min(sampleSize, len(refusal.Codes))]
	return p
}

// countsToConvert checks the query of a conversion, and returns its crosswalk and rows.
func (c *Call) countsToConvert() (*world.Crosswalk, []row, error) {
	_, missing := c.required("semantics")
	_, semanticsErr := c.choice("semantics", "count")
	basis, basisErr := c.choice("weighting", "area", "population")
	x, crosswalkErr := c.findCrosswalk(c.vars["id"])
	switch err := cmp.Or(missing, semanticsErr, basisErr, crosswalkErr); {
	case err != nil:
		return nil, nil, err
	case x.Method == world.BestFit:
		return nil, nil, notConvertible("Operation Not Supported", "crosswalk-not-for-conversion",
			"A best fit does not hold the whole of each area.")
	case c.query.Has("weighting") && basis != x.Summary().Weighting.Basis:
		return nil, nil, invalidQuery("The crosswalk has no weights by %s.", basis)
	}
	rows, err := c.postedRows(true)
	return x, rows, err
}

// countsOf returns the rows as records and their total. One bad row spoils them all.
func countsOf(rows []row, values []validated) (records []world.Record, total float64, err error) {
	const mostListed = 1000
	var rejected []unusedRow
	positions := rowsByArea(values)
	for i, v := range values {
		reason := v.Status
		switch count, err := strconv.ParseFloat(string(rows[i].value), 64); {
		case v.area == nil:
		case len(positions[v.area]) > 1:
			reason = "duplicate-area"
		case err != nil || count < 0:
			reason = "not-a-count"
		default:
			records, total = append(records, world.Record{AreaCode: v.area.Code, Value: count}), total+count
			continue
		}
		rejected = append(rejected, unusedRow{Index: i, Area: v.Value, Reason: reason, Validation: &values[i].finding})
	}
	if rejected != nil {
		p := notConvertible("Rows Rejected", "invalid-rows",
			"Each row must name a different source area and have a count of at least 0.")
		p.RejectedCount = len(rejected)
		p.Rejected = rejected[:min(mostListed, len(rejected))]
		return nil, 0, p
	}
	if total > math.MaxFloat64/2 { // so that no order of adding them overflows
		return nil, 0, notConvertible("Rows Rejected", "non-finite-total",
			"The counts add up to more than a number can hold.")
	}
	return records, total, nil
}

type convertedCount struct {
	world.Converted
	Coverage struct {
		Status              string `json:"status"`
		SourceCount         int    `json:"sourceCount"`
		SuppliedSourceCount int    `json:"suppliedSourceCount"`
	} `json:"coverage"`
}

type countConversion struct {
	From      side   `json:"from"`
	To        side   `json:"to"`
	Semantics string `json:"semantics"`
	Input     struct {
		ContentHash     string `json:"contentHash"`
		RowCount        int    `json:"rowCount"`
		NormalisedCount int    `json:"normalisedCount"`
	} `json:"input"`
	Crosswalk crosswalkRef `json:"crosswalk"`
	Method    string       `json:"method"`
	Coverage  struct {
		Scope                string `json:"scope"`
		CrosswalkSourceAreas int    `json:"crosswalkSourceAreas"`
		SourceAreasSupplied  int    `json:"sourceAreasSupplied"`
		SourceAreas          int    `json:"sourceAreas"`
		TargetsComplete      int    `json:"targetsComplete"`
		TargetsPartial       int    `json:"targetsPartial"`
		TargetsNotReached    int    `json:"targetsNotReached"`
	} `json:"coverage"`
	InputTotal  float64          `json:"inputTotal"`
	OutputTotal float64          `json:"outputTotal"`
	Records     []convertedCount `json:"records"`
	Note        string           `json:"note"`
}

func (c *Call) convertRows() (*Reply, error) {
	x, rows, err := c.countsToConvert()
	if err != nil {
		return nil, err
	}
	values := c.newValidator(rows).against(x.From)
	counts, total, err := countsOf(rows, values)
	if err != nil {
		return nil, err
	}
	converted, err := x.Path().Convert(counts)
	if err != nil {
		return nil, err
	}
	if converted.Method != "exact" && !c.query.Has("weighting") {
		return nil, notConvertible("Weighting Required", "weighting-not-requested",
			"Counts would be split. Allow that with weighting=%s.", x.Summary().Weighting.Basis)
	}

	data := countConversion{
		From: sideOf(x.From), To: sideOf(x.To), Semantics: "count", Crosswalk: crosswalkRefOf(x),
		Method: converted.Method, InputTotal: total, Note: world.Note,
	}
	in, coverage := &data.Input, &data.Coverage
	in.ContentHash = content.HashOf(c.body).String()
	in.RowCount = len(rows)
	in.NormalisedCount = summarise(values).NormalisedCount
	for _, record := range converted.Records {
		count, sources := convertedCount{Converted: record}, len(x.Into(x.To.Find(record.AreaCode)))
		count.Coverage.Status = completeness(record.InputAreaCount == sources)
		count.Coverage.SourceCount = sources
		count.Coverage.SuppliedSourceCount = record.InputAreaCount
		if record.InputAreaCount == sources {
			coverage.TargetsComplete++
		}
		data.Records = append(data.Records, count)
		data.OutputTotal += record.Value
	}
	coverage.Scope = "published-crosswalk"
	coverage.SourceAreas = len(x.From.Areas())
	coverage.CrosswalkSourceAreas = len(x.Sources())
	coverage.SourceAreasSupplied = len(counts)
	coverage.TargetsPartial = len(data.Records) - coverage.TargetsComplete
	coverage.TargetsNotReached = x.TargetCount() - len(data.Records)
	return c.ok(data)
}

func completeness(isComplete bool) string {
	if isComplete {
		return "complete"
	}
	return "partial"
}
