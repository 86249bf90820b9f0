package world

import (
	"cmp"
	"fmt"
)

// A Conversion is a set of counts moved onto other areas.
type Conversion struct {
	Method  string      // "exact" if nothing was split, or else "area-weighted" or "population-weighted"
	Records []Converted // in code order
}

// Converted is the count that an area received.
type Converted struct {
	AreaCode       string  `json:"areaCode"`
	Value          float64 `json:"value"`
	Status         string  `json:"status"`
	InputAreaCount int     `json:"inputAreaCount"`
}

// A ConversionError says that a path cannot carry the values of some areas.
type ConversionError struct {
	Absence string // "source-areas-not-mapped" or "unweighted-split"
	Codes   []string
}

func (e *ConversionError) Error() string {
	return fmt.Sprintf("%s for %d areas, such as %s", e.Absence, len(e.Codes), e.Codes[0])
}

// Convert moves counts from the areas of p.From() to those of p.To(), and keeps
// their total. If any would be lost it returns a [*ConversionError].
func (p *Path) Convert(records []Record) (Conversion, error) {
	result := Conversion{Method: "exact"}
	totals, refused := map[string]Converted{}, map[string][]string{}
	for _, record := range records {
		edges, isSplit, absence := p.distribute(p.From().Find(record.AreaCode))
		if absence != "" {
			refused[absence] = append(refused[absence], record.AreaCode)
		}
		if isSplit {
			result.Method = cmp.Or(p.Basis(), "area") + "-weighted"
		}
		for _, e := range edges {
			sum := totals[e.To.Code]
			totals[e.To.Code] = Converted{
				AreaCode: e.To.Code, Value: sum.Value + record.Value*e.Weight, Status: Derived,
				InputAreaCount: sum.InputAreaCount + 1,
			}
		}
	}
	if absences := SortedKeys(refused); len(absences) > 0 {
		return Conversion{}, &ConversionError{Absence: absences[0], Codes: refused[absences[0]]}
	}
	result.Records = SortedValues(totals)
	return result, nil
}

// distribute returns the shares of an area's value that reach each target, or why it cannot.
func (p *Path) distribute(a *Area) (edges []Edge, isSplit bool, absence string) {
	if a == nil {
		return nil, false, "source-areas-not-mapped"
	}
	edges = []Edge{{From: a, To: a, Weight: 1}}
	for _, s := range p.Steps {
		edges, absence = s.carry(edges)
		if absence != "" {
			return nil, false, absence
		}
		isSplit = isSplit || len(edges) > 1
	}
	return edges, isSplit, ""
}
