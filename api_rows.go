package atlas

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/internal/plain"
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
			return nil, invalidf("atlas: the row for %.40q is longer than the %d bytes of a request", row.Area,
				maxPostedBytes)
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

func postRows[T any](ctx context.Context, c *Client, r request, batch rowBatch) (T, error) {
	data, _, err := fetch[T](ctx, c, r.post(RawBody{ContentType: "text/csv", Data: batch.csv}))
	return data, err
}

// codesOf returns the code of each row, for rows that are known to name one
// area each. It is how a repeat is found when the two rows are in different
// batches. Only names cost a request.
func (c *Client) codesOf(ctx context.Context, in BoundaryReleaseID, rows []AreaRow) ([]string, error) {
	codes := make([]string, len(rows))
	names := make([]AreaRow, len(rows))
	for i, row := range rows {
		codes[i] = strings.ToUpper(strings.TrimSpace(row.Area))
		if !areaCode.MatchString(codes[i]) {
			names[i] = row
		}
	}
	v, err := c.ValidateAreas(ctx,
		ValidateQuery{Geography: in.Geography, BoundaryRelease: in.BoundaryRelease, Rows: names})
	for i, result := range v.Results {
		codes[i] = cmp.Or(result.Area.Code, codes[i])
	}
	return codes, err
}

// ValidateQuery is a column of area codes or names.
type ValidateQuery struct {
	Geography       string // by default that of the release which fits the most rows
	BoundaryRelease string // it needs Geography, whose latest is the default
	Rows            []AreaRow
}

// Validation says which area each row of a [ValidateQuery] names.
type Validation struct {
	BoundaryReleaseID                     // that the rows were read in; zero if none fits
	TiedWith          []BoundaryReleaseID // with no Geography, the other releases that fit as well
	Results           []AreaResult        // one for each row, in order
}

// AreaResult is the outcome for one row of [Client.ValidateAreas].
type AreaResult struct {
	Input AreaRow
	// Status is "valid" for a code and "matched" for a name. Otherwise a code is
	// "superseded", "not-yet-current", "absent-from-release", "other-geography",
	// "malformed-code" or "unknown", a name is "ambiguous" or "unmatched", and a
	// blank is "empty".
	Status     string
	Area       Area                // if Err is nil
	Match      string              // how a name matched: "exact", "alias" or "exact-without-title"
	Candidates []Area              // of an ambiguous name
	FoundIn    []BoundaryReleaseID // other releases that have the code or name
	Err        error               // it matches ErrAmbiguous, ErrNotFound or ErrInvalidInput
}

// ValidateAreas matches any number of codes and names to the areas of one
// boundary release. Nothing is guessed: a name matches exactly, by an alias,
// or without a title such as "City of". Repeats are sent once, and blanks not
// at all. It costs 10 tokens for each megabyte, which is 100,000 codes. With no
// Geography, a megabyte that fits another release better is sent twice.
func (c *Client) ValidateAreas(ctx context.Context, q ValidateQuery) (Validation, error) {
	var distinct []AreaRow
	position := make(map[AreaRow]int)
	for _, row := range q.Rows {
		row.Value = 0
		if _, seen := position[row]; !seen && strings.TrimSpace(row.Area) != "" {
			position[row] = len(distinct)
			distinct = append(distinct, row)
		}
	}
	_, v, err := begin(ctx, func(ctx context.Context) (Validation, error) {
		return c.validate(ctx, BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.BoundaryRelease}, distinct)
	})
	if err != nil {
		return Validation{}, err
	}
	results := make([]AreaResult, len(q.Rows))
	blank := validated{Status: "empty"}.result(v.BoundaryReleaseID)
	for i, row := range q.Rows {
		results[i] = blank
		if j, sent := position[AreaRow{Area: row.Area, Parent: row.Parent}]; sent {
			results[i] = v.Results[j]
		}
		results[i].Input = row
	}
	v.Results = results
	return v, nil
}

func (c *Client) validate(ctx context.Context, in BoundaryReleaseID, rows []AreaRow) (Validation, error) {
	batches, err := splitRows(rows, false)
	if err == nil && in.Geography != "" && len(rows) > 0 {
		in, err = c.exact(ctx, in)
	}
	if err != nil {
		return Validation{}, err
	}
	answers := make([]validateAnswer, len(batches))
	for i, batch := range batches {
		if answers[i], err = c.validateBatch(ctx, in, batch); err != nil {
			return Validation{}, err
		}
	}
	v := Validation{BoundaryReleaseID: in}
	if in.Geography == "" {
		v = bestFit(answers)
	}
	for i, answer := range answers {
		if in.Geography == "" && answer.Likely.BoundaryReleaseID != v.BoundaryReleaseID {
			if answer, err = c.validateBatch(ctx, v.BoundaryReleaseID, batches[i]); err != nil {
				return Validation{}, err
			}
		}
		for _, value := range answer.Values {
			v.Results = append(v.Results, value.result(v.BoundaryReleaseID))
		}
	}
	return v, nil
}

// validateAnswer is the answer for one batch. It has fits if no release was named.
type validateAnswer struct {
	Values     []validated
	Verdict    string
	Likely     releaseFit
	Candidates []releaseFit
}

// A releaseFit is how many of a batch's rows a release has.
type releaseFit struct {
	BoundaryReleaseID
	Resolved int
	TiedWith []BoundaryReleaseID
}

func (c *Client) validateBatch(ctx context.Context, in BoundaryReleaseID, batch rowBatch) (validateAnswer, error) {
	r := route("/areas:validate").with("geography", in.Geography).with("release", in.BoundaryRelease)
	answer, err := postRows[validateAnswer](ctx, c, r, batch)
	if answer.Verdict == "unmatched" { // no release fits, and no value is listed
		answer.Values = make([]validated, batch.count)
		for i := range answer.Values {
			answer.Values[i] = validated{numbered: numbered{Index: i}, Status: "unmatched"}
		}
	}
	return answer, cmp.Or(err, sortEntries(answer.Values, batch.count))
}

// bestFit returns the release that has the most rows of all the batches. Of
// several, it is the one that the server put first.
func bestFit(answers []validateAnswer) Validation {
	if len(answers) == 1 {
		return Validation{BoundaryReleaseID: answers[0].Likely.BoundaryReleaseID, TiedWith: answers[0].Likely.TiedWith}
	}
	var releases []BoundaryReleaseID
	resolved := make(map[BoundaryReleaseID]int)
	for _, answer := range answers {
		fits := []releaseFit{answer.Likely}
		for _, tied := range answer.Likely.TiedWith { // there may be more of these than of candidates
			fits = append(fits, releaseFit{BoundaryReleaseID: tied, Resolved: answer.Likely.Resolved})
		}
		counted := make(map[BoundaryReleaseID]bool)
		for _, fit := range append(fits, answer.Candidates...) {
			id := fit.BoundaryReleaseID
			if counted[id] || fit.Resolved == 0 {
				continue
			}
			if resolved[id] == 0 {
				releases = append(releases, id)
			}
			counted[id] = true
			resolved[id] += fit.Resolved
		}
	}
	if len(releases) == 0 {
		return Validation{}
	}
	best := slices.MaxFunc(releases, func(a, b BoundaryReleaseID) int { return resolved[a] - resolved[b] })
	tied := keep(releases, func(id BoundaryReleaseID) bool { return id != best && resolved[id] == resolved[best] })
	return Validation{BoundaryReleaseID: best, TiedWith: tied}
}

// validated is an [AreaResult] as the server writes it.
type validated struct {
	numbered
	Status, Match, Detail string
	Area                  Area
	Candidates            []Area
	MatchesIn             []string
	PresentIn             []struct{ BoundaryRelease string }
	HeldBy                []struct {
		Geography        string
		BoundaryReleases []string
	}
}

func (v validated) result(in BoundaryReleaseID) AreaResult {
	r := AreaResult{Status: v.Status, Match: v.Match, Candidates: in.areas(v.Candidates)}
	foundIn := func(geography string, releases ...string) {
		for _, release := range releases {
			r.FoundIn = append(r.FoundIn, BoundaryReleaseID{Geography: geography, BoundaryRelease: release})
		}
	}
	foundIn(in.Geography, v.MatchesIn...)
	for _, other := range v.PresentIn {
		foundIn(in.Geography, other.BoundaryRelease)
	}
	for _, other := range v.HeldBy {
		foundIn(other.Geography, other.BoundaryReleases...)
	}
	switch why := plain.Text(cmp.Or(v.Detail, v.Status)); v.Status {
	case "valid", "matched":
		r.Area = in.area(v.Area)
	case "ambiguous":
		r.Err = errorf(ErrAmbiguous, "%d areas have this name", len(v.Candidates))
	case "empty", "malformed-code":
		r.Err = invalidf("%s", why)
	default:
		r.Err = errorf(ErrNotFound, "no such area: %s", why)
	}
	return r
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
	ctx = onerelease.Pin(ctx)
	counts := make(map[string]ConvertedCount)
	for _, batch := range batches {
		part, err := postRows[struct {
			ConvertedCounts
			Records []struct {
				ConvertedCount
				Coverage struct{ SourceCount int }
			}
		}](ctx, c, r, batch)
		if rejected := rejectedBy(err, batch); rejected != nil {
			return rejectCounts(rejected)
		}
		if err != nil {
			return ConvertedCounts{}, err
		}
		all.From = part.From
		all.To = part.To
		all.InputTotal += part.InputTotal
		all.OutputTotal += part.OutputTotal
		if all.Method == "" || part.Method != "exact" {
			all.Method = part.Method
		}
		for _, record := range part.Records {
			sum := counts[record.AreaCode]
			counts[record.AreaCode] = ConvertedCount{
				AreaCode:        record.AreaCode,
				Value:           sum.Value + record.Value,
				InputAreaCount:  sum.InputAreaCount + record.InputAreaCount,
				SourceAreaCount: record.Coverage.SourceCount,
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
	err := invalidf("atlas: nothing was converted: row %d, %.100q, is rejected as %q",
		first.Row, first.Area, first.Reason)
	return ConvertedCounts{Rejected: rows}, err
}

func notCounts(rows []AreaRow) (rejected []RejectedRow) {
	for i, row := range rows {
		if row.Value < 0 || math.IsNaN(row.Value) || math.IsInf(row.Value, 0) {
			rejected = append(rejected, RejectedRow{Row: i, Area: row.Area, Reason: "not-a-count"})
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
			rejected = append(rejected, RejectedRow{Row: i, Area: rows[i].Area, Reason: duplicateArea})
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
		rows[i].Value = float64(i) // send the row's index as the value, to match answers to rows
	}
	batches, err := splitRows(rows, true)
	if err != nil {
		return JoinedRows{}, err
	}
	j := JoinedRows{BoundaryReleaseID: BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.BoundaryRelease}}
	ctx = onerelease.Pin(ctx)
	areas := 0
	for _, batch := range batches {
		r := route("/boundary-releases/{geography}/{release}:join", q.Geography, orLatest(q.BoundaryRelease))
		data, err := postRows[struct {
			BoundaryRelease struct{ Geography, Release string }
			Layer           string
			Summary         struct{ AreasWithoutValue int }
			Values          []JoinedRow
			Unjoined        []RejectedRow
		}](ctx, c, r, batch)
		if err != nil {
			return JoinedRows{}, err
		}
		j.BoundaryReleaseID = BoundaryReleaseID{
			Geography:       data.BoundaryRelease.Geography,
			BoundaryRelease: data.BoundaryRelease.Release,
		}
		j.Layer = data.Layer
		areas = data.Summary.AreasWithoutValue + len(data.Values)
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
			j.Rejected = append(j.Rejected, RejectedRow{Row: row.Row, Area: rows[row.Row].Area, Reason: duplicateArea})
		}
	}
	j.Values = kept
	return nil
}
