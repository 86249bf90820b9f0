package e2e

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestReadersOfOneFileShareItsDownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, err := diskcache.Open(t.TempDir(), 1<<28)
		require.NoError(t, err)
		c, srv := clientAndMock(t, atlas.WithCache(disk))
		srv.Inject(mockserver.Fault{Latency: 50 * time.Millisecond})
		var readers sync.WaitGroup
		for range 10 {
			readers.Go(func() {
				assert.NotEmpty(t, allRows(t, atlas.LookupRows[struct{}](t.Context(), c, "named-location-members")))
			})
		}
		readers.Wait()
		assert.Equal(t, 2, srv.Spent())
	})
}

func TestLookupRowsOutlivesACachedIndex(t *testing.T) {
	code := "old"
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Atlas-Release", code)
		w.Header().Set("Cache-Control", "max-age=300")
		row := fmt.Sprintf("{%q:%q}\n", "code", code)
		if r.URL.Path != "/v1/lookups" {
			_, _ = io.WriteString(w, row)
			return
		}
		writePage(w, fmt.Sprintf(`{"lookups":[{"id":"x","formats":{"ndjson":{"href":"/v1/x","bytes":%d,"contentHash":%q}}}]}`, len(row), bulkHash([]byte(row))), "")
	})
	require.NoError(t, errorOf(c.Lookups(t.Context())))
	code = "new"
	assert.Equal(t, []atlas.Area{{Code: "new"}}, allRows(t, atlas.LookupRows[atlas.Area](t.Context(), c, "x")))
}
