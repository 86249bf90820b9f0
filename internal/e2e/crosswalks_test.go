package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientCrosswalks(t *testing.T) {
	c, _ := clientAndMock(t)
	crosswalks, _, err := c.Crosswalks(t.Context())
	require.NoError(t, err)
	x := crosswalks[0]
	assert.Equal(t, atlas.Crosswalk{
		ID: "constituency-2024-to-local-authority-2025", Method: "area-overlap", Quality: "derived", RecordCount: 650,
		From: atlas.CrosswalkSide{Geography: "constituency", BoundaryRelease: "2024-07-uk-bgc"},
		To:   atlas.CrosswalkSide{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2"},
	}, x)

	records := allRows(t, c.CrosswalkRecords(t.Context(), atlas.CrosswalkQuery{Crosswalk: x.ID}))
	require.Len(t, records, x.RecordCount)
	var pairs []atlas.CrosswalkRow
	var weights float64
	for _, r := range records {
		for _, to := range r.Targets {
			pairs = append(pairs, atlas.CrosswalkRow{
				SourceCode:   r.Source.Code,
				SourceLabels: r.Source.Labels,
				TargetCode:   to.Code,
				TargetLabels: to.Labels,
				Weight:       to.Weight,
			})
			weights += to.Weight
		}
	}
	assert.InDelta(t, len(records), weights, 0.001)
	assert.Equal(t, pairs, allRows(t, atlas.LookupRows[atlas.CrosswalkRow](t.Context(), c, "crosswalk-"+x.ID)))
	assert.Equal(t, records[9:10],
		allRows(t, c.CrosswalkRecords(t.Context(), atlas.CrosswalkQuery{
			Crosswalk: x.ID, Source: records[9].Source.Code,
		})))
}

func TestAPathWithNoEndsHasThoseOfItsAnswer(t *testing.T) {
	c := clientReturning(t, `{"from":{"geography":"ward","boundaryRelease":"a"},
		"to":{"geography":"region","boundaryRelease":"b"},"paths":[{"id":"p"}]}`)
	q := atlas.PathQuery{
		From: atlas.BoundaryReleaseID{Geography: "ward", BoundaryRelease: "a"},
		To:   atlas.BoundaryReleaseID{Geography: "region", BoundaryRelease: "b"},
	}
	found, _, err := c.CrosswalkPaths(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, []atlas.CrosswalkPath{{ID: "p", From: q.From, To: q.To}}, found.Paths)
}
