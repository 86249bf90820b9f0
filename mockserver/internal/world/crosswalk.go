package world

import (
	"math"
	"sync"

	"github.com/paulmach/orb"
)

// A Crosswalk maps the areas of one release to those of another.
type Crosswalk struct {
	ID       string
	From, To *Release
	overlap  bool // the areas do not nest, so targets have weights
	Records  func() []CrosswalkRecord
}

type CrosswalkRecord struct {
	Source  crosswalkSource   `json:"source"`
	Targets []crosswalkTarget `json:"targets"`
}

type crosswalkSource struct {
	Code     string   `json:"code"`
	Labels   []string `json:"labels"`
	AreaM2   float64  `json:"areaM2,omitempty"`
	Coverage float64  `json:"coverage,omitempty"`
}

type crosswalkTarget struct {
	Code          string   `json:"code"`
	Labels        []string `json:"labels"`
	Weight        float64  `json:"weight,omitempty"`
	OverlapAreaM2 float64  `json:"overlapAreaM2,omitempty"`
	SourceShare   float64  `json:"sourceShare,omitempty"`
	TargetShare   float64  `json:"targetShare,omitempty"`
}

func (w *World) makeCrosswalks() []*Crosswalk {
	latest := func(geography string) *Release { return w.Release(geography, "") }
	return []*Crosswalk{
		newCrosswalk("constituency-2024-to-local-authority-2025", latest(Constituency), latest(LocalAuthority)),
		newCrosswalk("lsoa-2021-to-ward-2024", latest(LSOA), latest(Ward)),
		newCrosswalk("ward-2024-to-local-authority-2025", latest(Ward), latest(LocalAuthority)),
	}
}

func newCrosswalk(id string, from, to *Release) *Crosswalk {
	x := &Crosswalk{ID: id, From: from, To: to, overlap: from.Above != to}
	x.Records = sync.OnceValue(func() (records []CrosswalkRecord) {
		for _, a := range from.Areas() {
			records = append(records, x.Record(a))
		}
		return records
	})
	return x
}

func (x *Crosswalk) Record(a *Area) CrosswalkRecord {
	r := CrosswalkRecord{Source: crosswalkSource{Code: a.Code, Labels: []string{a.Name}}}
	if !x.overlap {
		parent := x.From.Parent(a)
		r.Targets = []crosswalkTarget{{Code: parent.Code, Labels: []string{parent.Name}}}
		return r
	}
	r.Source.AreaM2, r.Source.Coverage = math.Round(squareMetres(a.Bound)), 1
	for _, target := range x.To.Touching(a.Bound) {
		shared := squareMetres(orb.Bound{
			Min: orb.Point{max(a.Bound.Left(), target.Bound.Left()), max(a.Bound.Bottom(), target.Bound.Bottom())},
			Max: orb.Point{min(a.Bound.Right(), target.Bound.Right()), min(a.Bound.Top(), target.Bound.Top())},
		})
		if weight := Round(shared/squareMetres(a.Bound), 9); weight > 0 {
			r.Targets = append(r.Targets, crosswalkTarget{
				target.Code, []string{target.Name}, weight, math.Round(shared), weight, Round(shared/squareMetres(target.Bound), 9),
			})
		}
	}
	return r
}

type weighting struct {
	Status        string `json:"status"`
	Basis         string `json:"basis,omitempty"`
	Normalisation string `json:"normalisation,omitempty"`
}

type CrosswalkSummary struct {
	ID        string    `json:"id"`
	Method    string    `json:"method"`
	Quality   string    `json:"quality"`
	Weighting weighting `json:"weighting"`
}

func (x *Crosswalk) Summary() CrosswalkSummary {
	if x.overlap {
		return CrosswalkSummary{x.ID, "area-overlap", "derived", weighting{"provided", "area", "per-source"}}
	}
	return CrosswalkSummary{x.ID, "clean-containment", "publisher-supplied", weighting{Status: "not-applicable"}}
}

func (x *Crosswalk) lookup() *Lookup {
	names := []string{
		"crosswalkId", "method", "fromGeography", "fromBoundaryRelease", "sourceCode", "sourceLabels", "toGeography",
		"toBoundaryRelease", "targetCode", "targetLabels", "weight", "sourceShare", "targetShare", "overlapAreaM2", "population",
	}
	return newLookup("crosswalk-"+x.ID, "Synthetic "+x.From.Geography.Title()+" to "+x.To.Geography.Title(), names, func() (rows [][]any) {
		for _, r := range x.Records() {
			for _, t := range r.Targets {
				row := []any{
					x.ID, x.Summary().Method, x.From.Geography.ID, x.From.ID, r.Source.Code, r.Source.Labels,
					x.To.Geography.ID, x.To.ID, t.Code, t.Labels, nil, nil, nil, nil, nil,
				}
				if x.overlap {
					copy(row[10:], []any{t.Weight, t.SourceShare, t.TargetShare, t.OverlapAreaM2})
				}
				rows = append(rows, row)
			}
		}
		return rows
	})
}
