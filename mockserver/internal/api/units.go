package api

import (
	"cmp"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A unitDefinition relates a unit to its canonical form.
type unitDefinition struct {
	Code             string  `json:"code"`
	ScaleToCanonical float64 `json:"scaleToCanonical"`
	Per              string  `json:"per,omitempty"`
}

var unitDefinitions = map[string]unitDefinition{
	"percent":                     {"proportion", 0.01, ""},
	"GBP":                         {"GBP", 1, ""},
	"£":                           {"GBP", 1, ""},
	"£ thousand":                  {"GBP", 1e3, ""},
	"£ million":                   {"GBP", 1e6, ""},
	"£ per hour":                  {"GBP", 1, "hour"},
	"£ per year":                  {"GBP", 1, "year"},
	"GWh":                         {"GWh", 1, ""},
	"kt CO2e":                     {"t[CO2e]", 1e3, ""},
	"kt CO₂e":                     {"t[CO2e]", 1e3, ""},
	"tonnes":                      {"t", 1, ""},
	"µg/m³":                       {"ug/m3", 1, ""},
	"years":                       {"year", 1, ""},
	"people per square kilometre": {"person", 1, "km2"},
	"people per km²":              {"person", 1, "km2"},
	"score out of 24":             {"score", 1, ""},
	"party":                       {"category", 1, ""},
	"category":                    {"category", 1, ""},
}

// defineUnit takes any unit that it does not know for a count.
func defineUnit(unit string) unitDefinition {
	if per, ok := strings.CutPrefix(unit, "% of "); ok {
		return unitDefinition{Code: "proportion", ScaleToCanonical: 0.01, Per: per}
	}
	for _, code := range []string{"rank", "decile"} {
		if strings.HasPrefix(unit, code) {
			return unitDefinition{Code: code, ScaleToCanonical: 1}
		}
	}
	return cmp.Or(unitDefinitions[unit], unitDefinition{Code: "1", ScaleToCanonical: 1})
}

// A valueRepresentation says how a page's figures were put in canonical units.
type valueRepresentation struct {
	Mode        string         `json:"mode"`
	SourceUnit  string         `json:"sourceUnit"`
	Unit        unitDefinition `json:"unit"`
	Calculation unitScaling    `json:"calculation"`
}

type unitScaling struct {
	Method           string  `json:"method"`
	ScaleToCanonical float64 `json:"scaleToCanonical"`
	Note             string  `json:"note"`
}

// canonicalise scales the page's figures to their canonical unit.
func (p *observationPage) canonicalise() {
	unit := p.Measure.UnitDefinition
	scale := unit.ScaleToCanonical
	p.ValueRepresentation = &valueRepresentation{
		Mode: "canonical", SourceUnit: p.Measure.Unit, Unit: unit,
		Calculation: unitScaling{Method: "unit-normalisation", ScaleToCanonical: scale, Note: world.Note},
	}
	for i := range p.Records {
		r := &p.Records[i]
		r.Value = new(*r.Value * scale)
		if r.Interval != nil {
			r.Interval = &world.Interval{Lower: r.Interval.Lower * scale, Upper: r.Interval.Upper * scale}
		}
	}
}
