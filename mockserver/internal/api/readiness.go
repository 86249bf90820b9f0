package api

import (
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A readiness says whether a measure's figures can be moved along a path.
type readiness struct {
	availability
	Operation string        `json:"operation,omitempty"`
	Weight    *world.Weight `json:"weight,omitempty"`
}

// measureReadiness returns nil if the query names no measure.
func (c *Call) measureReadiness(q pathQuestion) (*readiness, error) {
	if !c.query.Has("measure") {
		return nil, nil
	}
	no := func(reason string) (*readiness, error) {
		return &readiness{availability: availability{Status: "unsupported", Reason: reason}}, nil
	}
	m := c.world.FindMeasure(c.query.Get("measure"))
	if m == nil {
		return no("There is no such measure.")
	}
	series, err := c.oneSeries(c.query.Get("measure"))
	if err != nil {
		return nil, err
	}
	from := c.world.ReleaseByRef(q.From.ref())
	yes := availability{Status: "available", Reason: "The measure has a source whose codes are all in the release."}
	switch {
	case from == nil || !c.anySourceFits(series, from):
		return no("The measure has no source whose codes are all in " + q.From.ref() + ".")
	case q.Purpose == world.Identity:
		return &readiness{availability: yes, Operation: identityJoin}, nil
	case m.Aggregation.Kind == world.Extensive && q.Purpose == world.Membership:
		return &readiness{availability: yes, Operation: containmentAggregation}, nil
	case m.Aggregation.Kind == world.Extensive:
		return &readiness{availability: yes, Operation: weightedAllocation}, nil
	case m.Aggregation.Available && q.Purpose == world.Membership:
		return &readiness{
			availability: availability{
				Status: "requires-conversion", Reason: "Its figures must be averaged with weights.",
			}, Operation: "weighted-mean", Weight: m.Aggregation.Weight,
		}, nil
	}
	return no("Its figures cannot be added or split.")
}

func (c *Call) anySourceFits(sources world.Series, r *world.Release) bool {
	return slices.ContainsFunc(c.sourcesOf(sources, r.Geography.ID), func(p *world.Partition) bool {
		sel, err := c.selectionOf(world.Series{p}, p)
		if err == nil {
			_, err = c.compatibility(sel, r)
		}
		return err == nil
	})
}
