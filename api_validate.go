package atlas

import (
	"cmp"
	"context"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// ValidateQuery is a column of area codes or names.
type ValidateQuery struct {
	Geography       string // by default the server picks the release that fits the most rows
	BoundaryRelease string // it needs Geography, whose latest is the default
	Rows            []AreaRow
}

// Validation says which area each row of a [ValidateQuery] names.
type Validation struct {
	BoundaryReleaseID                     // that the rows were read in; zero if the server found none that fits
	TiedWith          []BoundaryReleaseID // releases that fit as well as the one that the server picked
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
// at all. It costs 10 tokens for each megabyte, which is 100,000 codes.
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
	v, err := c.validate(ctx, BoundaryReleaseID{q.Geography, q.BoundaryRelease}, distinct)
	if err != nil {
		return Validation{}, err
	}
	results, blank := make([]AreaResult, len(q.Rows)), validated{Status: "empty"}.result(v.BoundaryReleaseID)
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
	v, release := Validation{BoundaryReleaseID: in}, ""
	for _, batch := range batches {
		r := route("/areas:validate").with("geography", v.Geography).with("release", v.BoundaryRelease)
		data, err := postRows[struct {
			Values  []validated
			Verdict string
			Likely  *Validation
		}](ctx, c, r, batch, &release)
		if err != nil {
			return Validation{}, err
		}
		if data.Likely != nil { // which the later batches are held to
			v.BoundaryReleaseID, v.TiedWith = data.Likely.BoundaryReleaseID, data.Likely.TiedWith
		}
		if data.Verdict == "unmatched" { // no release fits, and no value is listed
			data.Values = make([]validated, batch.count)
			for i := range data.Values {
				data.Values[i] = validated{numbered: numbered{i}, Status: "unmatched"}
			}
		}
		if err := sortEntries(data.Values, batch.count); err != nil {
			return Validation{}, err
		}
		for _, value := range data.Values {
			v.Results = append(v.Results, value.result(v.BoundaryReleaseID))
		}
	}
	return v, nil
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
			r.FoundIn = append(r.FoundIn, BoundaryReleaseID{geography, release})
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
