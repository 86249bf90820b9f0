package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// bare calls the API as a first program would: no cache, no batch, no limit.
type bare struct {
	client  *http.Client
	baseURL string
}

func (b bare) get(path string) ([]byte, error) {
	resp, err := b.client.Get(b.baseURL + path)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 300 {
		return nil, fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// each gets n paths, and counts them as rows.
func (b bare) each(n int, path func(i int) string) (rows int, err error) {
	for ; rows < n && err == nil; rows++ {
		_, err = b.get(path(rows))
	}
	return rows, err
}

// page follows a listing at the default page size. Its path must have a query.
func (b bare) page(path string) (rows int, err error) {
	for next := path; ; {
		body, err := b.get(next)
		if err != nil {
			return 0, err
		}
		var answer struct {
			Data json.RawMessage
			Meta struct{ NextCursor string }
		}
		var data struct{ Records []struct{} }
		err = json.Unmarshal(body, &answer)
		if err == nil && json.Unmarshal(answer.Data, &data) != nil {
			err = json.Unmarshal(answer.Data, &data.Records) // the data is the list itself
		}
		rows += len(data.Records)
		if err != nil || answer.Meta.NextCursor == "" {
			return rows, err
		}
		next = path + "&cursor=" + url.QueryEscape(answer.Meta.NextCursor)
	}
}
