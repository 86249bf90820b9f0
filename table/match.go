package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/internal/plain"
)

// Matches says which area each row of a user's own table names.
type Matches struct {
	atlas.BoundaryReleaseID                           // of the codes; zero if none fits
	TiedWith                []atlas.BoundaryReleaseID // releases that fit as well as the one that the server picked
	Rows                    []AreaMatch               // in the query's order
}

// An AreaMatch is the outcome for one row. A name whose areas all lie outside
// the row's parent is "unmatched", and has them as its Candidates.
type AreaMatch struct {
	atlas.AreaResult
	ReadAs     string // the name that was used, if not the row's own
	ParentNote string // why the parent rules the name out, or that it could not be checked; safe to print
}

// MatchAreas is [atlas.Client.ValidateAreas] for names as publishers write them.
//
// A name that matches nothing is read again without its footnote marks and
// words such as "UA" or "District", and as each half of "Cardiff / Caerdydd".
// Those readings go in the same request. The server uses a parent only to tell
// shared names apart; here every name must lie in its row's parent, which costs
// two indexes and a crosswalk.
func MatchAreas(ctx context.Context, c *atlas.Client, q atlas.ValidateQuery) (m Matches, err error) {
	_, err = onerelease.Begin(ctx, func(ctx context.Context) error {
		m, err = matchNames(ctx, c, q)
		if err != nil {
			return err
		}
		return m.checkParents(ctx, c)
	})
	if err != nil {
		return Matches{}, err
	}
	return m, nil
}

func matchNames(ctx context.Context, c *atlas.Client, q atlas.ValidateQuery) (Matches, error) {
	rows := q.Rows
	q.Rows = nil
	for _, row := range rows {
		for _, name := range slices.Concat(readings(row.Area, q.Geography)...) {
			q.Rows = append(q.Rows, atlas.AreaRow{Area: name, Parent: row.Parent})
		}
	}
	v, err := c.ValidateAreas(ctx, q)
	if err != nil {
		return Matches{}, err
	}
	results := make(map[atlas.AreaRow]*atlas.AreaResult, len(v.Results))
	for i, result := range v.Results {
		results[result.Input] = &v.Results[i]
	}
	m := Matches{BoundaryReleaseID: v.BoundaryReleaseID, TiedWith: v.TiedWith, Rows: make([]AreaMatch, len(rows))}
	for i, row := range rows {
		resultOf := func(name string) atlas.AreaResult {
			return *results[atlas.AreaRow{Area: name, Parent: row.Parent}]
		}
		m.Rows[i] = firstKnown(readings(row.Area, cmp.Or(q.Geography, v.Geography)), resultOf)
		m.Rows[i].Input = row
	}
	return m, nil
}

// firstKnown takes the first reading that names an area of any release, or else the name as it was.
func firstKnown(readings [][]string, resultOf func(name string) atlas.AreaResult) AreaMatch {
	literal := AreaMatch{AreaResult: resultOf(readings[0][0])}
	if literal.Status != "unmatched" || len(literal.FoundIn) > 0 {
		return literal
	}
	for _, names := range readings[1:] {
		var match AreaMatch
		var all []atlas.Area
		for _, name := range names {
			result := resultOf(name)
			if match.ReadAs == "" && len(result.FoundIn) > 0 || all == nil && areasOf(result) != nil {
				match = AreaMatch{AreaResult: result, ReadAs: name}
			}
			all = append(all, areasOf(result)...)
		}
		slices.SortFunc(all, func(a, b atlas.Area) int { return strings.Compare(a.Code, b.Code) })
		all = slices.CompactFunc(all, func(a, b atlas.Area) bool { return a.Code == b.Code })
		if len(all) > 1 {
			match.ReadAs = strings.Join(names, " or ")
			match.setAmbiguous(all)
		}
		if match.ReadAs != "" {
			return match
		}
	}
	return literal
}

// areasOf returns the one area that was matched, or the several that could be.
func areasOf(r atlas.AreaResult) []atlas.Area {
	if r.Err == nil {
		return []atlas.Area{r.Area}
	}
	return slices.Clone(r.Candidates)
}

func (m *AreaMatch) setAmbiguous(candidates []atlas.Area) {
	err := fmt.Errorf("%w: %d areas have this name", atlas.ErrAmbiguous, len(candidates))
	m.AreaResult = atlas.AreaResult{Input: m.Input, Status: "ambiguous", Candidates: candidates, Err: err}
}

// checkParents holds each name to its row's parent. A code needs no such check.
func (m *Matches) checkParents(ctx context.Context, c *atlas.Client) error {
	var rows []*AreaMatch
	for i, row := range m.Rows {
		if row.Input.Parent != "" && (row.Status == "matched" || errors.Is(row.Err, atlas.ErrAmbiguous)) {
			rows = append(rows, &m.Rows[i])
		}
	}
	if rows == nil {
		return nil
	}
	r, err := newRouter(ctx, c)
	if err != nil {
		return err
	}
	parents, err := r.readParents(ctx, m.Geography, m.areasIn(r.lookups), distinctParents(rows))
	if err == nil && len(r.crosswalks) == 0 {
		parents, err = askParents(ctx, c, rows)
	}
	for _, row := range rows {
		row.checkParent(parents)
	}
	return err
}

// areasIn returns the areas of the matches' boundary release, still to be loaded.
func (m *Matches) areasIn(l lookups) areas {
	for _, release := range l.releases() {
		if release.geography == m.Geography && release.id == m.BoundaryRelease {
			return release.areas()
		}
	}
	return areas{release: m.BoundaryRelease}
}

func (m *AreaMatch) checkParent(parents parentColumn) {
	var inside []atlas.Area
	var elsewhere []string
	unknown := 0
	all := areasOf(m.AreaResult)
	for _, area := range all {
		switch around := parents.around(area.Code); {
		case parents.holds(m.Input.Parent, area.Code):
			inside = append(inside, area)
		case around == nil:
			unknown++
		default:
			elsewhere = appendNew(elsewhere, around...)
		}
	}
	switch {
	case unknown > 0:
		m.ParentNote = "its parent could not be checked"
	case len(inside) == 0:
		where := strings.Join(elsewhere, " or ")
		m.ParentNote = plain.Text(fmt.Sprintf("it lies in %s, not in %.100s", where, m.Input.Parent))
		err := fmt.Errorf("%w: %s", atlas.ErrNotFound, m.ParentNote)
		m.AreaResult = atlas.AreaResult{Input: m.Input, Status: "unmatched", Candidates: all, Err: err}
	case len(inside) > 1:
		m.setAmbiguous(inside)
	case m.Err != nil:
		m.AreaResult = atlas.AreaResult{Input: m.Input, Status: "matched", Area: inside[0]}
	}
}
