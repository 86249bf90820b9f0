package api

import (
	"net/http"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A Reply is a successful answer, before validators and encodings are applied.
type Reply struct {
	Status   int           // 200 if zero
	Body     *content.Body // nil for no body
	Filename string        // makes it a download
	Caching  string        // replaces the usual Cache-Control
	Header   http.Header
}

type envelope struct {
	APIVersion   string `json:"apiVersion"`
	AtlasRelease string `json:"atlasRelease"`
	Data         any    `json:"data"`
	Meta         struct {
		NextCursor *string `json:"nextCursor"`
	} `json:"meta"`
}

// ok answers with data in the envelope.
func (c *Call) ok(data any) (*Reply, error) { return c.okPage(data, "") }

// okUnless is ok, unless there is an error.
func (c *Call) okUnless(data any, err error) (*Reply, error) {
	if err != nil {
		return nil, err
	}
	return c.ok(data)
}

// okPage answers with a page in the envelope; next is "" on the last.
func (c *Call) okPage(data any, next string) (*Reply, error) {
	e := envelope{APIVersion: "v1", AtlasRelease: c.world.ReleaseID, Data: data}
	e.Meta.NextCursor = orNull(next)
	line, err := content.Marshal(e)
	if err != nil {
		return nil, NewProblem(http.StatusUnprocessableEntity, "Unprocessable Content",
			"A result is too large for a number.")
	}
	return &Reply{Body: content.New(content.JSON, line)}, nil
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// The service sends an empty list as [], so these never give nil.

// each returns what f makes of each item.
func each[From, To any](items []From, f func(From) To) []To {
	list := make([]To, len(items))
	for i, item := range items {
		list[i] = f(item)
	}
	return list
}

// first returns at most n items.
func first[T any](items []T, n int) []T { return append([]T{}, items[:min(n, len(items))]...) }

// An emptyList is a list that the mock has nothing for.
type emptyList [0]string
