package atlas

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
)

// PointResult is the outcome for one input of [Client.Locate].
type PointResult struct {
	Input      Point
	Placements []Placement // repeats of a point share them
	Err        error       // for a point that is not valid; one in the sea has none
}

// Locate finds the areas that cover any number of points, 100 to a request,
// and yields a result for each in order. Repeats are sent once. The iterator's
// own error is for a request that failed, and ends it.
func (c *Client) Locate(ctx context.Context, points []Point, scope Scope) iter.Seq2[PointResult, error] {
	return sequence(func(yield func(PointResult) bool) error {
		keys, known := make([]string, len(points)), make(map[string]PointResult)
		for i, p := range points {
			keys[i] = degrees(p.Lng) + "," + degrees(p.Lat)
			if err := p.validate(); err != nil {
				keys[i] = "invalid " + keys[i]
				known[keys[i]] = PointResult{Err: err}
			}
		}
		l := locator{c: c, scope: scope.orDefault()}
		resolve := func(batch []string) ([]PointResult, error) { return l.locate(ctx, batch) }
		return inBatches(keys, known, resolve, func(i int, result PointResult) bool {
			result.Input = points[i]
			return yield(result)
		})
	})
}

type locator struct {
	c          *Client
	scope      Scope
	scopeSound bool // a request with it has succeeded
}

// soundPoint is one that the server will not refuse: the centre of Leeds.
const soundPoint = "-1.5491,53.8008"

// locate resolves a batch. One bad point fails all of it, so a batch that is
// refused is halved until the culprits stand alone.
func (l *locator) locate(ctx context.Context, batch []string) ([]PointResult, error) {
	results, err := l.send(ctx, batch)
	if problem, ok := errors.AsType[*Error](err); !ok || problem.Status != http.StatusBadRequest {
		return results, err
	}
	if !l.scopeSound {
		if _, err := l.send(ctx, []string{soundPoint}); err != nil {
			return nil, err
		}
	}
	if len(batch) == 1 {
		return []PointResult{{Err: err}}, nil
	}
	first, err := l.locate(ctx, batch[:len(batch)/2])
	if err != nil {
		return nil, err
	}
	second, err := l.locate(ctx, batch[len(batch)/2:])
	return append(first, second...), err
}

func (l *locator) send(ctx context.Context, batch []string) ([]PointResult, error) {
	data, _, err := fetch[struct {
		Points []struct {
			numbered
			Results []Placement
		}
	}](ctx, l.c, route("/areas:containsBatch").within(l.scope).post(map[string][]string{"points": batch}))
	if err := cmp.Or(err, sortEntries(data.Points, len(batch))); err != nil {
		return nil, err
	}
	l.scopeSound = true
	results := make([]PointResult, len(batch))
	for i, entry := range data.Points {
		results[i].Placements = entry.Results
	}
	return results, nil
}
