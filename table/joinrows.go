package table

import (
	"cmp"
	"context"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// A PostcodeRow is a postcode with its areas and its figures.
type PostcodeRow struct {
	atlas.PostcodeResult
	Figures []Figure // one for each of [Join.Columns]
	// OnBorder says that it lies in several of the areas of some column, and so has no figure there.
	OnBorder bool
}

// Postcodes is [atlas.Client.Postcodes] with each postcode's figures. It looks
// the postcodes up in the scope, and again in each boundary release of the
// figures that the scope did not give. The server charges for each either way.
func (j *Join) Postcodes(ctx context.Context, postcodes []string, scope atlas.Scope) ([]PostcodeRow, error) {
	ctx, err := j.pin(ctx)
	if err != nil {
		return nil, err
	}
	rows := make([]PostcodeRow, 0, len(postcodes))
	for result, err := range j.client.Postcodes(ctx, postcodes, scope) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, PostcodeRow{PostcodeResult: result, Figures: make([]Figure, len(j.Columns))})
	}
	for _, year := range j.years {
		if err := j.place(ctx, rows, year); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// place fills the columns of one year, and sends only the postcodes that have a position and need it.
func (j *Join) place(ctx context.Context, rows []PostcodeRow, year *codeYear) error {
	use := func(row *PostcodeRow, p atlas.Placement) {
		row.OnBorder = row.OnBorder || len(p.Matches) > 1
		if len(p.Matches) == 1 {
			j.fill(row.Figures, year, p.Matches[0].Code)
		}
	}
	var due []*PostcodeRow
	var postcodes []string
	for i, row := range rows {
		known := slices.IndexFunc(row.Postcode.Placements, func(p atlas.Placement) bool {
			return p.Geography == year.Type && p.BoundaryRelease == cmp.Or(year.areas.release, p.BoundaryRelease)
		})
		if known >= 0 {
			use(&rows[i], row.Postcode.Placements[known])
		} else if row.Postcode.Point != nil {
			due = append(due, &rows[i])
			postcodes = append(postcodes, row.Input)
		}
	}
	for result, err := range j.client.Postcodes(ctx, postcodes, year.scope()) {
		if err != nil {
			return err
		}
		for _, placement := range result.Postcode.Placements {
			use(due[0], placement)
		}
		due = due[1:]
	}
	return nil
}

// scope picks the year's boundary release or, if no lookup names one, the latest.
func (y *codeYear) scope() atlas.Scope {
	if y.areas.release == "" {
		return atlas.Scope{Geographies: []string{y.Type}}
	}
	return atlas.Scope{Releases: []string{y.Type + "/" + y.areas.release}}
}

// Areas returns the figures of each row that [MatchAreas] gave, one for each
// of [Join.Columns]. A row has the figure of its code. If the figures' year
// lacks that code, the row has the figure of the only area of its name in that
// year, or the only one in its parent, unless that area lives on beside it.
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
	var parents parentColumn
	if cells := distinctParents(rows); cells != nil {
		parents, err = r.readParents(ctx, year.Type, year.areas, cells)
	}
	byName := year.areas.byName()
	found := make(map[*AreaMatch]string)
	for _, row := range rows {
		codes := slices.Clone(byName[fold(cmp.Or(row.Area.Name, row.ReadAs, row.Input.Area))])
		codes = slices.DeleteFunc(codes, func(code string) bool {
			return row.Input.Parent != "" && !parents.holds(row.Input.Parent, code)
		})
		if len(codes) == 1 && (row.Err != nil || !current.has(codes[0])) {
			found[row] = codes[0]
		}
	}
	return found, err
}

func (a *areas) has(code string) bool {
	_, ok := a.names[code]
	return ok
}
