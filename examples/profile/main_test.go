package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestProfile(t *testing.T) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service),
		mockserver.WithFixtures(mockserver.Fixtures{
			Areas:     []mockserver.AreaFixture{{Geography: geography, Code: "E08000003", Name: "Manchester"}},
			Postcodes: []mockserver.PostcodeFixture{{Postcode: "M1 1AE", Areas: map[string]string{geography: "E08000003"}}},
			Observations: []mockserver.ObservationFixture{
				{Measure: "population", Geography: geography, Period: "2024",
					Values: map[string]float64{"E08000003": 9_000_000}},
			},
		}))
	require.NoError(t, err)
	client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	require.NoError(t, err)

	var out strings.Builder
	require.NoError(t, profile(t.Context(), client, "m11ae", &out))
	for _, want := range []string{
		"M1 1AE is in Manchester (E08000003)", "9000000 in 2024, ranked 1 of 361", "\n  2011 ",
		"\n  2024   9000000\n", "Open Government Licence",
	} {
		assert.Contains(t, out.String(), want)
	}
	assert.Equal(t, 6, srv.Spent())

	assert.ErrorIs(t, profile(t.Context(), client, "M1", &out), atlas.ErrInvalidInput)
}
