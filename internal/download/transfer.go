package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/internal/ctxio"
)

// A Transfer fetches one file, over as many requests as it takes.
type Transfer struct {
	File File
	// Get requests the file with some extra headers, and returns a successful
	// response or an error, which for a 416 is [ErrRange].
	Get        func(http.Header) (*http.Response, error)
	Retries    Retries
	OnProgress func(held int64) // or nil
}

// ErrRange means that the server cannot send the part that was asked for.
var ErrRange = errors.New("range not satisfiable")

// Retries is the allowance of retries for one call.
type Retries interface {
	// Retry spends one and backs off. It reports whether to go on.
	Retry(cause error) bool
	// Resume notes a retry that follows progress, and so spends none.
	Resume(cause error)
}

// An interruption is a body that ended early, which another request may finish.
type interruption struct{ error }

func (e interruption) Unwrap() error { return e.error }

// Stream writes the file to w, which has had the bytes by the time that they
// are verified.
func (t Transfer) Stream(ctx context.Context, w io.Writer) error { return t.start(w).finish(ctx) }

// A run is the state of a transfer to one writer.
type run struct {
	Transfer
	w           io.Writer
	restart     func() error      // empties w; nil if that cannot be done
	onResumable func(etag string) // or nil

	held      int64
	verifier  verifier
	etag      string // strong, of the bytes held
	resumable bool
	spliced   bool // the bytes held come from more than one answer
}

func (t Transfer) start(w io.Writer) *run {
	if t.OnProgress == nil {
		t.OnProgress = func(int64) {}
	}
	return &run{Transfer: t, w: w, verifier: t.File.verifier()}
}

// seed starts from the bytes that an earlier run left.
func (t *run) seed(ctx context.Context, leftover io.Reader, etag string) {
	// The last byte is always asked for, as a range cannot be empty.
	_ = t.copy(ctx, io.LimitReader(leftover, t.File.Bytes-1)) // a failed write will recur
	t.etag = etag
	t.resumable = true
	t.spliced = true
}

// finish asks again for as long as that brings the end nearer.
func (t *run) finish(ctx context.Context) error {
	for furthest, restarted := t.held, false; ; {
		err := t.fetch(ctx)
		_, interrupted := errors.AsType[interruption](err)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			if interrupted {
				t.Retries.Retry(err) // which now only counts the failure
			}
			return err
		case errors.Is(err, ErrCorrupt) && t.spliced && t.restart != nil && !restarted:
			// The older bytes may have been the wrong ones.
			if err := t.startAgain(); err != nil {
				return err
			}
			furthest = 0
			restarted = true
		case !interrupted:
			return err
		case t.resumable && t.held > furthest:
			furthest = t.held
			t.Retries.Resume(err)
		case t.Retries.Retry(err):
			furthest = t.held // which is less after a new start
		default:
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// fetch makes one request, and takes what it can of the answer.
func (t *run) fetch(ctx context.Context) error {
	header := http.Header{}
	ranged := t.resumable && t.held > 0
	if ranged || t.File.Raw {
		header.Set("Accept-Encoding", "identity") // offsets count only then
	}
	if ranged {
		header.Set("Range", fmt.Sprintf("bytes=%d-", t.held))
		if t.etag != "" {
			header.Set("If-Range", t.etag)
		}
	}
	resp, err := t.Get(header)
	if ranged && errors.Is(err, ErrRange) {
		t.resumable = false
		return t.fetch(ctx)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	if err := t.align(ctx, resp, ranged); err != nil {
		return err
	}
	if err := t.copy(ctx, resp.Body); err != nil {
		return err
	}
	if t.endedEarly(resp) {
		return interruption{io.ErrUnexpectedEOF}
	}
	if t.File.listed() {
		return t.File.check(t.held, t.verifier)
	}
	return nil
}

// endedEarly reports whether a body that came to a clean end is still not the
// rest of the file. A server may send less of a range than was asked, and a
// body with no framing ends cleanly when its connection drops.
func (t *run) endedEarly(resp *http.Response) bool {
	if resp.StatusCode == http.StatusPartialContent {
		_, length, _ := strings.Cut(resp.Header.Get("Content-Range"), "/")
		total, _ := strconv.ParseInt(length, 10, 64) // 0 if it is not stated
		return t.held < total
	}
	unframed := resp.Close && resp.ContentLength < 0 && resp.TransferEncoding == nil && !resp.Uncompressed
	return unframed && t.held < t.File.Bytes
}

// align brings the body and the bytes held to the same offset.
func (t *run) align(ctx context.Context, resp *http.Response, ranged bool) error {
	if resp.StatusCode == http.StatusPartialContent {
		if !ranged || resp.Uncompressed ||
			!strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.held)) {
			t.resumable = false
			return interruption{errors.New("the server sent a part that was not asked for")}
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
	case !t.File.listed() && (etag == "" || etag != t.etag):
		return errors.New("the download broke off, and the file may have changed since")
	default: // the writer has had these bytes, and the hash covers them
		if _, err := io.CopyN(io.Discard, ctxio.Reader(ctx, resp.Body), t.held); err != nil {
			return interruption{err}
		}
	}
	t.etag = etag
	t.resumable = !resp.Uncompressed && resp.Header.Get("Accept-Ranges") == "bytes" && (etag != "" || t.File.listed())
	if t.resumable && t.onResumable != nil {
		t.onResumable(etag)
	}
	return nil
}

func (t *run) startAgain() error {
	t.held = 0
	t.verifier = t.File.verifier()
	t.spliced = false
	t.OnProgress(0)
	return t.restart()
}

const (
	chunkSize = 256 << 10
	chunks    = 16
)

// copy writes what it reads while another goroutine hashes it. It stops as
// soon as there is more than the file is listed to have.
func (t *run) copy(ctx context.Context, r io.Reader) error {
	r = ctxio.Reader(ctx, r)
	size := int64(math.MaxInt64 - 1)
	if t.File.listed() {
		size = min(size, t.File.Bytes)
	}
	free := make(chan []byte, chunks)
	full := make(chan []byte, chunks)
	hashed := make(chan struct{})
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
			return t.File.check(size+1, nil)
		}
		n, err := t.w.Write(chunk[:n])
		full <- chunk[:n]
		t.held += int64(n)
		t.OnProgress(t.held)
		switch {
		case err != nil:
			return err
		case readErr == io.EOF, readErr != nil && t.held == size: // the hash will tell
			return nil
		case readErr != nil:
			return interruption{readErr}
		}
	}
}
