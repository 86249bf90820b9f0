package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestDownloadEveryLayoutAndFormat(t *testing.T) {
	srv, err := mockserver.New(mockserver.WithDataDir(emptyDataDir(t)))
	require.NoError(t, err)
	for _, layout := range []mockserver.Layout{
		mockserver.LayoutPeriods, mockserver.LayoutSinglePeriod, mockserver.LayoutTable,
	} {
		periods := []mockserver.Period{
			{Period: "2022", Records: []mockserver.Record{{AreaCode: "E05000001", Value: 1e-7}}},
		}
		require.NoError(t, srv.AddMeasure(mockserver.Measure{
			ID:      string(layout),
			Sources: []mockserver.Source{{Geography: "ward", Layout: layout, Periods: periods}},
		}))
	}
	c := clientOver(t, srv.Transport())
	exports, _, err := c.Exports(t.Context())
	require.NoError(t, err)
	require.Len(t, exports, 3)

	for _, e := range exports {
		require.Len(t, e.Files, 3)
		for _, f := range e.Files {
			var got bytes.Buffer
			resp, err := c.Download(t.Context(), f, &got, atlas.DownloadOptions{})
			require.NoError(t, err, "%s as %s", e.ID, f.Format)
			assert.EqualValues(t, f.Bytes, got.Len())
			assert.Equal(t, atlas.CacheBypass, resp.Cache)
			assert.Equal(t, f.Format != atlas.JSON, hashOf(got.Bytes()) == f.ContentHash,
				"only a JSON export's hash is not its file's")

			srv.Inject(mockserver.Fault{Body: mockserver.Corrupt, Count: 1})
			_, err = c.Download(t.Context(), f, io.Discard, atlas.DownloadOptions{})
			assert.ErrorIs(t, err, atlas.ErrCorrupt, "%s as %s", e.ID, f.Format)
		}
	}
}

func emptyDataDir(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "lookups"), 0o777))
	return dir
}

func TestDownloadVerifiesDecodedBytes(t *testing.T) {
	content := []byte(strings.Repeat("code,name\n", 1000))
	srv := &fileServer{content: content, alter: func(n int, resp *http.Response) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.Copy(w, resp.Body)
		w.Close()
		resp.Header.Set("Content-Encoding", "gzip")
		resp.Body = io.NopCloser(&packed)
		resp.ContentLength = int64(packed.Len())
		if n == 0 {
			cutBody(resp, packed.Len()-16)
		}
	}}
	synctest.Test(t, func(t *testing.T) {
		var got bytes.Buffer
		_, err := clientOver(t, srv).Download(t.Context(), listedFile(content, atlas.CSV), &got,
			atlas.DownloadOptions{})
		require.NoError(t, err)
		assert.Equal(t, content, got.Bytes())
		assert.Equal(t, []string{"", ""}, srv.sent("Range"), "an offset means nothing in a gzipped body")
		assert.NotContains(t, srv.sent("Accept-Encoding"), "identity")
	})
}

func TestDownloadAsksForIdentityOnlyWhereRangesWork(t *testing.T) {
	content := randomContent(100, 1)
	for format, want := range map[atlas.Format]string{
		atlas.CSV: "", atlas.NDJSON: "", atlas.Parquet: "identity", atlas.PMTiles: "identity",
	} {
		srv := &fileServer{content: content}
		_, err := clientOver(t, srv).Download(t.Context(), listedFile(content, format), io.Discard,
			atlas.DownloadOptions{})
		require.NoError(t, err)
		assert.Equal(t, []string{want}, srv.sent("Accept-Encoding"), format)
	}
}

func TestDownloadFileKeepsTheOldCopyOnFailure(t *testing.T) {
	content := randomContent(4096, 1)
	for name, served := range map[string][]byte{
		"changed": randomContent(4096, 2), "short": content[:4000], "long": append(content[:4096:4096], 0), "empty": {},
	} {
		t.Run(name, func(t *testing.T) {
			dir, srv := t.TempDir(), &fileServer{content: served}
			require.NoError(t, os.WriteFile(filepath.Join(dir, "x"), []byte("old"), 0o666))
			_, err := clientOver(t,
				srv).DownloadFile(t.Context(), listedFile(content, atlas.Parquet), filepath.Join(dir, "x"),
				atlas.DownloadOptions{})
			require.ErrorIs(t, err, atlas.ErrCorrupt)
			assert.ErrorContains(t, err, "/v1/exports/x")
			assert.Equal(t, map[string]string{"x": "old"}, filesIn(t, dir))
			assert.Len(t, srv.requests, 1)
		})
	}
}

func TestDownloadFileNamesNothingUntilVerified(t *testing.T) {
	content, name := randomContent(1<<20, 1), filepath.Join(t.TempDir(), "new", "x")
	var last int64
	_, err := clientOver(t,
		&fileServer{content: content}).
		DownloadFile(t.Context(), listedFile(content, atlas.Parquet), name, atlas.DownloadOptions{
			OnProgress: func(held int64) {
				assert.NoFileExists(t, name)
				last = held
			},
		})
	require.NoError(t, err)
	assert.EqualValues(t, len(content), last)
	assert.Equal(t, map[string]string{"x": string(content)}, filesIn(t, filepath.Dir(name)))
}

func TestDownloadFileTwiceAtOnce(t *testing.T) {
	content, dir := randomContent(4096, 1), t.TempDir()
	srv := &fileServer{content: content}
	c := clientOver(t, srv)
	download := func() {
		_, err := c.DownloadFile(t.Context(), listedFile(content, atlas.Parquet), filepath.Join(dir, "x"),
			atlas.DownloadOptions{})
		assert.NoError(t, err)
	}
	srv.alter = func(n int, resp *http.Response) {
		if n == 0 { // the second overtakes the first
			resp.Body = io.NopCloser(
				io.MultiReader(readerFunc(func([]byte) (int, error) { download(); return 0, io.EOF }), resp.Body),
			)
		}
	}
	download()
	assert.Equal(t, map[string]string{"x": string(content)}, filesIn(t, dir))
}

func TestDownloadCutsOffALongBody(t *testing.T) {
	content, read := randomContent(1000, 1), 0
	srv := &fileServer{content: content, alter: func(_ int, resp *http.Response) {
		resp.Body = io.NopCloser(readerFunc(func(p []byte) (int, error) { read += len(p); return len(p), nil }))
	}}
	var got bytes.Buffer
	_, err := clientOver(t, srv).Download(t.Context(), listedFile(content, atlas.CSV), &got, atlas.DownloadOptions{})
	require.ErrorIs(t, err, atlas.ErrCorrupt)
	assert.LessOrEqual(t, read, len(content)+1)
	assert.LessOrEqual(t, got.Len(), len(content))
}

func TestDownloadStopsAtTheWritersError(t *testing.T) {
	content, full := randomContent(1000, 1), errors.New("disk full")
	srv := &fileServer{content: content}
	_, err := clientOver(t, srv).Download(t.Context(), listedFile(content, atlas.Parquet),
		writerFunc(func([]byte) (int, error) { return 1, full }), atlas.DownloadOptions{})
	require.ErrorIs(t, err, full)
	assert.Len(t, srv.requests, 1)
}

func TestDownloadRefusesABadListingUnsent(t *testing.T) {
	good := listedFile(nil, atlas.CSV)
	for name, f := range map[string]atlas.File{
		"no hash":        {Href: good.Href},
		"another hash":   {Href: good.Href, ContentHash: "md5:d41d8cd98f00b204e9800998ecf8427e"},
		"negative size":  {Href: good.Href, ContentHash: good.ContentHash, Bytes: -1},
		"no link":        {ContentHash: good.ContentHash},
		"another origin": {Href: "http://other.invalid/v1/exports/x", ContentHash: good.ContentHash},
	} {
		srv, dir := new(fileServer), t.TempDir()
		_, err := clientOver(t, srv).DownloadFile(t.Context(), f, filepath.Join(dir, "x"), atlas.DownloadOptions{})
		require.Error(t, err, name)
		assert.Empty(t, srv.requests, name)
		assert.Empty(t, filesIn(t, dir), name)
	}
}

func TestDownloadFileStaysInItsFolder(t *testing.T) {
	content, outer := randomContent(10, 1), t.TempDir()
	inner := filepath.Join(outer, "in")
	require.NoError(t, os.Mkdir(inner, 0o777))
	if err := errors.Join(os.Symlink(outer, filepath.Join(inner, "up")),
		os.Symlink(outer, filepath.Join(inner, ".staged.part"))); err != nil {
		t.Skip("no symlinks here:", err)
	}
	root, err := os.OpenRoot(inner)
	require.NoError(t, err)
	defer root.Close()
	before := filesIn(t, outer)
	c := clientOver(t, &fileServer{content: content, alter: func(_ int, resp *http.Response) {
		resp.Header.Set("Content-Disposition", `attachment; filename="../x";`)
	}})

	for _, name := range []string{"../x", filepath.Join(outer, "x"), "up/x", "staged", ".."} {
		_, err := c.DownloadFile(t.Context(), listedFile(content, atlas.CSV), name, atlas.DownloadOptions{Root: root})
		assert.Error(t, err, name)
	}
	_, err = c.DownloadFile(t.Context(), listedFile(content, atlas.CSV), "ours", atlas.DownloadOptions{Root: root})
	require.NoError(t, err)
	before["in/ours"] = string(content)
	assert.Equal(t, before, filesIn(t, outer))
}

func TestDownloadBlamesANewRelease(t *testing.T) {
	f := listedFile(randomContent(10, 1), atlas.CSV)
	f.Release = "sha256:old"
	for release, moved := range map[string]bool{"sha256:old": false, "sha256:new": true} {
		for _, status := range []int{http.StatusOK, http.StatusNotFound} {
			srv := &fileServer{content: randomContent(10, 2), alter: func(_ int, resp *http.Response) {
				resp.StatusCode = status
				resp.Header.Set("Atlas-Release", release)
			}}
			_, err := clientOver(t, srv).Download(t.Context(), f, io.Discard, atlas.DownloadOptions{})
			require.Error(t, err)
			assert.Equal(t, moved, errors.Is(err, atlas.ErrReleaseChanged), "%d from %s", status, release)
		}
	}
}

func TestDownloadSignedLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const table = "code,name\nE1,One\n"
		dir := emptyDataDir(t)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "lookups", "x.csv"), []byte(table), 0o666))
		srv, err := mockserver.New(mockserver.WithProfile(mockserver.Tiered), mockserver.WithDataDir(dir))
		require.NoError(t, err)
		link, err := srv.SignURL("/lookups/x", time.Hour)
		require.NoError(t, err)
		c := clientOver(t, srv.Transport())

		var got bytes.Buffer
		_, err = c.DownloadLink(t.Context(), link, &got, atlas.DownloadOptions{})
		require.NoError(t, err)
		assert.Equal(t, table, got.String())

		f := listedFile([]byte(table), atlas.CSV)
		f.Href = link
		_, err = c.Download(t.Context(), f, io.Discard, atlas.DownloadOptions{})
		require.NoError(t, err, "a link may stand in for a listed file's")

		time.Sleep(2 * time.Hour)
		_, err = c.DownloadLink(t.Context(), link, io.Discard, atlas.DownloadOptions{})
		require.ErrorIs(t, err, atlas.ErrLinkExpired)
		assert.NotContains(t, err.Error(), "sig=")
	})
}

func TestDownloadLinkKeepsTheKeyAtHome(t *testing.T) {
	srv := &fileServer{content: []byte("x")}
	c := clientOver(t, srv, atlas.WithAPIKey("secret-key"))
	for _, link := range []string{"http://files.invalid/x?sig=1", "http://mock.invalid/v1/exports/x"} {
		_, err := c.DownloadLink(t.Context(), link, io.Discard, atlas.DownloadOptions{})
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"", "secret-key"}, srv.sent("X-Api-Key"))
}
