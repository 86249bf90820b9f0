package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

const rigAuthorities = "areas-localAuthority-2025-05-uk-bgc-v2"

func TestClientLookups(t *testing.T) {
	c, srv := clientAndMock(t)
	lookups, _, err := c.Lookups(t.Context())
	require.NoError(t, err)
	l := lookups[0]
	assert.Equal(t, []string{"areas-constituency-2024-07-uk-bgc", "area-identities", "aliases", "string[]"}, []string{l.ID, l.Kind, l.Columns[4].Name, l.Columns[4].Type})
	assert.Equal(t, 650, l.RowCount)
	f, err := l.File(atlas.CSV)
	require.NoError(t, err)
	assert.Equal(t, []string{"/v1/lookups/" + l.ID + "?format=csv", srv.Release()}, []string{f.Href, f.Release})
}

func TestLookupRowsAreThoseOfTheListing(t *testing.T) {
	c, srv := clientAndMock(t, rigDisk(t, t.TempDir()))
	want := allRows(t, c.Areas(t.Context(), atlas.AreaQuery{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2"}))
	require.Len(t, want, 361)
	for _, tokens := range []int{2, 0} {
		srv.ResetLog()
		rows := allRows(t, atlas.LookupRows[atlas.Area](t.Context(), c, rigAuthorities))
		assert.Equal(t, fmt.Sprintf("%q", want), fmt.Sprintf("%q", rows)) // no aliases may be nil or empty
		assert.Equal(t, tokens, srv.Spent())
	}
	for area, err := range atlas.LookupRows[atlas.Area](t.Context(), c, rigAuthorities) {
		require.NoError(t, err)
		assert.Equal(t, want[0].ID(), area.ID())
		break
	}
}

func TestLookupRowsFail(t *testing.T) {
	c, srv := clientAndMock(t)
	_, err := collect(atlas.LookupRows[atlas.Area](t.Context(), c, "nothing"))
	assert.ErrorIs(t, err, atlas.ErrNotFound)
	_, err = collect(atlas.LookupRows[int](t.Context(), c, rigAuthorities))
	assert.ErrorContains(t, err, "cannot unmarshal")

	srv.Inject(mockserver.Fault{Route: "/lookups/*", Body: mockserver.Corrupt})
	rows, err := collect(atlas.LookupRows[atlas.Area](t.Context(), c, rigAuthorities))
	assert.ErrorIs(t, err, atlas.ErrCorrupt)
	assert.Empty(t, rows)
}

func TestLookupRowsOfALookupThatIsOnlyCSV(t *testing.T) {
	c, srv := clientAndMock(t)
	onlyCSV := clientOf(t, srv, rewritingAnswers(srv, "/v1/lookups", strings.NewReplacer(`"ndjson":{`, `"other":{`).Replace))
	for _, id := range []string{rigAuthorities, "crosswalk-constituency-2024-to-local-authority-2025"} {
		want := allRows(t, atlas.LookupRows[map[string]any](t.Context(), c, id))
		assert.Equal(t, want, allRows(t, atlas.LookupRows[map[string]any](t.Context(), onlyCSV, id)))
		assert.Equal(t, "csv", loggedParameter(srv, "format")[len(srv.Requests())-1])
	}
}
