package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/ctxio"
	"github.com/atlasgo/atlas-go/internal/download"
	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// DownloadOptions adjust a download. The zero value is the usual one.
type DownloadOptions struct {
	// OnProgress, if set, is told how many bytes are held. The figure falls
	// when a download has to start again.
	OnProgress func(held int64)
	// Root, if set, is the folder that [Client.DownloadFile]'s name is in.
	// Nothing is written outside it, whatever the name and any symlinks.
	Root *os.Root
}

// Download streams a file to w in constant memory, and carries on if the
// connection breaks. It returns [ErrCorrupt] if the size or hash is wrong, by
// when w has had the bytes: use [Client.DownloadFile] where that matters.
//
// Downloads bypass the cache and run in the [Background] by default.
func (c *Client) Download(ctx context.Context, f File, w io.Writer, opts DownloadOptions) (*Response, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	return c.transfer(ctx, f, f.request(), opts, func(t download.Transfer) error { return t.Stream(ctx, w) })
}

// DownloadLink streams a signed link, or any other URL, to w. No hash is known
// for it, so none is checked. To verify a link to a listed file, put it in the
// file's Href instead.
func (c *Client) DownloadLink(ctx context.Context, link string, w io.Writer, opts DownloadOptions) (*Response, error) {
	r := request{path: link, bulk: true, anywhere: true}
	return c.transfer(ctx, File{}, r, opts, func(t download.Transfer) error { return t.Stream(ctx, w) })
}

// DownloadFile saves a file, making its folder if need be. The file gets its
// name only once it is verified and flushed, so any file that had the name
// survives a failure. It keeps that file's permissions.
//
// Until then the bytes are in a folder beside it, .NAME.part. That stays after
// an interruption only if the server can resume, and the next call does so.
func (c *Client) DownloadFile(ctx context.Context, f File, name string, opts DownloadOptions) (*Response, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	root := opts.Root
	if root == nil {
		dir := filepath.Dir(name)
		err := os.MkdirAll(dir, 0o777)
		if err == nil {
			root, err = os.OpenRoot(dir)
		}
		if err != nil {
			return nil, err
		}
		defer root.Close()
		name = filepath.Base(name)
	}
	return c.transfer(ctx, f, f.request(), opts, func(t download.Transfer) error { return t.Save(ctx, root, name) })
}

// OpenFile returns a file's content from disk, once all of it is verified. If
// the cache is a [FileCache] the file is kept there, and costs nothing the next
// time. Otherwise it vanishes when it is closed.
func (c *Client) OpenFile(ctx context.Context, f File) (content io.ReadSeekCloser, err error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	files, keeps := c.t.cache.(FileCache)
	if keeps { // so one download can serve every caller
		unlock, err := c.fetching.Lock(ctx, f.ContentHash)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if kept, err := openCached(ctx, files, f); kept != nil || err != nil {
			return kept, err
		}
	}
	// Someone is waiting for it.
	ctx = ContextWithPriority(ctx, cmp.Or(Priority(callopt.From(ctx).Priority), Foreground))
	_, err = c.transfer(ctx, f, f.request(), DownloadOptions{}, func(t download.Transfer) (err error) {
		content, err = t.Temp(ctx)
		return err
	})
	if err != nil || !keeps {
		return content, err
	}
	files.SetFile(fileKey(f), ctxio.Reader(ctx, content), f.Bytes)
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		content.Close()
		return nil, err
	}
	return content, nil
}

// OpenCost returns the tokens that [Client.OpenFile] is believed to take: 0 if
// the cache has the file, and otherwise [Client.DownloadCost]. It sends nothing.
func (c *Client) OpenCost(ctx context.Context, f File) int {
	if files, ok := c.t.cache.(FileCache); ok {
		if kept, ok := files.GetFile(fileKey(f)); ok {
			kept.Close()
			return 0
		}
	}
	return c.DownloadCost(ctx, f)
}

// openCached returns the cache's copy of a file, or nil if it has no sound one.
func openCached(ctx context.Context, files FileCache, f File) (io.ReadSeekCloser, error) {
	kept, ok := files.GetFile(fileKey(f))
	if !ok {
		return nil, nil
	}
	if f.Verify(ctxio.Reader(ctx, kept)) == nil {
		if _, err := kept.Seek(0, io.SeekStart); err == nil {
			return kept, nil
		}
	}
	kept.Close()
	if ctx.Err() == nil {
		files.Delete(fileKey(f))
	}
	return nil, context.Cause(ctx)
}

func fileKey(f File) string { return httpcache.Digest("file", f.ContentHash) }

// transfer runs a download that makes its requests through the client.
func (c *Client) transfer(
	ctx context.Context, f File, r request, opts DownloadOptions, run func(download.Transfer) error,
) (*Response, error) {
	ctx, retries := c.withRetries(ctx, r)
	last := new(Response)
	get := func(header http.Header) (*http.Response, error) {
		r.header = header
		_, resp, err := c.send(ctx, r)
		if err == nil {
			last = newResponse(resp)
		} else if problem, ok := errors.AsType[*Error](err); ok {
			last.Release = problem.Release
			if problem.Status == http.StatusRequestedRangeNotSatisfiable {
				err = fmt.Errorf("%w: %w", download.ErrRange, err)
			}
		}
		return resp, err
	}
	err := run(download.Transfer{File: f.listing(), Get: get, Retries: retries, OnProgress: opts.OnProgress})
	if err == nil {
		return last, nil
	}
	if f.ContentHash != "" && (errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNotFound)) {
		// It may be the index that was damaged, and a 304 would keep it so.
		c.forget(ctx, route("/exports"))
		c.forget(ctx, route("/lookups"))
		if f.Release != "" && last.Release != "" && last.Release != f.Release {
			err = fmt.Errorf("%w since the file was listed: %w", ErrReleaseChanged, err)
		}
	}
	if u, bad := c.resolve(r); bad == nil && !strings.Contains(err.Error(), redact(u)) {
		err = fmt.Errorf("GET %s: %w", redact(u), err)
	}
	return nil, err
}

// Format is the form of a file.
type Format string

// The formats.
const (
	JSON       Format = "json"    // exports
	CSV        Format = "csv"     // exports and lookups
	Parquet    Format = "parquet" // exports
	NDJSON     Format = "ndjson"  // lookups
	PMTiles    Format = "pmtiles" // map resources
	GeoParquet Format = "geoparquet"
	GeoJSON    Format = "geojson"
)

// File is something to download, with what an index promises of it.
type File struct {
	Href        string `json:"href"` // on the base URL's origin, unless it is a map's; it may be a signed link
	Format      Format `json:"format"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`       // sha256:<hex>
	Release     string `json:"release,omitempty"` // of the index, if known
}

// Verify reads content, and returns [ErrCorrupt] unless it has the file's size
// and hash.
func (f File) Verify(content io.Reader) error { return f.listing().Verify(content) }

func (f File) listing() download.File {
	raw := f.Format == Parquet || f.Format == PMTiles || f.Format == GeoParquet
	return download.File{Bytes: f.Bytes, Hash: f.ContentHash, Export: f.Format == JSON, Raw: raw}
}

func (f File) validate() error {
	if f.Href == "" {
		return fmt.Errorf("%w: the listing has no link", ErrCorrupt)
	}
	return f.listing().Validate()
}

// request lets a map's files come from a CDN, which gets no credentials.
func (f File) request() request {
	isMap := f.Format == PMTiles || f.Format == GeoParquet || f.Format == GeoJSON
	return request{path: f.Href, bulk: true, anywhere: isMap}
}
