// Package table reads many series at once, as labelled rows with area names.
//
// [NewPlan] works out which files hold the rows and what they will cost, and
// [Plan.Rows] fetches each file once and reads it in one pass. With a client
// from mirror.NewClient and [Query.FilesOnly], the same rows come from a mirror.
package table

import (
	"encoding/json"

	atlas "github.com/atlasgo/atlas-go"
)

// AllPeriods stands for every period that is published.
const AllPeriods = "all"

// Partial is the status of a sum that lacks the figures of some of its areas.
const Partial = "partial"

// Query picks the series, periods and areas of a table.
type Query struct {
	Measures  []string // ids or aliases
	Geography string   // it may be "" if the first measure has only one
	CodeYear  int      // 0 takes each period from the newest codes that have it
	// Periods may hold [AllPeriods] and [atlas.Latest], which is the default
	// and is each measure's own. Where sources cover different countries, it
	// is the newest of each.
	Periods []string
	// Dimensions lists members, or [atlas.AllMembers], for the measures that
	// have each dimension. See [atlas.Measure.Select].
	Dimensions map[string][]string

	// Places keeps only some areas. See [FindPlaces].
	Places []string
	// To adds the figures up onto another geography, through published
	// crosswalks. A sum that lacks the figure of any of its areas is left out.
	To string
	// Crosswalk is the id of the one to begin with, in place of the planner's choice.
	Crosswalk string
	// KeepPartial keeps the sums that lack some areas, with the status [Partial].
	KeepPartial bool
	// OnOmit, if set, is told of each figure that a conversion leaves out, as
	// the table is read. Pass that on to whoever reads the table. Without it,
	// [Plan.Notes] says only what kinds are left out.
	OnOmit func(Omission)
	// OnAbsent, if set, is told of each area of the Places, and each target of a
	// conversion, that has no figure at all though the series covers its country.
	OnAbsent func(Absence)

	// FilesOnly rules out the data route, which a mirror does not have.
	FilesOnly bool
}

// Series is one measure with one mix of members.
type Series struct {
	Index       int // in [Plan.Series]
	Measure     string
	Dimensions  map[string]string
	Label       string
	Unit        string
	Categorical bool     // its rows have a Category and no Value
	Periods     []string // those in the table, oldest first

	name string
}

// Name returns text such as "usual-residents:indian", which no other series of
// the table has.
func (s *Series) Name() string { return s.name }

// Row is the figure of one series for one area and period.
type Row struct {
	Series   *Series
	AreaName string // "" if the boundary release lacks the code
	atlas.Observation
}

// An Omission is a figure that a conversion leaves out.
type Omission struct {
	// Row is a sum that lacks some areas or, if Outside is set, the figure of
	// an area that lies in none of the targets, as Wales lies in no region.
	Row     Row
	Outside bool
	// Known is how many areas the sum is known to hold, and Found how many of
	// them have a figure. They are equal if it may hold others.
	Found, Known int
}

// MarshalJSON gives a flat object, which has a value or a category.
func (r Row) MarshalJSON() ([]byte, error) {
	flat := struct {
		Measure    string            `json:"measure"`
		Dimensions map[string]string `json:"dimensions,omitempty"`
		AreaName   string            `json:"areaName"`
		atlas.Observation
		Value *float64 `json:"value,omitempty"`
		Unit  string   `json:"unit"`
	}{AreaName: r.AreaName, Observation: r.Observation}
	if r.Series != nil {
		flat.Measure = r.Series.Measure
		flat.Dimensions = r.Series.Dimensions
		flat.Unit = r.Series.Unit
	}
	if r.Category == "" {
		flat.Value = &r.Value
	}
	return json.Marshal(flat)
}
