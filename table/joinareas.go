package table

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Areas returns the figures of each row that [MatchAreas] gave, one for each
// of [Join.Columns]. A row has the figure of its code. If the figures' year
// lacks that code, the row has the figure of the only area of its name in that
// year, unless that area lives on beside it. Only areas in the row's parent
// count or, for a ward that has none, those in its own local authority.
func (j *Join) Areas(ctx context.Context, m Matches) ([][]Figure, error) {
	ctx, err := j.pin(ctx)
	if err != nil {
		return nil, err
	}
	figures := make(map[*AreaMatch][]Figure, len(m.Rows))
	all := make([][]Figure, len(m.Rows))
	for i := range all {
		all[i] = make([]Figure, len(j.Columns))
		figures[&m.Rows[i]] = all[i]
	}
	for _, year := range j.years {
		if m.Geography != "" && year.Type != m.Geography {
			return nil, wrongGeography(m.Geography, year.Type)
		}
		var due []*AreaMatch
		for i, row := range m.Rows {
			j.fill(all[i], year, cmp.Or(row.Area.Code, strings.ToUpper(strings.TrimSpace(row.Input.Area))))
			hasName := row.Err == nil || row.Status == "unmatched" && len(row.FoundIn) > 0
			if hasName && year.areas.release != m.BoundaryRelease && slices.Contains(all[i], Figure{}) {
				due = append(due, &m.Rows[i])
			}
		}
		codes, err := j.codesByName(ctx, &m, due, year)
		if err != nil {
			return nil, err
		}
		for row, code := range codes {
			j.fill(figures[row], year, code)
		}
	}
	return all, nil
}

// codesByName finds the rows whose codes a year lacks by their names in that year.
func (j *Join) codesByName(
	ctx context.Context, m *Matches, rows []*AreaMatch, year *codeYear,
) (map[*AreaMatch]string, error) {
	if len(rows) > 0 {
		if err := year.areas.load(ctx, j.client); err != nil {
			return nil, err
		}
	}
	rows = slices.DeleteFunc(rows, func(row *AreaMatch) bool { return year.areas.has(row.Area.Code) })
	if len(rows) == 0 {
		return nil, nil
	}
	r, err := newRouter(ctx, j.client)
	if err != nil {
		return nil, err
	}
	current := m.areasIn(r.lookups)
	if err := current.load(ctx, j.client); err != nil {
		return nil, err
	}
	inPlace, err := r.placeTest(ctx, rows, current, year)
	if err != nil {
		return nil, err
	}
	byName := year.areas.byName()
	found := make(map[*AreaMatch]string)
	for _, row := range rows {
		codes := slices.Clone(byName[fold(cmp.Or(row.Area.Name, row.ReadAs, row.Input.Area))])
		codes = slices.DeleteFunc(codes, func(code string) bool { return !inPlace(row, code) })
		if len(codes) == 1 && (row.Err != nil || !current.has(codes[0])) {
			found[row] = codes[0]
		}
	}
	return found, nil
}

// placeTest returns a test of whether an area of some year lies where a row
// does. It fetches only the crosswalks that these rows need.
func (r *router) placeTest(
	ctx context.Context, rows []*AreaMatch, current areas, year *codeYear,
) (inPlace func(row *AreaMatch, code string) bool, err error) {
	// Unrelated wards often share a name, so a name alone does not show that two are one.
	byAuthority := func(row *AreaMatch) bool { return year.Type == wards && row.Err == nil && row.Input.Parent == "" }

	var parents, now, then parentColumn
	if cells := distinctParents(rows); cells != nil {
		if parents, err = r.readParents(ctx, year.Type, year.areas, cells); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(rows, byAuthority) {
		if now, err = r.readParentsIn(ctx, wards, current, authorities, nil); err != nil {
			return nil, err
		}
		if then, err = r.readParentsIn(ctx, wards, year.areas, authorities, nil); err != nil {
			return nil, err
		}
	}
	return func(row *AreaMatch, code string) bool {
		if byAuthority(row) { // by name, as an authority's code can change too
			names := now.around(row.Area.Code)
			return slices.ContainsFunc(then.around(code), func(name string) bool { return slices.Contains(names, name) })
		}
		return row.Input.Parent == "" || parents.holds(row.Input.Parent, code)
	}, nil
}

func (a *areas) has(code string) bool {
	_, ok := a.names[code]
	return ok
}
