package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

var authoritiesOnly = atlas.Scope{Geographies: []string{"localAuthority"}}

// somePostcodes returns up to 10,000 different postcodes.
func somePostcodes(n int) (postcodes []string) {
	for i := range n {
		postcodes = append(postcodes, fmt.Sprintf("LS%d %dA%c", i/100, i/10%10, 'A'+i%10))
	}
	return postcodes
}

func TestClientPostcode(t *testing.T) {
	c, srv := clientAndMock(t)
	found, _, err := c.Postcode(t.Context(), " zt11aa", atlas.Scope{})
	require.NoError(t, err)
	assert.Equal(t, []string{"ZT1 1AA", "terminated", "2020-06"}, []string{
		found.Postcode, found.Status, found.Terminated,
	})
	around, _, err := c.FindContaining(t.Context(), atlas.ContainsQuery{Position: atlas.Position{Point: *found.Point}})
	require.NoError(t, err)
	assert.Equal(t, around, found.Placements)

	require.NoError(t, errorOf(c.Postcode(t.Context(), "ZT1 1AA", atlas.Scope{})))
	assert.Len(t, srv.Requests(), 2, "spellings share a cache entry")
	assert.ErrorIs(t, errorOf(c.Postcode(t.Context(), "ZZ1 1AA", atlas.Scope{})), atlas.ErrNotFound)
}

func TestPostcodesGoAHundredAtATime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c, srv := clientAndMock(t)
		inputs := somePostcodes(1000)
		inputs = append(inputs, inputs[:150]...)
		results := allRows(t, c.Postcodes(t.Context(), inputs, authoritiesOnly))
		require.Len(t, results, len(inputs))
		for i, r := range results {
			if r.Err != nil || r.Input != inputs[i] || r.Postcode.Postcode != inputs[i] {
				t.Fatalf("%s gave %+v", inputs[i], r)
			}
		}
		assert.Len(t, srv.Requests(), 10)
	})
}

func TestPostcodesEachHaveTheirOwnOutcome(t *testing.T) {
	c, srv := clientAndMock(t)
	inputs := []string{
		"",
		"M1 1AE",
		" \t",
		"LS1",
		"BT1 1AA",
		"\ufeff",
		"ZZ1 1AA",
		"M1 1AE,LS1 1AA",
		"ZY1 1AA",
		"m11ae",
		"LS1 1AA",
	}
	results := allRows(t, c.Postcodes(t.Context(), inputs, atlas.Scope{}))
	assert.Len(t, srv.Requests(), 1)
	var statuses []string
	for i, r := range results {
		statuses = append(statuses, r.Status)
		assert.Equal(t, inputs[i], r.Input)
		assert.Equal(t, r.Status == "placed", r.Err == nil, r.Input)
		if r.Err == nil {
			alone, _, err := c.Postcode(t.Context(), r.Input, atlas.Scope{})
			require.NoError(t, err)
			assert.Equal(t, alone, r.Postcode)
		}
	}
	assert.Equal(t, []string{
		"invalid",
		"placed",
		"invalid",
		"invalid",
		"not-served",
		"invalid",
		"not-found",
		"invalid",
		"not-placed",
		"placed",
		"placed",
	}, statuses)
	assert.ErrorIs(t, results[6].Err, atlas.ErrNotFound)

	srv.ResetLog()
	assert.Len(t, allRows(t, c.Postcodes(t.Context(), []string{"", " ", "\ufeff"}, atlas.Scope{})), 3)
	assert.Empty(t, allRows(t, c.Postcodes(t.Context(), nil, atlas.Scope{})))
	assert.Empty(t, srv.Requests())
}

func TestPostcodesAreSentOnlyWhenDue(t *testing.T) {
	c, srv := clientAndMock(t)
	inputs := somePostcodes(100)
	for _, err := range c.Postcodes(t.Context(), somePostcodes(101), authoritiesOnly) {
		require.NoError(t, err)
		break
	}
	assert.Len(t, allRows(t, c.Postcodes(t.Context(), append([]string{"", "ls00aa"}, inputs...), authoritiesOnly)), 102)
	assert.Len(t, srv.Requests(), 2, "blanks and repeats take no room in a batch")

	srv.Inject(mockserver.Fault{Skip: 1, Status: http.StatusForbidden})
	results, err := collect(c.Postcodes(t.Context(), somePostcodes(250), authoritiesOnly))
	assert.ErrorIs(t, err, atlas.ErrForbidden)
	assert.Len(t, results, 100)
}

func TestPostcodesAreNeverGivenAnothersResult(t *testing.T) {
	resolve := func(entries string) ([]atlas.PostcodeResult, error) {
		return collect(
			clientReturning(t, `{"postcodes":`+entries+`}`).Postcodes(t.Context(), somePostcodes(2), authoritiesOnly),
		)
	}
	results, err := resolve(`[{"index":1,"status":"second"},{"index":0,"status":"first"}]`)
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "second"}, []string{results[0].Status, results[1].Status})

	for _, entries := range []string{
		`null`, `[{"index":0}]`, `[{"index":0},{"index":0}]`,
		`[{"index":0},{"index":2}]`, `[{"index":0},{"index":1},{"index":2}]`,
	} {
		results, err := resolve(entries)
		assert.ErrorContains(t, err, "do not match", entries)
		assert.Empty(t, results)
	}
}

func TestClientSearchPlaces(t *testing.T) {
	c, _ := clientAndMock(t)
	places, _, err := c.FindPlaces(t.Context(), atlas.PlaceQuery{Text: "Alderbeck", Limit: 2})
	require.NoError(t, err)
	require.Len(t, places, 2)
	assert.Equal(t, atlas.Place{
		Reference:        "localAuthority/E06000001",
		Kind:             "area",
		Name:             "Alderbeck",
		Geography:        "localAuthority",
		Code:             "E06000001",
		Match:            "exact",
		BoundaryReleases: []string{"2025-05-uk-bgc-v2", "2023-05-uk-bgc-v2"},
	}, places[0])
}

func TestNoErrorHoldsAPostcode(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, ":batch"):
			writePage(w, `{"postcodes":[{"index":0,"status":"not-served","detail":"BT1 1AA is withheld."},
				{"index":1,"status":"invalid","detail":"\"BT11A\" is not a postcode."}]}`, "")
		case strings.HasSuffix(path, "/value"):
			writeProblem(w, 422, `"title":"Place Not Served","detail":"Nothing answers for bt1 1aa."`)
		case strings.HasSuffix(path, "BT11AA"):
			writeProblem(w, 451, `"title":"Postcode Not Served","detail":"BT1 1AA is withheld."`)
		case strings.HasSuffix(path, "BT11A"):
			writeProblem(w, 400, `"detail":"\"BT11A\" is not a postcode."`)
		default:
			fmt.Fprint(w, "not JSON")
		}
	})
	ctx := t.Context()
	batch := allRows(t, c.Postcodes(ctx, []string{"BT1 1AA", "BT1 1A"}, atlas.Scope{}))
	notCovered := []error{
		batch[0].Err,
		errorOf(c.Postcode(ctx, "bt1 1aa", atlas.Scope{})),
		errorOf(c.Value(ctx, atlas.ValueQuery{Measure: "m", Place: "BT1 1AA"})),
	}
	others := []error{
		batch[1].Err,
		errorOf(c.Postcode(ctx, "BT1 1A", atlas.Scope{})),
		errorOf(c.Postcode(ctx, "BT1 1AB", atlas.Scope{})),
		errorOf(c.Series(ctx, atlas.SeriesQuery{Measure: "m", Place: "postcode/BT11AA"})),
	}
	for i, err := range append(notCovered, others...) {
		require.Error(t, err, i)
		assert.Equal(t, i < len(notCovered), errors.Is(err, atlas.ErrNotCovered), err)
		assert.NotContains(t, strings.ToUpper(err.Error()), "BT1")
	}
}

func TestASearchOfAMisspeltGeographyIsAnError(t *testing.T) {
	c, _ := clientAndMock(t)
	find := func(geography, release string) error {
		return errorOf(
			c.FindPlaces(t.Context(), atlas.PlaceQuery{
				Text: "Atlantis", Geography: geography, BoundaryRelease: release,
			}),
		)
	}
	require.NoError(t, find("ward", ""))
	assert.ErrorContains(t, find("wards", ""), "wards")
	assert.ErrorIs(t, find("ward", "1066"), atlas.ErrNotFound)
}
