package api

import (
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type crosswalkHead struct {
	world.CrosswalkSummary
	From        side   `json:"from"`
	To          side   `json:"to"`
	ContentHash string `json:"contentHash"`
}

func crosswalkHeadOf(x *world.Crosswalk) crosswalkHead {
	return crosswalkHead{x.Summary(), sideOf(x.From), sideOf(x.To), content.HashOf([]byte(x.ID)).String()}
}

func (c *Call) listCrosswalks() (*Reply, error) {
	type entry struct {
		crosswalkHead
		RecordCount int    `json:"recordCount"`
		Artifact    string `json:"artifact"`
	}
	var entries []entry
	for _, x := range c.world.Crosswalks {
		entries = append(entries, entry{crosswalkHeadOf(x), len(x.From.Areas()), "crosswalks/" + x.ID + ".json"})
	}
	return c.ok(entries)
}

func (c *Call) crosswalk() (*world.Crosswalk, error) {
	i := slices.IndexFunc(c.world.Crosswalks, func(x *world.Crosswalk) bool { return x.ID == c.vars["id"] })
	if i < 0 {
		return nil, notFound("There is no crosswalk %q.", c.vars["id"])
	}
	return c.world.Crosswalks[i], nil
}

func (c *Call) getCrosswalk() (*Reply, error) {
	x, err := c.crosswalk()
	if err != nil {
		return nil, err
	}
	type endpoint struct {
		Status              string `json:"status"`
		AvailableAreaCount  int    `json:"availableAreaCount"`
		ReferencedCodeCount int    `json:"referencedCodeCount"`
	}
	type validation struct {
		SourceNameConflicts []struct{}          `json:"sourceNameConflicts"`
		Endpoints           map[string]endpoint `json:"endpoints"`
	}
	targets := map[string]bool{}
	for _, r := range x.Records() {
		for _, t := range r.Targets {
			targets[t.Code] = true
		}
	}
	head := crosswalkHeadOf(x)
	return c.ok(struct {
		SchemaVersion int `json:"schemaVersion"`
		crosswalkHead
		Provenance map[string]string `json:"provenance"`
		Validation validation        `json:"validation"`
	}{1, head, map[string]string{"input": "synthetic", "inputHash": head.ContentHash}, validation{[]struct{}{}, map[string]endpoint{
		"from": {"verified", len(x.From.Areas()), len(x.Records())},
		"to":   {"verified", len(x.To.Areas()), len(targets)},
	}}})
}

func (c *Call) crosswalkRecords() (*Reply, error) {
	x, err := c.crosswalk()
	if err != nil {
		return nil, err
	}
	var records []world.CrosswalkRecord
	if !c.query.Has("source") {
		records = x.Records()
	} else if a := x.From.Find(c.query.Get("source")); a != nil {
		records = []world.CrosswalkRecord{x.Record(a)}
	}
	page, next, err := paginate(c, records, usualPage)
	if err != nil {
		return nil, err
	}
	return c.okPage(page, next)
}
