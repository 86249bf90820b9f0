package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientBoundaries(t *testing.T) {
	c, _ := clientAndMock(t)
	boundaries, _, err := c.Boundaries(t.Context())
	require.NoError(t, err)
	assert.Contains(t, boundaries, atlas.Boundary{ID: "localAuthority", LatestRelease: "2025-05-uk-bgc-v2", ReleaseCount: 2})

	releases, _, err := c.BoundaryReleases(t.Context())
	require.NoError(t, err)
	for asked, want := range map[string]string{"": "2025-05-uk-bgc-v2", "2023-05-uk-bgc-v2": "2023-05-uk-bgc-v2"} {
		release, _, err := c.BoundaryRelease(t.Context(), "localAuthority", asked)
		require.NoError(t, err)
		assert.Equal(t, []string{"localAuthority", want, "CC0 1.0"}, []string{release.Geography, release.ID, release.Source.Licence.Name})
		assert.Len(t, release.Coverage.Countries, 4)
		assert.Contains(t, releases, release)
	}
}
