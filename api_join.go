package atlas

import (
	"context"
	"slices"
)

// JoinRowsQuery is the caller's values for the areas of a boundary release.
type JoinRowsQuery struct {
	Geography       string
	BoundaryRelease string // by default the latest
	Rows            []AreaRow
}

// JoinedRows holds the caller's values by the feature ids of a release's tiles
// and outline files.
type JoinedRows struct {
	BoundaryReleaseID
	Layer             string        `json:"layer,omitempty"` // of the tiles, if the release has any
	AreasWithoutValue int           `json:"areasWithoutValue"`
	Values            []JoinedRow   `json:"values"`   // by feature id
	Rejected          []RejectedRow `json:"rejected"` // by row
}

// JoinedRow is an [AreaRow] with its area.
type JoinedRow struct {
	Row       int     `json:"index"` // its index in the query's Rows
	FeatureID int     `json:"id"`
	AreaCode  string  `json:"code"`
	Name      string  `json:"name"`
	Value     float64 `json:"value"`
}

// JoinRows is [Client.JoinTable] for any number of the caller's own rows. They
// are read as [Client.ValidateAreas] reads them. A row that does not name one
// area is rejected, as is every row of an area that has several. The values
// themselves are not sent. It costs 10 tokens for about 60,000 codes.
func (c *Client) JoinRows(ctx context.Context, q JoinRowsQuery) (JoinedRows, error) {
	rows := slices.Clone(q.Rows)
	for i := range rows {
		rows[i].Value = float64(i) // it comes back with the area, and so tells the row
	}
	batches, err := splitRows(rows, true)
	if err != nil {
		return JoinedRows{}, err
	}
	j := JoinedRows{BoundaryReleaseID: BoundaryReleaseID{q.Geography, q.BoundaryRelease}}
	release, areas := "", 0
	for _, batch := range batches {
		r := route("/boundary-releases/{geography}/{release}:join", q.Geography, orLatest(q.BoundaryRelease))
		data, err := postRows[struct {
			BoundaryRelease struct{ Geography, Release string }
			Layer           string
			Summary         struct{ AreasWithoutValue int }
			Values          []JoinedRow
			Unjoined        []RejectedRow
		}](ctx, c, r, batch, &release)
		if err != nil {
			return JoinedRows{}, err
		}
		j.BoundaryReleaseID = BoundaryReleaseID{data.BoundaryRelease.Geography, data.BoundaryRelease.Release}
		j.Layer, areas = data.Layer, data.Summary.AreasWithoutValue+len(data.Values)
		if err := j.add(q.Rows, batch, data.Values, data.Unjoined); err != nil {
			return JoinedRows{}, err
		}
	}
	if len(batches) > 1 {
		if err := c.rejectRepeats(ctx, &j, q.Rows); err != nil {
			return JoinedRows{}, err
		}
	}
	j.AreasWithoutValue = areas - len(j.Values)
	slices.SortFunc(j.Values, func(a, b JoinedRow) int { return a.FeatureID - b.FeatureID })
	slices.SortFunc(j.Rejected, func(a, b RejectedRow) int { return a.Row - b.Row })
	return j, nil
}

// add takes the answer to a batch, which must account for each of its rows.
func (j *JoinedRows) add(rows []AreaRow, batch rowBatch, joined []JoinedRow, rejected []RejectedRow) error {
	var entries []numbered
	for _, row := range joined {
		entries = append(entries, numbered{int(row.Value) - batch.first})
	}
	for _, row := range rejected {
		entries = append(entries, numbered{row.Row})
	}
	if err := sortEntries(entries, batch.count); err != nil {
		return err
	}
	for _, row := range joined {
		row.Row = int(row.Value)
		row.Value = rows[row.Row].Value
		j.Values = append(j.Values, row)
	}
	for _, row := range rejected {
		row.Row += batch.first
		j.Rejected = append(j.Rejected, row)
	}
	return nil
}

// rejectRepeats does across batches what the server does within one.
func (c *Client) rejectRepeats(ctx context.Context, j *JoinedRows, rows []AreaRow) error {
	var repeats []AreaRow
	for _, row := range j.Rejected {
		if row.Reason == duplicateArea {
			repeats = append(repeats, rows[row.Row])
		}
	}
	codes, err := c.codesOf(ctx, j.BoundaryReleaseID, repeats)
	if err != nil {
		return err
	}
	uses := make(map[string]int)
	for _, code := range codes {
		uses[code]++
	}
	for _, row := range j.Values {
		uses[row.AreaCode]++
	}
	var kept []JoinedRow
	for _, row := range j.Values {
		if uses[row.AreaCode] == 1 {
			kept = append(kept, row)
		} else {
			j.Rejected = append(j.Rejected, RejectedRow{row.Row, rows[row.Row].Area, duplicateArea})
		}
	}
	j.Values = kept
	return nil
}
