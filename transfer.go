package atlas

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
)

// A transfer moves one file to a writer, over as many requests as it takes.
type transfer struct {
	c          *Client
	file       File // with no hash, nothing is known of it
	request    request
	w          io.Writer
	onProgress func(int64)

	restart     func() error      // empties w; nil if that cannot be done
	onResumable func(etag string) // or nil

	held      int64
	verifier  verifier
	etag      string // strong, of the bytes held
	resumable bool
	spliced   bool   // the bytes held come from more than one answer
	release   string // of the last answer
}

// A breakage is a body that ended early, which another request may mend.
type breakage struct{ error }

func (b breakage) Unwrap() error { return b.error }

func (c *Client) newTransfer(f File, w io.Writer, opts DownloadOptions) *transfer {
	t := &transfer{c: c, file: f, request: request{path: f.Href, bulk: true}, w: w, onProgress: opts.OnProgress, verifier: f.verifier()}
	if t.onProgress == nil {
		t.onProgress = func(int64) {}
	}
	return t
}

func (t *transfer) listed() bool { return t.file.ContentHash != "" }

// seed starts from the bytes that an earlier run left.
func (t *transfer) seed(leftover io.Reader, etag string) {
	// The last byte is always asked for, as a range cannot be empty.
	_ = t.copy(io.LimitReader(leftover, t.file.Bytes-1)) // a failed write will recur
	t.etag, t.resumable, t.spliced = etag, true, true
}

func (t *transfer) run(ctx context.Context) (*Response, error) {
	resp, err := t.persist(ctx)
	if t.listed() && (errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNotFound)) {
		// It may be the index that was damaged, and a 304 would keep it so.
		for _, index := range []string{"/exports", "/lookups"} {
			if call := t.c.unsent(ctx, route(index)); call != nil {
				call.forget(cacheKey(call.req))
			}
		}
	}
	return resp, err
}

// persist asks again for as long as that brings the end nearer.
func (t *transfer) persist(ctx context.Context) (*Response, error) {
	for failures, furthest := 0, t.held; ; {
		resp, err := t.fetch(ctx)
		_, broke := errors.AsType[breakage](err)
		switch {
		case err == nil:
			return resp, nil
		case ctx.Err() != nil:
			return nil, t.explain(err)
		case errors.Is(err, ErrCorrupt) && t.spliced && t.restart != nil:
			// The older bytes may have been the wrong ones.
			if failures++; failures > t.c.t.retries+1 {
				return nil, t.explain(err)
			}
			if err := t.startAgain(); err != nil {
				return nil, err
			}
		case !broke:
			return nil, t.explain(err)
		case t.resumable && t.held > furthest:
			furthest = t.held
		case failures >= t.c.t.retries:
			return nil, t.explain(err)
		default:
			failures, furthest = failures+1, t.held // which is less after a new start
			if err := sleep(ctx, backoff(failures-1)); err != nil {
				return nil, t.explain(err)
			}
		}
	}
}

// explain names the file, and a new release if that is why it is not as listed.
func (t *transfer) explain(err error) error {
	problem, refused := errors.AsType[*Error](err)
	if refused {
		t.release = problem.Release
	}
	moved := t.file.Release != "" && t.release != "" && t.release != t.file.Release
	if moved && (errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNotFound)) {
		err = fmt.Errorf("%w since the file was listed: %w", ErrReleaseChanged, err)
	}
	if u, bad := t.c.resolve(t.request); bad == nil && !strings.Contains(err.Error(), redact(u)) {
		err = fmt.Errorf("GET %s: %w", redact(u), err)
	}
	return err
}

// fetch makes one request, and takes what it can of the answer.
func (t *transfer) fetch(ctx context.Context) (*Response, error) {
	r, ranged := t.request, t.resumable && t.held > 0
	if ranged || t.file.Format.storedRaw() {
		r = r.withHeader("Accept-Encoding", "identity") // offsets count only then
	}
	if ranged {
		r = r.withHeader("Range", fmt.Sprintf("bytes=%d-", t.held))
		if t.etag != "" {
			r = r.withHeader("If-Range", t.etag)
		}
	}
	_, resp, err := t.c.send(ctx, r)
	if problem, ok := errors.AsType[*Error](err); ok && ranged && problem.Status == http.StatusRequestedRangeNotSatisfiable {
		t.resumable = false
		return t.fetch(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	t.release = resp.Header.Get(releaseHeader)

	if err := t.align(resp, ranged); err != nil {
		return nil, err
	}
	if err := t.copy(resp.Body); err != nil {
		return nil, err
	}
	if t.endedEarly(resp) {
		return nil, breakage{io.ErrUnexpectedEOF}
	}
	if t.listed() {
		err = t.file.check(t.held, t.verifier)
	}
	return newResponse(resp), err
}

// endedEarly reports whether a body that came to a clean end is still not the
// rest of the file. A server may send less of a range than was asked, and a
// body with no framing ends cleanly when its connection drops.
func (t *transfer) endedEarly(resp *http.Response) bool {
	if resp.StatusCode == http.StatusPartialContent {
		_, length, _ := strings.Cut(resp.Header.Get("Content-Range"), "/")
		total, _ := strconv.ParseInt(length, 10, 64) // 0 if it is not stated
		return t.held < total
	}
	unframed := resp.Close && resp.ContentLength < 0 && resp.TransferEncoding == nil && !resp.Uncompressed
	return unframed && t.held < t.file.Bytes
}

// align brings the body and the bytes held to the same offset.
func (t *transfer) align(resp *http.Response, ranged bool) error {
	if resp.StatusCode == http.StatusPartialContent {
		if !ranged || resp.Uncompressed || !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.held)) {
			t.resumable = false
			return breakage{errors.New("the server sent a part that was not asked for")}
		}
		t.spliced = true
		return nil
	}

	etag := resp.Header.Get("Etag")
	if strings.HasPrefix(etag, "W/") {
		etag = ""
	}
	switch {
	case t.held == 0:
	case t.restart != nil:
		if err := t.startAgain(); err != nil {
			return err
		}
	case !t.listed() && (etag == "" || etag != t.etag):
		return errors.New("the download broke off, and the file may have changed since")
	default: // the writer has had these bytes, and the hash covers them
		if _, err := io.CopyN(io.Discard, resp.Body, t.held); err != nil {
			return breakage{err}
		}
	}
	t.etag = etag
	t.resumable = !resp.Uncompressed && resp.Header.Get("Accept-Ranges") == "bytes" && (etag != "" || t.listed())
	if t.resumable && t.onResumable != nil {
		t.onResumable(etag)
	}
	return nil
}

func (t *transfer) startAgain() error {
	t.held, t.verifier, t.spliced = 0, t.file.verifier(), false
	t.onProgress(0)
	return t.restart()
}

const (
	chunkSize = 256 << 10
	chunks    = 16
)

// copy writes what it reads while another goroutine hashes it. It stops as
// soon as there is more than the file is listed to have.
func (t *transfer) copy(r io.Reader) error {
	size := int64(math.MaxInt64 - 1)
	if t.listed() {
		size = min(size, t.file.Bytes)
	}
	free, full, hashed := make(chan []byte, chunks), make(chan []byte, chunks), make(chan struct{})
	go func() {
		defer close(hashed)
		for chunk := range full {
			_, _ = t.verifier.Write(chunk) // it never fails
			free <- chunk[:cap(chunk)]
		}
	}()
	defer func() { close(full); <-hashed }()

	for made := 0; ; {
		if len(free) == 0 && made < chunks {
			free <- make([]byte, min(chunkSize, size-t.held+1))
			made++
		}
		chunk := <-free
		n, readErr := r.Read(chunk)
		if int64(n) > size-t.held {
			return t.file.check(size+1, nil)
		}
		n, err := t.w.Write(chunk[:n])
		full <- chunk[:n]
		t.held += int64(n)
		t.onProgress(t.held)
		switch {
		case err != nil:
			return err
		case readErr == io.EOF, readErr != nil && t.held == size: // the hash will tell
			return nil
		case readErr != nil:
			return breakage{readErr}
		}
	}
}
