package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// downloadMethods are the three ways to download. Each returns what it delivered.
var downloadMethods = map[string]func(*testing.T, *atlas.Client, atlas.File) ([]byte, error){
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
	content := randomContent(4096, 1)
	for name, test := range map[string]struct {
		noRanges bool
		alter    func(int, *http.Response)
		ranges   []string
	}{
		"every connection breaks, more often than there are retries": {
			alter:  func(_ int, resp *http.Response) { cutBody(resp, 1024) },
			ranges: []string{"", "bytes=1024-", "bytes=2048-", "bytes=3072-"},
		},
		"no ranges are offered": {noRanges: true, alter: cutFirstBody(3), ranges: []string{"", ""}},
		"the range is ignored": {
			noRanges: true,
			alter: func(n int, resp *http.Response) {
				resp.Header.Set("Accept-Ranges", "bytes")
				cutFirstBody(3)(n, resp)
			},
			ranges: []string{"", "bytes=3-"},
		},
		"the range is refused": {
			alter: func(n int, resp *http.Response) {
				cutFirstBody(3)(n, resp)
				if n == 1 {
					resp.StatusCode = http.StatusRequestedRangeNotSatisfiable
				}
			},
			ranges: []string{"", "bytes=3-", ""},
		},
		"another range is sent": {
			alter: func(n int, resp *http.Response) {
				cutFirstBody(3)(n, resp)
				if n == 1 {
					resp.Header.Set("Content-Range", "bytes 0-4095/4096")
				}
			},
			ranges: []string{"", "bytes=3-", ""},
		},
		"only some of the range is sent": {
			alter: func(n int, resp *http.Response) {
				cutFirstBody(3)(n, resp)
				if n == 1 {
					resp.Header.Set("Content-Range", "bytes 3-9/4096")
					resp.Body = io.NopCloser(io.LimitReader(resp.Body, 7))
				}
			},
			ranges: []string{"", "bytes=3-", "bytes=10-"},
		},
	} {
		for way, download := range downloadMethods {
			t.Run(name+"/"+way, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					srv := &fileServer{content: content, noRanges: test.noRanges, alter: test.alter}
					got, err := download(t, clientOver(t, srv, atlas.WithRetries(1)),
						listedFile(content, atlas.Parquet))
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
	content := randomContent(4096, 1)
	srv := &fileServer{content: content, alter: func(n int, resp *http.Response) {
		if n == 0 {
			resp.Close = true
			resp.ContentLength = -1
			resp.Body = io.NopCloser(io.LimitReader(resp.Body, 100))
		}
	}}
	got, err := downloadMethods["file"](t, clientOver(t, srv), listedFile(content, atlas.Parquet))
	require.NoError(t, err)
	assert.Equal(t, content, got)
	assert.Equal(t, []string{"", "bytes=100-"}, srv.sent("Range"))
}

func TestDownloadGivesUpWithoutProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content := randomContent(4096, 1)
		srv := &fileServer{
			content: content, noRanges: true, alter: func(_ int, resp *http.Response) { cutBody(resp, 1024) },
		}
		dir := t.TempDir()
		_, err := clientOver(t, srv,
			atlas.WithRetries(2)).DownloadFile(t.Context(), listedFile(content, atlas.CSV), filepath.Join(dir, "x"),
			atlas.DownloadOptions{})
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.Len(t, srv.requests, 3)
		assert.Empty(t, filesIn(t, dir), "nothing could resume from it")
	})
}

func TestDownloadNeverJoinsTwoVersions(t *testing.T) {
	first, second := randomContent(4096, 1), randomContent(5000, 2)
	for _, weak := range []bool{false, true} {
		for way, download := range downloadMethods {
			t.Run(fmt.Sprintf("%s, weak tag %v", way, weak), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					srv := &fileServer{content: first}
					srv.alter = func(n int, resp *http.Response) {
						if weak {
							resp.Header.Set("Etag", `W/"any"`)
						}
						cutFirstBody(1024)(n, resp)
						srv.content = second
					}
					_, err := download(t, clientOver(t, srv), listedFile(first, atlas.Parquet))
					require.Error(t, err)
					assert.NotContains(t, srv.sent("If-Range"), `W/"any"`)
				})
			})
		}
	}
}

func TestDownloadFileResumesAcrossRuns(t *testing.T) {
	first, second := randomContent(4096, 1), randomContent(5000, 2)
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
			_, err := clientOver(t, &fileServer{content: first, alter: cutFirstBody(1024)}).
				DownloadFile(ctx, listedFile(first, atlas.Parquet), name,
					atlas.DownloadOptions{OnProgress: func(int64) { interrupt() }})
			require.Error(t, err)
			require.NoFileExists(t, name)
			for path, content := range filesIn(t, dir) {
				if test.damage && len(content) == 1024 {
					require.NoError(t, os.WriteFile(filepath.Join(dir, path), make([]byte, 1024), 0o666))
				}
			}

			srv := &fileServer{content: test.content}
			_, err = clientOver(t,
				srv).DownloadFile(t.Context(), listedFile(test.content, atlas.Parquet), name, atlas.DownloadOptions{})
			require.NoError(t, err)
			assert.Equal(t, test.ranges, srv.sent("Range"))
			assert.Equal(t, map[string]string{"x": string(test.content)}, filesIn(t, dir))
		})
	}
}

func TestDownloadOutlastsATrickle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content, began := randomContent(180, 1), time.Now()
		srv := &fileServer{content: content, alter: func(_ int, resp *http.Response) {
			drops, cancelled := iotest.OneByteReader(resp.Body), resp.Request.Context().Done()
			resp.Body = io.NopCloser(readerFunc(func(p []byte) (int, error) {
				select {
				case <-time.After(20 * time.Second):
					return drops.Read(p)
				case <-cancelled:
					return 0, context.Canceled
				}
			}))
		}}
		got, err := downloadMethods["writer"](t, clientOver(t, srv), listedFile(content, atlas.Parquet))
		require.NoError(t, err)
		assert.Equal(t, content, got)
		assert.Len(t, srv.requests, 1)
		assert.Greater(t, time.Since(began), time.Hour)
	})
}

func TestDownloadLeavesASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content, began := randomContent(4096, 1), time.Now()
		srv := &fileServer{content: content, alter: func(n int, resp *http.Response) {
			cancelled := resp.Request.Context().Done()
			silence := readerFunc(func([]byte) (int, error) {
				<-cancelled
				return 0, context.Canceled
			})
			if n == 0 {
				resp.Body = io.NopCloser(io.MultiReader(io.LimitReader(resp.Body, 100), silence))
			}
		}}
		got, err := downloadMethods["file"](t, clientOver(t, srv), listedFile(content, atlas.Parquet))
		require.NoError(t, err)
		assert.Equal(t, content, got)
		assert.Equal(t, []string{"", "bytes=100-"}, srv.sent("Range"))
		assert.Equal(t, 30*time.Second, time.Since(began))
	})
}

// stopAt downloads until it holds some bytes, and is then cancelled.
func stopAt(t *testing.T, held int, content []byte, name string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := clientOver(t, &fileServer{content: content, alter: func(_ int, resp *http.Response) { cutBody(resp, held) }})
	_, err := c.DownloadFile(ctx, listedFile(content, atlas.Parquet), name,
		atlas.DownloadOptions{OnProgress: func(n int64) {
			if n >= int64(held) {
				cancel()
			}
		}})
	require.Error(t, err)
}

func TestADownloadSurvivesAnotherTakingItsPart(t *testing.T) {
	dir, content := t.TempDir(), randomContent(4096, 1)
	name := filepath.Join(dir, "x.parquet")
	other := sync.OnceFunc(func() { stopAt(t, 1, content, name) })
	_, err := clientOver(t,
		&fileServer{content: content}).DownloadFile(t.Context(), listedFile(content, atlas.Parquet), name,
		atlas.DownloadOptions{OnProgress: func(int64) { other() }})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"x.parquet": string(content)}, filesIn(t, dir))
}

func TestOnlyAPartOfTheSameContentIsResumed(t *testing.T) {
	name, content := filepath.Join(t.TempDir(), "x.parquet"), randomContent(8000, 2)
	stopAt(t, 6000, randomContent(8000, 1), name)
	stopAt(t, 5000, content, name)
	s := &fileServer{content: content}
	_, err := clientOver(t, s).DownloadFile(t.Context(), listedFile(content, atlas.Parquet), name,
		atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bytes=5000-"}, s.sent("Range"))
}

func TestProgressCountsAfreshAfterANewStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &fileServer{content: randomContent(16<<10, 1)}
		s.alter = func(n int, resp *http.Response) {
			s.noRanges = n == 9
			resp.Header.Set("Accept-Ranges", "bytes")
			cutBody(resp, 1<<10)
		}
		_, err := clientOver(t,
			s).DownloadFile(t.Context(), listedFile(s.content, atlas.Parquet), filepath.Join(t.TempDir(), "x"),
			atlas.DownloadOptions{})
		require.NoError(t, err)
	})
}

func TestAReplacedFileKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such modes")
	}
	name, content := filepath.Join(t.TempDir(), "x.csv"), randomContent(100, 1)
	require.NoError(t, os.WriteFile(name, []byte("old"), 0o600))
	for _, mode := range []os.FileMode{0o640, 0o400, 0o666} {
		require.NoError(t, os.Chmod(name, mode))
		_, err := clientOver(t,
			&fileServer{content: content}).DownloadFile(t.Context(), listedFile(content, atlas.CSV), name,
			atlas.DownloadOptions{})
		require.NoError(t, err)
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
	}
}

func TestCancellingWhileALeftoverIsReadLosesNothing(t *testing.T) {
	name, content := filepath.Join(t.TempDir(), "x.parquet"), randomContent(1<<20, 1)
	stopAt(t, 900_000, content, name)
	stopAt(t, 1, content, name)
	s := &fileServer{content: content}
	_, err := clientOver(t, s).DownloadFile(t.Context(), listedFile(content, atlas.Parquet), name,
		atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bytes=900000-"}, s.sent("Range"))
}
