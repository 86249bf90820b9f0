package atlas

import (
	"io"

	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// Cache keeps responses as bytes. It may forget anything at any time, so its
// methods have no errors: a failure is a miss. Keys are 64 hex digits and hold
// no credential. Neither side changes a value once it has passed between them.
// It must be safe for concurrent use.
type Cache interface {
	Get(key string) (value []byte, ok bool)
	Set(key string, value []byte)
	Delete(key string)
}

// FileCache is a [Cache] that can also keep whole files, as package diskcache
// does. A [Client] keeps the exports that it reads there, and verifies them
// again at each use. Delete removes a file too.
type FileCache interface {
	Cache
	GetFile(key string) (content io.ReadSeekCloser, ok bool)
	SetFile(key string, content io.Reader, size int64)
}

// NewMemoryCache returns a cache that holds at most maxBytes, and forgets what
// was used longest ago.
func NewMemoryCache(maxBytes int64) Cache { return httpcache.NewMemory(maxBytes) }

// CacheStatus says where an answer came from.
type CacheStatus string

// CacheStatusHeader is the response header in which a [Transport] gives the
// [CacheStatus].
const CacheStatusHeader = "Atlas-Cache"

// The cache statuses. A hit and a shared answer cost no token.
const (
	CacheMiss        CacheStatus = "miss"        // from the server
	CacheHit         CacheStatus = "hit"         // from the cache, with no request
	CacheRevalidated CacheStatus = "revalidated" // from the cache, after a 304
	CacheShared      CacheStatus = "shared"      // from another call's request
	CacheBypass      CacheStatus = "bypass"      // from the server, and not for the cache
	CacheStale       CacheStatus = "stale"       // from the cache, past its time: see [WithStaleIfError]
)

const releaseHeader = httpcache.ReleaseHeader
