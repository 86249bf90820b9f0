package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// bulkWays are the three ways to download. Each returns what it delivered.
var bulkWays = map[string]func(*testing.T, *atlas.Client, atlas.File) ([]byte, error){
	"writer": func(t *testing.T, c *atlas.Client, f atlas.File) ([]byte, error) {
		var got bytes.Buffer
		_, err := c.Download(t.Context(), f, &got, atlas.DownloadOptions{})
		return got.Bytes(), err
	},
	"link": func(t *testing.T, c *atlas.Client, f atlas.File) ([]byte, error) {
		var got bytes.Buffer
		_, err := c.DownloadLink(t.Context(), f.Href, &got, atlas.DownloadOptions{})
		return got.Bytes(), err
	},
	"file": func(t *testing.T, c *atlas.Client, f atlas.File) ([]byte, error) {
		name := filepath.Join(t.TempDir(), "x")
		if _, err := c.DownloadFile(t.Context(), f, name, atlas.DownloadOptions{}); err != nil {
			return nil, err
		}
		return os.ReadFile(name)
	},
}

func TestDownloadCarriesOnAfterABreak(t *testing.T) {
	content := bulkContent(4096, 1)
	for name, test := range map[string]struct {
		noRanges bool
		alter    func(int, *http.Response)
		ranges   []string
	}{
		"every connection breaks, more often than there are retries": {
			alter:  func(_ int, resp *http.Response) { bulkCut(resp, 1024) },
			ranges: []string{"", "bytes=1024-", "bytes=2048-", "bytes=3072-"},
		},
		"no ranges are offered": {noRanges: true, alter: bulkCutFirst(3), ranges: []string{"", ""}},
		"the range is ignored": {
			noRanges: true,
			alter: func(n int, resp *http.Response) {
				resp.Header.Set("Accept-Ranges", "bytes")
				bulkCutFirst(3)(n, resp)
			},
			ranges: []string{"", "bytes=3-"},
		},
		"the range is refused": {
			alter: func(n int, resp *http.Response) {
				bulkCutFirst(3)(n, resp)
				if n == 1 {
					resp.StatusCode = http.StatusRequestedRangeNotSatisfiable
				}
			},
			ranges: []string{"", "bytes=3-", ""},
		},
		"another range is sent": {
			alter: func(n int, resp *http.Response) {
				bulkCutFirst(3)(n, resp)
				if n == 1 {
					resp.Header.Set("Content-Range", "bytes 0-4095/4096")
				}
			},
			ranges: []string{"", "bytes=3-", ""},
		},
		"only some of the range is sent": {
			alter: func(n int, resp *http.Response) {
				bulkCutFirst(3)(n, resp)
				if n == 1 {
					resp.Header.Set("Content-Range", "bytes 3-9/4096")
					resp.Body = io.NopCloser(io.LimitReader(resp.Body, 7))
				}
			},
			ranges: []string{"", "bytes=3-", "bytes=10-"},
		},
	} {
		for way, download := range bulkWays {
			t.Run(name+"/"+way, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					srv := &bulkServer{content: content, noRanges: test.noRanges, alter: test.alter}
					got, err := download(t, bulkClient(t, srv, atlas.WithRetries(1)), bulkFile(content, atlas.Parquet))
					require.NoError(t, err)
					assert.Equal(t, content, got)
					assert.Equal(t, test.ranges, srv.sent("Range"))
					for _, h := range srv.requests {
						if h.Get("Range") != "" {
							assert.Equal(t, srv.etag(), h.Get("If-Range"))
							assert.Equal(t, "identity", h.Get("Accept-Encoding"))
						}
					}
				})
			})
		}
	}
}

func TestDownloadResumesABodyWithNoFraming(t *testing.T) {
	content := bulkContent(4096, 1)
	srv := &bulkServer{content: content, alter: func(n int, resp *http.Response) {
		if n == 0 {
			resp.Close, resp.ContentLength, resp.Body = true, -1, io.NopCloser(io.LimitReader(resp.Body, 100))
		}
	}}
	got, err := bulkWays["file"](t, bulkClient(t, srv), bulkFile(content, atlas.Parquet))
	require.NoError(t, err)
	assert.Equal(t, content, got)
	assert.Equal(t, []string{"", "bytes=100-"}, srv.sent("Range"))
}

func TestDownloadGivesUpWithoutProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content := bulkContent(4096, 1)
		srv := &bulkServer{content: content, noRanges: true, alter: func(_ int, resp *http.Response) { bulkCut(resp, 1024) }}
		dir := t.TempDir()
		_, err := bulkClient(t, srv, atlas.WithRetries(2)).DownloadFile(t.Context(), bulkFile(content, atlas.CSV), filepath.Join(dir, "x"), atlas.DownloadOptions{})
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.Len(t, srv.requests, 3)
		assert.Empty(t, bulkTree(t, dir), "nothing could resume from it")
	})
}

func TestDownloadNeverJoinsTwoVersions(t *testing.T) {
	first, second := bulkContent(4096, 1), bulkContent(5000, 2)
	for _, weak := range []bool{false, true} {
		for way, download := range bulkWays {
			t.Run(fmt.Sprintf("%s, weak tag %v", way, weak), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					srv := &bulkServer{content: first}
					srv.alter = func(n int, resp *http.Response) {
						if weak {
							resp.Header.Set("Etag", `W/"any"`)
						}
						bulkCutFirst(1024)(n, resp)
						srv.content = second
					}
					_, err := download(t, bulkClient(t, srv), bulkFile(first, atlas.Parquet))
					require.Error(t, err)
					assert.NotContains(t, srv.sent("If-Range"), `W/"any"`)
				})
			})
		}
	}
}

func TestDownloadFileResumesAcrossRuns(t *testing.T) {
	first, second := bulkContent(4096, 1), bulkContent(5000, 2)
	for name, test := range map[string]struct {
		content []byte
		damage  bool
		ranges  []string
	}{
		"the same file":     {content: first, ranges: []string{"bytes=1024-"}},
		"a new version":     {content: second, ranges: []string{""}},
		"a damaged remnant": {content: first, damage: true, ranges: []string{"bytes=1024-", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			name := filepath.Join(dir, "x")
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			_, err := bulkClient(t, &bulkServer{content: first, alter: bulkCutFirst(1024)}).
				DownloadFile(ctx, bulkFile(first, atlas.Parquet), name, atlas.DownloadOptions{OnProgress: func(int64) { interrupt() }})
			require.Error(t, err)
			require.NoFileExists(t, name)
			for path, content := range bulkTree(t, dir) {
				if test.damage && len(content) == 1024 {
					require.NoError(t, os.WriteFile(filepath.Join(dir, path), make([]byte, 1024), 0o666))
				}
			}

			srv := &bulkServer{content: test.content}
			_, err = bulkClient(t, srv).DownloadFile(t.Context(), bulkFile(test.content, atlas.Parquet), name, atlas.DownloadOptions{})
			require.NoError(t, err)
			assert.Equal(t, test.ranges, srv.sent("Range"))
			assert.Equal(t, map[string]string{"x": string(test.content)}, bulkTree(t, dir))
		})
	}
}

func TestDownloadOutlastsATrickle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content, began := bulkContent(180, 1), time.Now()
		srv := &bulkServer{content: content, alter: func(_ int, resp *http.Response) {
			drops, cancelled := iotest.OneByteReader(resp.Body), resp.Request.Context().Done()
			resp.Body = io.NopCloser(bulkReader(func(p []byte) (int, error) {
				select {
				case <-time.After(20 * time.Second):
					return drops.Read(p)
				case <-cancelled:
					return 0, context.Canceled
				}
			}))
		}}
		got, err := bulkWays["writer"](t, bulkClient(t, srv), bulkFile(content, atlas.Parquet))
		require.NoError(t, err)
		assert.Equal(t, content, got)
		assert.Len(t, srv.requests, 1)
		assert.Greater(t, time.Since(began), time.Hour)
	})
}

func TestDownloadLeavesASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content, began := bulkContent(4096, 1), time.Now()
		srv := &bulkServer{content: content, alter: func(n int, resp *http.Response) {
			cancelled := resp.Request.Context().Done()
			silence := bulkReader(func([]byte) (int, error) {
				<-cancelled
				return 0, context.Canceled
			})
			if n == 0 {
				resp.Body = io.NopCloser(io.MultiReader(io.LimitReader(resp.Body, 100), silence))
			}
		}}
		got, err := bulkWays["file"](t, bulkClient(t, srv), bulkFile(content, atlas.Parquet))
		require.NoError(t, err)
		assert.Equal(t, content, got)
		assert.Equal(t, []string{"", "bytes=100-"}, srv.sent("Range"))
		assert.Equal(t, 30*time.Second, time.Since(began))
	})
}
