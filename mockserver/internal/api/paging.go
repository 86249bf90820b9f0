package api

import (
	"encoding/base64"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// pageSize is the default and the largest limit of a route.
type pageSize struct{ fallback, most int }

var (
	usualPage    = pageSize{fallback: 100, most: 500}
	examplesPage = pageSize{fallback: 25, most: 100} // for lists that are cut short, and have no cursor
)

// limit returns the size of the page asked for. A tier's maximum replaces the route's.
func (c *Call) limit(size pageSize) (int, error) {
	if c.tierLimit > 0 {
		size = pageSize{fallback: min(size.fallback, c.tierLimit), most: c.tierLimit}
	}
	return c.count("limit", size.fallback, size.most)
}

// paginate returns the page of items that the call asks for, never nil, and the
// cursor of the next, or "" at the end.
func paginate[T any](c *Call, items []T, size pageSize) (page []T, next string, err error) {
	start, end, next, err := c.window(len(items), size)
	return append([]T{}, items[start:end]...), next, err
}

// window returns the positions of the page asked for in a list of total items.
func (c *Call) window(total int, size pageSize) (start, end int, next string, err error) {
	limit, err := c.limit(size)
	if err != nil {
		return 0, 0, "", err
	}
	binding := c.cursorBinding()
	if c.query.Has("cursor") {
		text, err := base64.RawURLEncoding.DecodeString(c.query.Get("cursor"))
		offset, bound := strings.CutPrefix(string(text), binding)
		var ok bool
		start, ok = WholeNumber(offset)
		if err != nil || !bound || !ok || start > total {
			return 0, 0, "", NewProblem(http.StatusBadRequest, "Invalid Cursor",
				"The cursor is damaged, or belongs to another query or release.").WithCode("invalid_cursor")
		}
	}
	end = start + min(limit, total-start)
	if end < total {
		next = base64.RawURLEncoding.EncodeToString([]byte(binding + strconv.Itoa(end)))
	}
	return start, end, next, nil
}

// cursorBinding ties a cursor to the release and to all of the query but its limit.
func (c *Call) cursorBinding() string {
	query := maps.Clone(c.query)
	for _, name := range []string{"cursor", "limit", "sig", "expires"} {
		query.Del(name)
	}
	return content.HashOf([]byte(c.world.ReleaseID + c.r.URL.Path + "?" + query.Encode())).Hex()[:24] + ":"
}

// nextLink returns the Link header of a page that has no envelope.
func (c *Call) nextLink(cursor string) http.Header {
	if cursor == "" {
		return nil
	}
	query := maps.Clone(c.query)
	query.Set("cursor", cursor)
	return http.Header{"Link": {"<" + c.r.URL.EscapedPath() + "?" + query.Encode() + `>; rel="next"`}}
}
