package atlas

import (
	"context"
	"encoding/json"
)

// Breakdown is the result for one of the series that a query matches.
type Breakdown[T any] struct {
	Members map[string]Member // by dimension
	Dataset string            // if that is what tells two series apart
	Result  T
	Err     error // if this series has nothing for the place
}

// seriesName is how an answer says which series it is of.
type seriesName struct {
	Dimensions map[string]struct{ Member, Label string }
	DatasetID  string
}

func (n seriesName) members() map[string]Member {
	members := make(map[string]Member, len(n.Dimensions))
	for dimension, m := range n.Dimensions {
		members[dimension] = Member{Code: m.Member, Label: m.Label}
	}
	return members
}

// fetchBreakdown calls a route that answers with an A for one series, and with
// a list of them for several.
func fetchBreakdown[A, T any](ctx context.Context, c *Client, r request, result func(A) (T, error)) ([]Breakdown[T], *Response, error) {
	data, resp, err := fetch[struct {
		seriesName
		Breakdown []struct {
			seriesName
			Data    A
			Problem *json.RawMessage
		}
	}](ctx, c, r)
	if err != nil {
		return nil, resp, err
	}
	if len(data.Breakdown) == 0 {
		var answer A
		if err := resp.decode(&answer); err != nil {
			return nil, resp, err
		}
		only, err := result(answer)
		if err != nil {
			return nil, resp, resp.fault(err)
		}
		return []Breakdown[T]{{Members: data.members(), Dataset: data.DatasetID, Result: only}}, resp, nil
	}
	parts := make([]Breakdown[T], len(data.Breakdown))
	for i, entry := range data.Breakdown {
		part := &parts[i]
		part.Members, part.Dataset = entry.members(), entry.DatasetID
		if entry.Problem != nil {
			part.Err = resp.problem(*entry.Problem)
		} else {
			part.Result, part.Err = result(entry.Data)
		}
	}
	return parts, resp, nil
}

// single is for a call that promises one series.
func single[T any](parts []Breakdown[T], resp *Response, err error) (T, *Response, error) {
	var none T
	switch {
	case err != nil:
		return none, resp, err
	case len(parts) > 1:
		return none, resp, errorf(ErrAmbiguous, "atlas: several series match; name one member of each dimension, or ask for the breakdown")
	}
	return parts[0].Result, resp, parts[0].Err
}

// problem is the error for a problem document inside a successful answer.
func (r *Response) problem(document json.RawMessage) *Error {
	var p struct {
		Status              int
		Code, Title, Detail string
	}
	_ = json.Unmarshal(document, &p) // a member of another type spoils only itself
	return &Error{
		Method: r.request.Method, URL: redact(r.request.URL), RequestID: r.RequestID, Release: r.Release,
		Status: p.Status, Code: p.Code, Title: p.Title, Detail: p.Detail, Problem: document,
	}
}
