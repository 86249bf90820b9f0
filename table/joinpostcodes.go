package table

import (
	"cmp"
	"context"
	"slices"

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
