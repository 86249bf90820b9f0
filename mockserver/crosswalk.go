package mockserver

import (
	"math"
	"slices"
	"sync"

	"github.com/paulmach/orb"
)

// A crosswalk maps the areas of one release to those of another.
type crosswalk struct {
	id       string
	from, to release
	overlap  bool // the areas do not nest, so targets have weights
	records  func() []crosswalkRecord
}

type crosswalkRecord struct {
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

var crosswalks = []*crosswalk{
	newCrosswalk("constituency-2024-to-local-authority-2025", constituencies, authorities),
	newCrosswalk("lsoa-2021-to-ward-2024", lsoas, wards),
	newCrosswalk("ward-2024-to-local-authority-2025", wards, authorities),
}

func newCrosswalk(id string, from, to *geography) *crosswalk {
	x := &crosswalk{id: id, from: from.latest(), to: to.latest(), overlap: to.below() != from}
	x.records = sync.OnceValue(func() (records []crosswalkRecord) {
		for _, a := range from.areas() {
			records = append(records, x.record(a))
		}
		return records
	})
	return x
}

func (x *crosswalk) record(a *area) crosswalkRecord {
	r := crosswalkRecord{Source: crosswalkSource{Code: a.code, Labels: []string{a.name}}}
	if !x.overlap {
		r.Targets = []crosswalkTarget{{Code: a.parent.code, Labels: []string{a.parent.name}}}
		return r
	}
	r.Source.AreaM2, r.Source.Coverage = math.Round(squareMetres(a.bound)), 1
	for _, target := range x.to.touching(a.bound) {
		shared := squareMetres(orb.Bound{
			Min: orb.Point{max(a.bound.Left(), target.bound.Left()), max(a.bound.Bottom(), target.bound.Bottom())},
			Max: orb.Point{min(a.bound.Right(), target.bound.Right()), min(a.bound.Top(), target.bound.Top())},
		})
		if weight := round(shared/squareMetres(a.bound), 9); weight > 0 {
			r.Targets = append(r.Targets, crosswalkTarget{
				target.code, []string{target.name}, weight, math.Round(shared), weight, round(shared/squareMetres(target.bound), 9),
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

type crosswalkSummary struct {
	ID        string    `json:"id"`
	Method    string    `json:"method"`
	Quality   string    `json:"quality"`
	Weighting weighting `json:"weighting"`
}

func (x *crosswalk) summary() crosswalkSummary {
	if x.overlap {
		return crosswalkSummary{x.id, "area-overlap", "derived", weighting{"provided", "area", "per-source"}}
	}
	return crosswalkSummary{x.id, "clean-containment", "publisher-supplied", weighting{Status: "not-applicable"}}
}

type crosswalkHead struct {
	crosswalkSummary
	From        side   `json:"from"`
	To          side   `json:"to"`
	ContentHash string `json:"contentHash"`
}

func (x *crosswalk) head() crosswalkHead {
	return crosswalkHead{x.summary(), x.from.side(), x.to.side(), hashOf([]byte(x.id)).String()}
}

func (x *crosswalk) lookup() *lookup {
	names := []string{
		"crosswalkId", "method", "fromGeography", "fromBoundaryRelease", "sourceCode", "sourceLabels", "toGeography",
		"toBoundaryRelease", "targetCode", "targetLabels", "weight", "sourceShare", "targetShare", "overlapAreaM2", "population",
	}
	return newLookup("crosswalk-"+x.id, "Synthetic "+x.from.title+" to "+x.to.title, names, func() (rows [][]any) {
		for _, r := range x.records() {
			for _, t := range r.Targets {
				row := []any{
					x.id, x.summary().Method, x.from.geography.id, x.from.id, r.Source.Code, r.Source.Labels,
					x.to.geography.id, x.to.id, t.Code, t.Labels, nil, nil, nil, nil, nil,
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

func (c *call) listCrosswalks() (*reply, error) {
	type entry struct {
		crosswalkHead
		RecordCount int    `json:"recordCount"`
		Artifact    string `json:"artifact"`
	}
	var entries []entry
	for _, x := range crosswalks {
		entries = append(entries, entry{x.head(), len(x.from.areas()), "crosswalks/" + x.id + ".json"})
	}
	return c.ok(entries)
}

func (c *call) crosswalk() (*crosswalk, error) {
	i := slices.IndexFunc(crosswalks, func(x *crosswalk) bool { return x.id == c.vars["id"] })
	if i < 0 {
		return nil, notFound("There is no crosswalk %q.", c.vars["id"])
	}
	return crosswalks[i], nil
}

func (c *call) getCrosswalk() (*reply, error) {
	x, err := c.crosswalk()
	if err != nil {
		return nil, err
	}
	type endpoint struct {
		Status              string `json:"status"`
		AvailableAreaCount  int    `json:"availableAreaCount"`
		ReferencedCodeCount int    `json:"referencedCodeCount"`
	}
	type validation struct {
		SourceNameConflicts []struct{}          `json:"sourceNameConflicts"`
		Endpoints           map[string]endpoint `json:"endpoints"`
	}
	targets := map[string]bool{}
	for _, r := range x.records() {
		for _, t := range r.Targets {
			targets[t.Code] = true
		}
	}
	head := x.head()
	return c.ok(struct {
		SchemaVersion int `json:"schemaVersion"`
		crosswalkHead
		Provenance map[string]string `json:"provenance"`
		Validation validation        `json:"validation"`
	}{1, head, map[string]string{"input": "synthetic", "inputHash": head.ContentHash}, validation{[]struct{}{}, map[string]endpoint{
		"from": {"verified", len(x.from.areas()), len(x.records())},
		"to":   {"verified", len(x.to.areas()), len(targets)},
	}}})
}

func (c *call) crosswalkRecords() (*reply, error) {
	x, err := c.crosswalk()
	if err != nil {
		return nil, err
	}
	var records []crosswalkRecord
	if !c.query.Has("source") {
		records = x.records()
	} else if a := x.from.find(c.query.Get("source")); a != nil {
		records = []crosswalkRecord{x.record(a)}
	}
	page, next, err := paginate(c, records, usualPage)
	if err != nil {
		return nil, err
	}
	return c.okPage(page, next)
}
