package atlas

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
)

// ConvertQuery picks one period of a measure that adds up, and the way to other
// areas. The server picks none of these but the Dimensions.
type ConvertQuery struct {
	Measure    string
	Geography  string // of the source
	CodeYear   int
	Period     string
	Dimensions map[string]string
	Crosswalk  string // the id of a [Crosswalk],
	Path       string // or else of a [CrosswalkPath]
	ListOptions
}

// ConvertedValue is a measure's figure on an area that it is not published for.
type ConvertedValue struct {
	BoundaryReleaseID         // of the area
	AreaCode          string  `json:"areaCode"`
	Period            string  `json:"period"`
	Value             float64 `json:"value"`
	InputAreaCount    int     `json:"inputAreaCount"` // the source areas that went into it
	Method            string  `json:"method"`         // "exact", or an estimate: "area-weighted" or "population-weighted"
}

// Convert lists a measure's figures moved onto other areas, with their total
// kept. [Client.CrosswalkPaths] finds the ways between two releases. It costs 1
// token for 500 areas.
func (c *Client) Convert(ctx context.Context, q ConvertQuery) iter.Seq2[ConvertedValue, error] {
	r := route("/data/{measure}/convert", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).with("crosswalk", q.Crosswalk).with("path", q.Path)
	type head struct {
		Period          string
		TargetGeography struct{ Type, BoundaryRelease string }
		Conversion      struct{ Method string }
	}
	return records(c.pages(ctx, r, q.ListOptions), func(page head, v ConvertedValue) ConvertedValue {
		v.Geography, v.BoundaryRelease = page.TargetGeography.Type, page.TargetGeography.BoundaryRelease
		v.Period, v.Method = page.Period, page.Conversion.Method
		return v
	})
}

// CountQuery is the caller's counts for the areas that a crosswalk starts from.
type CountQuery struct {
	Crosswalk string
	// Weighting allows a count to be split between areas, which makes it an
	// estimate. It must be the Basis of the crosswalk's [Weighting].
	Weighting string
	Rows      []AreaRow
}

// ConvertedCounts is the caller's counts on the other side of a crosswalk.
type ConvertedCounts struct {
	From        BoundaryReleaseID `json:"from"`
	To          BoundaryReleaseID `json:"to"`
	Method      string            `json:"method"` // as for a [ConvertedValue]
	InputTotal  float64           `json:"inputTotal"`
	OutputTotal float64           `json:"outputTotal"`
	Counts      []ConvertedCount  `json:"counts"`             // by code; an area that no row reaches is left out
	Rejected    []RejectedRow     `json:"rejected,omitempty"` // set only with an error
}

// ConvertedCount is the count for one area. It is only a part of the area's if
// InputAreaCount is less than SourceAreaCount.
type ConvertedCount struct {
	AreaCode        string  `json:"areaCode"`
	Value           float64 `json:"value"`
	InputAreaCount  int     `json:"inputAreaCount"`  // the rows that went into it
	SourceAreaCount int     `json:"sourceAreaCount"` // the areas that the crosswalk maps to it
}

// ConvertCounts moves any number of the caller's counts through a crosswalk.
// Each row must name an area of its own and have a value of at least 0. If any
// does not, nothing is converted: the error matches [ErrInvalidInput], and the
// result's Rejected has the first such rows. It costs 10 tokens for about
// 60,000 codes.
func (c *Client) ConvertCounts(ctx context.Context, q CountQuery) (ConvertedCounts, error) {
	if rejected := notCounts(q.Rows); rejected != nil {
		return rejectCounts(rejected)
	}
	batches, err := splitRows(q.Rows, true)
	if err != nil {
		return ConvertedCounts{}, err
	}
	r := route("/crosswalks/{crosswalk}:convert", q.Crosswalk).with("semantics", "count").with("weighting", q.Weighting)
	var all ConvertedCounts
	release, counts := "", make(map[string]ConvertedCount)
	for _, batch := range batches {
		part, err := postRows[struct {
			ConvertedCounts
			Records []struct {
				ConvertedCount
				Coverage struct{ SourceCount int }
			}
		}](ctx, c, r, batch, &release)
		if rejected := rejectedBy(err, batch); rejected != nil {
			return rejectCounts(rejected)
		}
		if err != nil {
			return ConvertedCounts{}, err
		}
		all.From, all.To = part.From, part.To
		all.InputTotal += part.InputTotal
		all.OutputTotal += part.OutputTotal
		if all.Method == "" || part.Method != "exact" {
			all.Method = part.Method
		}
		for _, record := range part.Records {
			sum := counts[record.AreaCode]
			counts[record.AreaCode] = ConvertedCount{
				record.AreaCode, sum.Value + record.Value, sum.InputAreaCount + record.InputAreaCount, record.Coverage.SourceCount,
			}
		}
	}
	if len(batches) > 1 {
		codes, err := c.codesOf(ctx, all.From, q.Rows)
		if err != nil {
			return ConvertedCounts{}, err
		}
		if rejected := repeated(q.Rows, codes); rejected != nil {
			return rejectCounts(rejected)
		}
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		all.Counts = append(all.Counts, counts[code])
	}
	return all, nil
}

func rejectCounts(rows []RejectedRow) (ConvertedCounts, error) {
	first := rows[0]
	return ConvertedCounts{Rejected: rows}, invalidf("atlas: nothing was converted: row %d, %.100q, is rejected as %q", first.Row, first.Area, first.Reason)
}

func notCounts(rows []AreaRow) (rejected []RejectedRow) {
	for i, row := range rows {
		if row.Value < 0 || math.IsNaN(row.Value) || math.IsInf(row.Value, 0) {
			rejected = append(rejected, RejectedRow{i, row.Area, "not-a-count"})
		}
	}
	return rejected
}

func repeated(rows []AreaRow, codes []string) (rejected []RejectedRow) {
	uses := make(map[string]int, len(codes))
	for _, code := range codes {
		uses[code]++
	}
	for i, code := range codes {
		if uses[code] > 1 {
			rejected = append(rejected, RejectedRow{i, rows[i].Area, duplicateArea})
		}
	}
	return rejected
}

// rejectedBy returns the rows of a batch that an error blames.
func rejectedBy(err error, batch rowBatch) []RejectedRow {
	var problem struct{ Rejected []RejectedRow }
	refusal, ok := errors.AsType[*Error](err)
	if !ok || json.Unmarshal(refusal.Problem, &problem) != nil || len(problem.Rejected) == 0 {
		return nil
	}
	for i := range problem.Rejected {
		problem.Rejected[i].Row += batch.first
	}
	return problem.Rejected
}
