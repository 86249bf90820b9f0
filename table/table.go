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

// Query picks the series, periods and areas of a table.
type Query struct {
	Measures  []string // ids or aliases
	Geography string   // it may be "" if the first measure has only one
	CodeYear  int      // 0 takes each period from the newest codes that have it
	// Periods may hold [AllPeriods] and [atlas.Latest], which is the default
	// and is each measure's own.
	Periods []string
	// Dimensions lists members, or [atlas.AllMembers], for the measures that
	// have each dimension. See [atlas.Measure.Select].
	Dimensions map[string][]string

	// Places keeps only some areas. See [FindPlaces].
	Places []string
	// To adds the figures up onto another geography, by a published crosswalk.
	To string
	// Crosswalk is the id of the one to use, in place of the planner's choice.
	Crosswalk string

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
		flat.Measure, flat.Dimensions, flat.Unit = r.Series.Measure, r.Series.Dimensions, r.Series.Unit
	}
	if r.Category == "" {
		flat.Value = &r.Value
	}
	return json.Marshal(flat)
}
