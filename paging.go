package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/internal/routes"
)

// usualPage is the largest page to try on a route that we do not know.
const usualPage = 500

// ListOptions are common to all listings.
type ListOptions struct {
	// PageSize is the rows to ask for at once. By default it is the most that
	// the server and the caller's tier allow, which costs the fewest tokens.
	PageSize int
	// OnPage, if set, sees each answer before its rows are yielded.
	OnPage func(*Response)
}

// Pages follows any paged route, given as for [Client.Get], by its cursors or
// its Link headers. If the release changes on the way, it ends with
// [ErrReleaseChanged]. [Items] turns the pages into rows.
func (c *Client) Pages(
	ctx context.Context, path string, query url.Values, opts ListOptions,
) iter.Seq2[*Response, error] {
	return c.pages(ctx, request{path: path, query: query}, opts)
}

// Items decodes the rows of pages. They are the array in the named field of
// each page's data, such as "records", or with "" the data itself.
func Items[T any](pages iter.Seq2[*Response, error], field string) iter.Seq2[T, error] {
	return sequence(func(yield func(T) bool) error {
		for page, err := range pages {
			if err != nil {
				return err
			}
			rows, err := decodeRows[T](*page, field)
			if err != nil {
				return err
			}
			if !yieldAll(rows, yield) {
				break
			}
		}
		return nil
	})
}

func decodeRows[T any](page Response, field string) (rows []T, err error) {
	if field != "" {
		var members map[string]json.RawMessage
		if err := page.decode(&members); err != nil {
			return nil, err
		}
		page.Data = members[field]
		if page.Data == nil {
			return nil, page.fault(fmt.Errorf("the answer has no %q", field))
		}
	}
	err = page.decode(&rows)
	return rows, err
}

func (c *Client) pages(ctx context.Context, r request, opts ListOptions) iter.Seq2[*Response, error] {
	return sequence(func(yield func(*Response) bool) error {
		ctx, p, err := begin(ctx, func(ctx context.Context) (*pager, error) { return c.startPaging(ctx, r, opts, nil) })
		if err != nil {
			return err
		}
		return p.each(ctx, func(page *Response) (bool, error) { return yield(page), nil })
	})
}

// startPaging gets a listing's first page. Unless head is nil, it decodes into
// it what every page says of all the records.
func (c *Client) startPaging(ctx context.Context, r request, opts ListOptions, head any) (*pager, error) {
	r, err := c.complete(ctx, r)
	if err != nil {
		return nil, err
	}
	p := c.newPager(r, opts)
	if err := p.next(ctx); err != nil || head == nil {
		return p, err
	}
	return p, p.page.decode(head)
}

// each passes on the current page and those after it, while use asks for more.
func (p *pager) each(ctx context.Context, use func(*Response) (more bool, err error)) error {
	for {
		if more, err := use(p.page); err != nil || !more || p.done {
			return err
		}
		if err := p.next(ctx); err != nil {
			return err
		}
	}
}

// A pager is one run through a listing.
type pager struct {
	c       *Client
	page    *Response // the current one
	request request   // for the next page
	onPage  func(*Response)
	largest int             // 0 if the size is not ours to choose
	seen    map[string]bool // cursors and links
	done    bool
	err     error // found in the last page, and due with the next
}

func (c *Client) newPager(r request, opts ListOptions) *pager {
	p := &pager{c: c, request: r.withInt("limit", opts.PageSize), onPage: opts.OnPage, seen: make(map[string]bool)}
	if u, err := c.resolve(p.request); err == nil && !u.Query().Has("limit") {
		known := routes.Find(strings.TrimPrefix(u.EscapedPath(), c.t.baseURL.EscapedPath()))
		p.largest = known.LargestPage
		if known.Pattern == "" {
			p.largest = usualPage
		}
	}
	return p
}

// size returns the page size that we choose, or 0.
func (p *pager) size() int {
	return min(p.largest, cmp.Or(int(p.c.maxPage.Load()), p.largest))
}

// next gets the next page.
func (p *pager) next(ctx context.Context) error {
	if p.err != nil {
		return p.err
	}
	page, err := p.fetch(ctx)
	// A cursor lasts as long as its release, so this tells of a change even if no release is named.
	problem, ok := errors.AsType[*Error](err)
	if ok && problem.Code == "invalid_cursor" && problem.Release == "" && len(p.seen) > 0 {
		return fmt.Errorf("%w during the listing: %w", ErrReleaseChanged, err)
	}
	if err != nil {
		return err
	}
	if p.onPage != nil {
		p.onPage(page)
	}
	p.page = page
	p.err = p.advance(page)
	return nil
}

// fetch gets a page, and gives way if the size that we chose is refused.
func (p *pager) fetch(ctx context.Context) (*Response, error) {
	for {
		size := p.size()
		page, err := p.c.call(ctx, p.request.withInt("limit", size), nil)
		problem, ok := errors.AsType[*Error](err)
		switch {
		case !ok || size == 0:
			return page, err
		case problem.Code == "limit_exceeded" && problem.Maximum >= 1 && problem.Maximum < float64(size):
			p.c.maxPage.Store(int64(problem.Maximum))
		case problem.Title == "Geometry Budget Exceeded" && size > 1: // too many vertices for one page
			p.largest = size / 2
		case problem.Code == "unknown_query_parameter": // perhaps it is not paged; this refusal is free
			p.largest = 0
		default:
			return nil, err
		}
	}
}

// advance moves on from a page. Only its cursor or link says whether there is
// more: an empty page is not the end.
func (p *pager) advance(page *Response) error {
	link := linkOf(page.Header, "next")
	step := cmp.Or(page.NextCursor, link)
	switch {
	case step == "":
		p.done = true
	case p.seen[step]:
		return page.fault(errors.New("the listing goes round in a circle"))
	case page.NextCursor != "":
		p.request = p.request.with("cursor", step)
	default:
		u, err := page.request.URL.Parse(link)
		if err != nil {
			return errBadPath
		}
		p.request = request{path: u.String()}
		p.largest = 0
	}
	p.seen[step] = true
	return nil
}

// sequence makes an iterator of a function that yields values until it is told
// to stop or fails. It must return nil once it has been told to stop.
func sequence[T any](run func(yield func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := run(func(value T) bool { return yield(value, nil) }); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

func yieldAll[T any](values []T, yield func(T) bool) bool {
	for _, value := range values {
		if !yield(value) {
			return false
		}
	}
	return true
}

// batchSize is the most inputs that a batch route takes.
const batchSize = 100

// inBatches yields a result for each key, in order. It resolves each distinct
// key once, a batch at a time, and only when its result is due. Keys that are
// already known are never sent.
func inBatches[R any](
	keys []string, known map[string]R, resolve func([]string) ([]R, error), yield func(i int, result R) bool,
) error {
	scanned := 0
	for i, key := range keys {
		if _, ok := known[key]; !ok {
			var batch []string
			for ; scanned < len(keys) && len(batch) < batchSize; scanned++ {
				if _, ok := known[keys[scanned]]; !ok && !slices.Contains(batch, keys[scanned]) {
					batch = append(batch, keys[scanned])
				}
			}
			results, err := resolve(batch)
			if err != nil {
				return err
			}
			for j, result := range results {
				known[batch[j]] = result
			}
		}
		if !yield(i, known[key]) {
			break
		}
	}
	return nil
}

// numbered is the part of a batch's entry that ties it to its input.
type numbered struct{ Index int }

func (n numbered) number() int { return n.Index }

// sortEntries puts entries in the order of their inputs, and checks that each
// of those has exactly one.
func sortEntries[E interface{ number() int }](entries []E, inputs int) error {
	slices.SortFunc(entries, func(a, b E) int { return a.number() - b.number() })
	for i := range max(inputs, len(entries)) {
		if len(entries) != inputs || entries[i].number() != i {
			return fmt.Errorf("atlas: the %d entries of a batch's answer do not match its %d inputs", len(entries),
				inputs)
		}
	}
	return nil
}

// yieldRecords yields the records of the current page and of those after it.
func yieldRecords[T any](ctx context.Context, p *pager, yield func(T) bool) error {
	return p.each(ctx, func(page *Response) (bool, error) {
		rows, err := decodeRows[T](*page, "records")
		return err == nil && yieldAll(rows, yield), err
	})
}
