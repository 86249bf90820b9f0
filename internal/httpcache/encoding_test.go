package httpcache_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// version1 is an entry as caches on disk hold it. It must stay readable.
const version1 = "\x01\x00\xc8\x00\x00\x00\x00\x3b\x9a\xca\x00\x00\x00\x00\x0c\x02vv" + "Etag:\"a\"\n" + "hello"

func TestTheStoredFormOfVersion1(t *testing.T) {
	want := httpcache.Entry{Status: 200, Born: time.Unix(1, 0), Variant: "vv", Header: http.Header{"Etag": {`"a"`}}, Body: []byte("hello")}
	got, ok := httpcache.Decode([]byte(version1))
	require.True(t, ok)
	assert.Equal(t, want, got)
	assert.Equal(t, version1, string(want.EncodeHead(0))+"hello")

	_, ok = httpcache.Decode([]byte("\x02" + version1[1:]))
	assert.False(t, ok)
}

func TestFieldsOfOneMomentAreNotStored(t *testing.T) {
	entry := httpcache.Entry{Header: http.Header{
		"Link": {"a", "b"}, "Set-Cookie": {"secret"}, "Ratelimit": {"x"}, "X-Ratelimit-Remaining": {"0"},
		"Retry-After": {"1"}, "Connection": {"close, x-hop"}, "X-Hop": {"1"},
	}}
	got, _ := httpcache.Decode(entry.EncodeHead(0))
	assert.Equal(t, http.Header{"Link": {"a", "b"}}, got.Header)
}

func FuzzDecode(f *testing.F) {
	for i := range len(version1) + 1 {
		f.Add([]byte(version1[:i]))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		if entry, ok := httpcache.Decode(stored); ok {
			again, ok := httpcache.Decode(append(entry.EncodeHead(0), entry.Body...))
			require.True(t, ok)
			require.Equal(t, entry.Body, again.Body)
		}
	})
}
