package atlas

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// AreaRow is a row of the caller's own table.
type AreaRow struct {
	Area   string  // a code or a name
	Parent string  // optional: the code or name of an area around it, to tell shared names apart
	Value  float64 // not used by [Client.ValidateAreas]
}

// RejectedRow is an [AreaRow] that could not be used.
type RejectedRow struct {
	Row    int    `json:"index"` // its index in the query's Rows
	Area   string `json:"area"`
	Reason string `json:"reason"` // the Status of an [AreaResult], "duplicate-area" or "not-a-count"
}

const duplicateArea = "duplicate-area"

// The service reads 250,000 rows and 8 MiB at once, but the proxy in front of
// it has the default limit of 1 MiB.
const (
	maxPostedRows  = 250_000
	maxPostedBytes = 1_000_000
)

// A rowBatch is the body of one request, for rows[first:first+count].
type rowBatch struct {
	first, count int
	csv          []byte
}

// splitRows writes rows as CSV, which fits twice as many in a request as JSON.
func splitRows(rows []AreaRow, withValues bool) ([]rowBatch, error) {
	withParents := slices.ContainsFunc(rows, func(row AreaRow) bool { return row.Parent != "" })
	var line bytes.Buffer
	w := csv.NewWriter(&line)
	encode := func(area, parent, value string) []byte {
		cells := []string{area}
		if withParents {
			cells = append(cells, parent)
		}
		if withValues {
			cells = append(cells, value)
		}
		line.Reset()
		_ = w.Write(cells) // to a buffer
		w.Flush()
		return line.Bytes()
	}
	header := bytes.Clone(encode("area", "parent", "value"))

	var batches []rowBatch
	var last *rowBatch
	for i, row := range rows {
		text := encode(row.Area, row.Parent, strconv.FormatFloat(row.Value, 'g', -1, 64))
		if len(header)+len(text) > maxPostedBytes {
			return nil, invalidf("atlas: the row for %.40q is longer than the %d bytes of a request", row.Area, maxPostedBytes)
		}
		if last == nil || last.count == maxPostedRows || len(last.csv)+len(text) > maxPostedBytes {
			batches = append(batches, rowBatch{first: i, csv: bytes.Clone(header)})
			last = &batches[len(batches)-1]
		}
		last.csv = append(last.csv, text...)
		last.count++
	}
	return batches, nil
}

// postRows sends a batch. All of a job's batches share *release, so that their
// answers are of the same data.
func postRows[T any](ctx context.Context, c *Client, r request, batch rowBatch, release *string) (T, error) {
	data, resp, err := fetch[T](ctx, c, r.post(RawBody{ContentType: "text/csv", Data: batch.csv}))
	if err != nil {
		return data, err
	}
	*release = cmp.Or(*release, resp.Release)
	if resp.Release != *release {
		return data, resp.fault(fmt.Errorf("%w between two batches of rows", ErrReleaseChanged))
	}
	return data, nil
}

var areaCode = regexp.MustCompile(`^[A-Z]\d{8}$`)

// codesOf returns the code of each row, for rows that are known to name one
// area each. It is how a repeat is found when the two rows are in different
// batches. Only names cost a request.
func (c *Client) codesOf(ctx context.Context, in BoundaryReleaseID, rows []AreaRow) ([]string, error) {
	codes, names := make([]string, len(rows)), make([]AreaRow, len(rows))
	for i, row := range rows {
		codes[i] = strings.ToUpper(strings.TrimSpace(row.Area))
		if !areaCode.MatchString(codes[i]) {
			names[i] = row
		}
	}
	v, err := c.ValidateAreas(ctx, ValidateQuery{Geography: in.Geography, BoundaryRelease: in.BoundaryRelease, Rows: names})
	for i, result := range v.Results {
		codes[i] = cmp.Or(result.Area.Code, codes[i])
	}
	return codes, err
}
