package world

import "math"

// A CrosswalkSummary says how a crosswalk was made.
type CrosswalkSummary struct {
	ID        string    `json:"id"`
	Method    string    `json:"method"`
	Quality   string    `json:"quality"`
	Weighting Weighting `json:"weighting"`
}

// A Weighting says what a crosswalk's weights are shares of.
type Weighting struct {
	Status        string `json:"status"`
	Basis         string `json:"basis,omitempty"`
	Normalisation string `json:"normalisation,omitempty"`

	Population string     `json:"population,omitempty"` // the count that the weights come from
	Date       string     `json:"date,omitempty"`       // of that count
	Blocks     ReleaseRef `json:"blocks,omitzero"`      // the areas that it was made in
}

// A ReleaseRef names a boundary release.
type ReleaseRef struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"`
}

// The qualities of crosswalks and paths.
const (
	PublisherSupplied = "publisher-supplied"
	Derived           = "derived"
)

// Summary describes the crosswalk. People are spread evenly in the synthetic
// world, so weights by population are the same as those by area.
func (x *Crosswalk) Summary() CrosswalkSummary {
	quality, weighting := Derived, Weighting{Status: "not-applicable"}
	switch x.Method {
	case AreaOverlap:
		weighting = Weighting{Status: "provided", Basis: "area", Normalisation: "per-source"}
	case PopulationOverlap, PostcodeOverlap:
		weighting = Weighting{Status: "provided", Basis: "population", Normalisation: "per-source"}
		if c := x.census; c != nil {
			weighting.Population = c.name
			weighting.Date = c.date
			weighting.Blocks = c.blocks
		}
	case OfficialLookup:
		quality, weighting.Status = PublisherSupplied, "not-provided"
	case Containment:
		quality = PublisherSupplied
	}
	return CrosswalkSummary{ID: x.ID, Method: x.Method, Quality: quality, Weighting: weighting}
}

// A CrosswalkRecord is one source area and its targets.
type CrosswalkRecord struct {
	Source  CrosswalkSource   `json:"source"`
	Targets []CrosswalkTarget `json:"targets"`
}

// A CrosswalkSource is where a record starts. It has sizes if the record has weights.
type CrosswalkSource struct {
	Code     string   `json:"code"`
	Labels   []string `json:"labels"`
	AreaM2   float64  `json:"areaM2,omitempty"`
	Coverage float64  `json:"coverage,omitempty"`
}

// A CrosswalkTarget is one end of a record.
type CrosswalkTarget struct {
	Code          string   `json:"code"`
	Labels        []string `json:"labels"`
	Weight        float64  `json:"weight,omitempty"`
	OverlapAreaM2 float64  `json:"overlapAreaM2,omitempty"`
	SourceShare   float64  `json:"sourceShare,omitempty"`
	TargetShare   float64  `json:"targetShare,omitempty"`
}

// Overlap returns the ground that the ends of the edge share. A weight that a
// fixture gives is taken as that share of the source, wherever the two lie.
func (e Edge) Overlap() Overlap {
	if !e.given {
		return OverlapOf(e.From, e.To)
	}
	source, _ := e.From.Size()
	target, _ := e.To.Size()
	return Overlap{SquareMetres: source * e.Weight, Shares: [2]float64{e.Weight, min(1, source*e.Weight/target)}}
}

// Record returns the row of an area of s.From(). It has no targets if the step does not map the area.
func (s Step) Record(a *Area) CrosswalkRecord {
	const places = 9
	r := CrosswalkRecord{Source: CrosswalkSource{Code: a.Code, Labels: []string{a.Name}}}
	for _, e := range s.Targets(a) {
		target := CrosswalkTarget{Code: e.To.Code, Labels: []string{e.To.Name}}
		if s.Crosswalk.Purpose() == Apportion {
			o := e.Overlap()
			target.Weight = Round(e.Weight, places)
			target.OverlapAreaM2 = math.Round(o.SquareMetres)
			target.SourceShare = Round(o.Shares[0], places)
			target.TargetShare = Round(o.Shares[1], places)
			r.Source.Coverage += o.Shares[0]
		}
		r.Targets = append(r.Targets, target)
	}
	if r.Source.Coverage > 0 {
		surface, _ := a.Size()
		r.Source.AreaM2 = math.Round(surface)
		r.Source.Coverage = Round(r.Source.Coverage, 6)
	}
	return r
}

func (x *Crosswalk) lookup() *Lookup {
	names := []string{
		"crosswalkId", "method", "fromGeography", "fromBoundaryRelease", "sourceCode", "sourceLabels", "toGeography",
		"toBoundaryRelease", "targetCode", "targetLabels", "weight", "sourceShare", "targetShare", "overlapAreaM2",
		"population",
	}
	return newLookup("crosswalk-"+x.ID, "Synthetic "+x.From.Geography.Title()+" to "+x.To.Geography.Title(), names,
		func() (rows [][]any) {
			for _, a := range x.Sources() {
				r := Step{Crosswalk: x}.Record(a)
				for _, t := range r.Targets {
					row := []any{
						x.ID, x.Method, x.From.Geography.ID, x.From.ID, r.Source.Code, r.Source.Labels,
						x.To.Geography.ID, x.To.ID, t.Code, t.Labels, nil, nil, nil, nil, nil,
					}
					if x.Purpose() == Apportion {
						copy(row[10:], []any{t.Weight, t.SourceShare, t.TargetShare, t.OverlapAreaM2})
					}
					rows = append(rows, row)
				}
			}
			return rows
		})
}
