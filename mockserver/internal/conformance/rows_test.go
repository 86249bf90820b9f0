//go:build !race

package conformance_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func rows(t *check) {
	ctx, c, ward, authority := t.Context(), t.c, t.at(wards), t.at(authorities)
	own := []atlas.AreaRow{
		{
			Area:  " " + strings.ToLower(ward.Code),
			Value: 1e21,
		},
		{Area: ward.Name, Parent: authority.Name},
		{},
		{Area: "Nowhere, \"really\"\nat all"},
		{Area: authority.Code},
		{Area: "E1"},
	}
	v := whole(
		c.ValidateAreas(ctx, atlas.ValidateQuery{Geography: "ward", BoundaryRelease: wards.BoundaryRelease, Rows: own}),
	).ok(t)
	for i, want := range []error{
		nil, nil, atlas.ErrInvalidInput, atlas.ErrNotFound, atlas.ErrNotFound, atlas.ErrInvalidInput,
	} {
		assert.ErrorIs(t, v.Results[i].Err, want, i)
		assert.Equal(t, own[i], v.Results[i].Input)
	}
	assert.Equal(t, []atlas.Area{ward, ward}, []atlas.Area{v.Results[0].Area, v.Results[1].Area})
	assert.Contains(t, v.Results[4].FoundIn, authorities)

	guess := whole(c.ValidateAreas(ctx, atlas.ValidateQuery{Rows: own[4:]})).ok(t)
	assert.Equal(t, "localAuthority", guess.Geography)
	assert.Contains(t, guess.TiedWith, authorities)
	lost := whole(c.ValidateAreas(ctx, atlas.ValidateQuery{Rows: own[2:4]})).ok(t)
	assert.Equal(t, []string{"", "empty", "unmatched"},
		[]string{lost.Geography, lost.Results[0].Status, lost.Results[1].Status})

	joined := whole(c.JoinRows(ctx, atlas.JoinRowsQuery{
		Geography: "localAuthority",
		Rows:      []atlas.AreaRow{{Area: "Nowhere"}, {Area: authority.Name, Value: 2.5}, {}},
	})).ok(t)
	assert.Equal(t, []atlas.JoinedRow{
		{Row: 1, FeatureID: joined.Values[0].FeatureID, AreaCode: authority.Code, Name: authority.Name, Value: 2.5},
	}, joined.Values)
	assert.Equal(t, []atlas.RejectedRow{{Row: 0, Area: "Nowhere", Reason: "unmatched"}, {Row: 2, Reason: "empty"}},
		joined.Rejected)
	assert.Equal(t, 360, joined.AreasWithoutValue)

	counts := whole(c.ConvertCounts(ctx, atlas.CountQuery{Crosswalk: wardsToAuthorities, Rows: own[:1]})).ok(t)
	children := one(c.AreaChildren(ctx, authority.ID(), "ward")).ok(t)
	assert.Equal(t, atlas.ConvertedCounts{
		From:        wards,
		To:          authorities,
		Method:      "exact",
		InputTotal:  1e21,
		OutputTotal: 1e21,
		Counts: []atlas.ConvertedCount{
			{AreaCode: authority.Code, Value: 1e21, InputAreaCount: 1, SourceAreaCount: len(children)},
		},
	}, counts)
	refused, err := c.ConvertCounts(ctx, atlas.CountQuery{Crosswalk: wardsToAuthorities, Rows: own[1:3]})
	assert.ErrorIs(t, err, atlas.ErrInvalidInput)
	assert.Equal(t, []atlas.RejectedRow{{Row: 1, Reason: "empty"}}, whole(refused, nil).ok(t).Rejected)

	const overlap = "constituency-2024-07-uk-bgc-to-local-authority-2024-05-uk-bgc-area-overlap"
	split := find(t, all(c.CrosswalkRecords(ctx, atlas.CrosswalkQuery{Crosswalk: overlap})).ok(t),
		func(r atlas.CrosswalkRecord) bool { return len(r.Targets) > 1 })
	basis := one(c.DescribeCrosswalk(ctx, atlas.CrosswalkQuery{Crosswalk: overlap})).ok(t).Weighting.Basis
	counts = whole(c.ConvertCounts(ctx,
		atlas.CountQuery{
			Crosswalk: overlap, Weighting: basis, Rows: []atlas.AreaRow{{Area: split.Source.Code, Value: 100}},
		})).ok(t)
	assert.Equal(t, "area-weighted", counts.Method)
	assert.InDelta(t, 100, total(counts.Counts, func(c atlas.ConvertedCount) float64 { return c.Value }), 1e-6)
}

func sharedNames(t *check) {
	require.NoError(t, t.srv.LoadFixtures(mockserver.Fixtures{Areas: []mockserver.AreaFixture{
		{Geography: "ward", Code: "E05000001", Name: "Abbey"}, {Geography: "ward", Code: "E05000025", Name: "Abbey"},
	}}))
	q := atlas.ValidateQuery{
		Geography: "ward",
		Rows:      []atlas.AreaRow{{Area: "Abbey"}, {Area: "Abbey", Parent: "Brambourne"}},
	}
	results := whole(t.c.ValidateAreas(t.Context(), q)).ok(t).Results
	assert.ErrorIs(t, results[0].Err, atlas.ErrAmbiguous)
	require.Len(t, results[0].Candidates, 2)
	assert.Equal(t, "E05000025", results[1].Area.Code)
	assert.Contains(t, results[0].Candidates, results[1].Area)
}

const sampleCrosswalk = "ward-2024-to-local-authority-2025"

// padded returns rows of which only two fit in a request. The server ignores a
// blank parent.
func padded(rows []atlas.AreaRow) []atlas.AreaRow {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].Parent = strings.Repeat(" ", 340_000+i)
	}
	return rows
}

func TestSplitRowsGiveWhatOneRequestWould(t *testing.T) {
	srv := start(t, mockserver.Sample)
	ctx, c := t.Context(), connect(t, srv)
	const a, b, far, name = "E05000025", "E05000026", "E05000100", "Brambourne North" // the name is a's
	for _, areas := range [][]string{
		{name, b, far},
		{a, b, far, "Nowhere", "e05000027"},
		{a, b, far, " e05000025"},
		{a, b, name},
		{name, name, far, b, a},
	} {
		var own []atlas.AreaRow
		for i, area := range areas {
			own = append(own, atlas.AreaRow{Area: area, Value: float64(i + 1)})
		}
		run := func(rows []atlas.AreaRow) []any {
			v, err := c.ValidateAreas(ctx, atlas.ValidateQuery{Geography: "ward", Rows: rows})
			require.NoError(t, err)
			for i := range v.Results {
				v.Results[i].Input.Parent = ""
			}
			return []any{
				v,
				whole(c.JoinRows(ctx, atlas.JoinRowsQuery{Geography: "ward", Rows: rows})),
				whole(c.ConvertCounts(ctx, atlas.CountQuery{Crosswalk: sampleCrosswalk, Rows: rows})).value,
			}
		}
		want := run(own)
		srv.ResetLog()
		got := run(padded(own))
		assert.Greater(t, srv.Spent(), 50, "each job is split")
		// It stops at the first batch that has any.
		if rejected := got[2].(atlas.ConvertedCounts).Rejected; rejected != nil {
			assert.Subset(t, want[2].(atlas.ConvertedCounts).Rejected, rejected)
			want = want[:2]
			got = got[:2]
		}
		assert.Equal(t, want, got, areas)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSplitRowsFitTheProxyAndOneRelease(t *testing.T) {
	srv := start(t, mockserver.Sample)
	c, err := atlas.NewClient(atlas.WithBaseURL(srv.URL),
		atlas.WithBaseTransport(transportFunc(func(r *http.Request) (*http.Response, error) {
			assert.Less(t, r.ContentLength, int64(1<<20))
			defer srv.Publish()
			return srv.Transport().RoundTrip(r)
		})))
	require.NoError(t, err)
	rows := padded([]atlas.AreaRow{{Area: "E05000001"}, {Area: "E05000002"}, {Area: "E05000003"}, {Area: "E05000004"}})
	_, err = c.ConvertCounts(t.Context(), atlas.CountQuery{Crosswalk: sampleCrosswalk, Rows: rows})
	assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
}
