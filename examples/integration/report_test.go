package integration_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/examples/integration"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestWardNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // time here is virtual
		srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(60, 1))
		require.NoError(t, err)
		client, err := atlas.NewClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
		require.NoError(t, err)

		var codes, want []string
		for ward, err := range client.Areas(t.Context(), atlas.AreaQuery{
			Geography: "ward", BoundaryRelease: "latest",
		}) {
			require.NoError(t, err)
			codes = append(codes, ward.Code)
			want = append(want, ward.Name)
			if len(codes) == 660 {
				break
			}
		}
		srv.Inject(mockserver.Fault{Status: http.StatusBadGateway, Skip: 100, Count: 2})
		srv.ResetLog()

		start := time.Now()
		names, err := integration.WardNames(t.Context(), client, codes)
		require.NoError(t, err)
		assert.Equal(t, want, names)
		assert.InDelta(t, 10, time.Since(start).Minutes(), 0.1)
		assert.Equal(t, 660, srv.Spent())
		assert.Len(t, srv.Requests(), 662, "two retries, and no refusal")
	})
}
