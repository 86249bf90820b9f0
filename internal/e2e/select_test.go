package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// residents has dimensions that are alternatives, one of them with a subtotal.
const residents = `{"id": "residents", "defaults": {"home": "total"},
	"dimensions": [
		{"id": "health", "total": "total", "members": [{"code": "total"}, {"code": "good", "parent": "total"},
		{"code": "bad", "parent": "total"},
			{"code": "quite-bad", "parent": "bad"}, {"code": "very-bad", "parent": "bad"}]},
		{"id": "home", "total": "total", "members": [{"code": "total"}, {"code": "household"}]},
		{"id": "age", "members": [{"code": "young"}, {"code": "old"}]}],
	"series": [
		{"dimensions": {"health": "total"}, "sources": [LSOA]}, {"dimensions": {"health": "good"}, "sources": [LSOA]},
		{"dimensions": {"health": "bad"}, "sources": [LSOA]}, {"dimensions": {"health": "quite-bad"}, "sources": [LSOA]},
		{"dimensions": {"health": "very-bad"}, "sources": [LSOA]},
		{"dimensions": {"home": "total"}, "sources": [LSOA, ZONE]}, {"dimensions": {"home": "household"}, "sources": [LSOA]},
		{"dimensions": {"age": "young"}, "sources": [LSOA, WARDS]}, {"dimensions": {"age": "old"}, "sources": [WARDS]}]}`

var residentsJSON = strings.NewReplacer("LSOA",
	`{"sourceGeography": {"type": "lsoa", "codeYear": 2021}, "periods": ["2021"]}`, "ZONE",
	`{"sourceGeography": {"type": "zone", "codeYear": 2021}, "periods": ["2021"]}`, "WARDS",
	`{"sourceGeography": {"type": "ward", "codeYear": 2024}, "periods": ["2023", "2024"]},
		{"sourceGeography": {"type": "ward", "codeYear": 2020}, "periods": ["2020"]}`).Replace(residents)

func TestSettle(t *testing.T) {
	type dims = map[string]string
	c := clientReturning(t, residentsJSON)
	for _, test := range []struct {
		q    atlas.ObservationQuery
		want string
		kind error
	}{
		{q: atlas.ObservationQuery{Geography: "lsoa"}, want: "lsoa 2021 map[home:total]"},
		{q: atlas.ObservationQuery{
			Geography: "lsoa", Period: "latest", Dimensions: dims{"age": "young"},
		}, want: "lsoa 2021 map[age:young]"},
		{q: atlas.ObservationQuery{
			Geography: "ward", Period: "latest", Dimensions: dims{"age": "old"},
		}, want: "ward 2024 map[age:old]"},
		{q: atlas.ObservationQuery{
			Geography: "ward", CodeYear: 2020, Period: "latest", Dimensions: dims{"age": "old"},
		}, want: "ward 2020 map[age:old]"},

		{atlas.ObservationQuery{}, "residents needs a geography. Choose from: lsoa, ward, zone", atlas.ErrAmbiguous},
		{atlas.ObservationQuery{Geography: "ward"},
			"residents by ward needs a dimension. Choose from: age=young, age=old", atlas.ErrAmbiguous},
		{atlas.ObservationQuery{
			Geography: "ward", Dimensions: dims{"age": "old"},
		}, "needs a period. Choose from: 2020, 2023, 2024", atlas.ErrAmbiguous},
		{atlas.ObservationQuery{
			Geography: "ward", Dimensions: dims{"age": "*"},
		}, `more than one dimension "age=*"`, atlas.ErrAmbiguous},
		{atlas.ObservationQuery{Geography: "wrad"}, `no geography "wrad". Choose from: lsoa, ward, zone`,
			atlas.ErrInvalidInput},
		{atlas.ObservationQuery{Geography: "ward", CodeYear: 1999}, `no code year "1999". Choose from: 2020, 2024`,
			atlas.ErrInvalidInput},
		{atlas.ObservationQuery{Geography: "lsoa", Period: "1999"}, `no period "1999". Choose from: 2021`,
			atlas.ErrInvalidInput},
		{atlas.ObservationQuery{Dimensions: dims{"sex": "male"}}, `no dimension "sex". Choose from: health, home, age`,
			atlas.ErrInvalidInput},
		{atlas.ObservationQuery{Dimensions: dims{"age": "odl"}},
			`no dimension "age=odl". Choose from: age=young, age=old`, atlas.ErrInvalidInput},
		{atlas.ObservationQuery{
			Geography: "zone", Dimensions: dims{"age": "old"},
		}, `by zone has no dimension "age=old". Choose from: home=total`, atlas.ErrInvalidInput},
		{atlas.ObservationQuery{
			Geography: "lsoa", Dimensions: dims{"age": "young", "health": "good"},
		}, `no dimension "age=young health=good". Choose from: health=good, age=young`, atlas.ErrInvalidInput},
	} {
		test.q.Measure = "residents"
		q, err := c.Settle(t.Context(), test.q)
		if test.kind == nil {
			require.NoError(t, err)
			assert.Equal(t, test.want, fmt.Sprint(q.Geography, " ", q.Period, " ", q.Dimensions))
			continue
		}
		assert.ErrorContains(t, err, test.want)
		assert.ErrorIs(t, err, test.kind, test.want)
	}
}

func TestSettleNamesTheMeasures(t *testing.T) {
	c, _ := clientAndMock(t)
	_, err := c.Settle(t.Context(), atlas.ObservationQuery{Measure: "poplation"})
	assert.ErrorIs(t, err, atlas.ErrInvalidInput)
	assert.ErrorContains(t, err, "population")
}

func TestSelectLeavesOutTotalsUnlessTheyAreNamed(t *testing.T) {
	var m atlas.Measure
	require.NoError(t, json.Unmarshal([]byte(residentsJSON), &m))
	selected := func(geography string, members map[string][]string) (text string) {
		series, err := m.Select(geography, 0, members)
		require.NoError(t, err)
		for _, s := range series {
			text += strings.TrimPrefix(fmt.Sprint(s.Dimensions), "map")
		}
		return text
	}
	assert.Equal(t, "[health:good][health:quite-bad][health:very-bad]",
		selected("lsoa", map[string][]string{"health": {"*"}}))
	assert.Equal(t, "[health:total][health:good][health:quite-bad][health:very-bad]",
		selected("lsoa", map[string][]string{"health": {"*", "total"}}))
	assert.Equal(t, "[health:bad][home:household]",
		selected("lsoa", map[string][]string{"health": {"bad"}, "home": {"*"}}))
	assert.Equal(t, "[home:total]", selected("zone", map[string][]string{"home": {"*"}}), "it is all that there is")
}

func TestChoiceErrorOffersTheNearestOfMany(t *testing.T) {
	e := &atlas.ChoiceError{
		Subject: "ward",
		Field:   "place",
		Given:   "ainsdle\x1b",
		Choices: append(strings.Fields(strings.Repeat("Kew ", 99)), "Ainsdale"),
	}
	assert.Equal(t, `ward has no place "ainsdle\x1b". Did you mean Ainsdale?`, e.Error())
}

func TestDefaultsThatConflictAlwaysGiveTheSameSeries(t *testing.T) {
	sources := []atlas.Source{{Geography: atlas.SourceGeography{Type: "ward"}}}
	m := atlas.Measure{Defaults: make(map[string]string)}
	for _, id := range []string{"tenure", "cars", "size", "age"} {
		m.Dimensions = append(m.Dimensions, atlas.Dimension{ID: id})
		m.Series = append(m.Series, atlas.MeasureSeries{Dimensions: map[string]string{id: "all"}, Sources: sources})
		m.Defaults[id] = "all"
	}
	for range 20 {
		selected, err := m.Select("", 0, nil)
		require.NoError(t, err)
		assert.Equal(t, m.Series[:1], selected)
	}
}
