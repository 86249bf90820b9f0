package api

import (
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type crosswalkHead struct {
	world.CrosswalkSummary
	From        side   `json:"from"`
	To          side   `json:"to"`
	ContentHash string `json:"contentHash"`
}

func crosswalkHeadOf(x *world.Crosswalk) crosswalkHead {
	return crosswalkHead{CrosswalkSummary: x.Summary(), From: sideOf(x.From), To: sideOf(x.To), ContentHash: x.Hash()}
}

// A crosswalkRef cites the crosswalk that an answer was made with.
type crosswalkRef struct {
	world.CrosswalkSummary
	Href        string `json:"href"`
	ContentHash string `json:"contentHash"`
}

func crosswalkRefOf(x *world.Crosswalk) crosswalkRef {
	return crosswalkRef{CrosswalkSummary: x.Summary(), Href: "/v1/crosswalks/" + x.ID, ContentHash: x.Hash()}
}

func crosswalkProvenance(x *world.Crosswalk) map[string]string {
	return map[string]string{"input": "synthetic", "inputHash": x.Hash()}
}

type listedCrosswalk struct {
	crosswalkHead
	RecordCount int    `json:"recordCount"`
	Artifact    string `json:"artifact"`
}

func (c *Call) listCrosswalks() (*Reply, error) {
	var entries []listedCrosswalk
	for _, x := range c.world.Crosswalks {
		entries = append(entries, listedCrosswalk{
			crosswalkHead: crosswalkHeadOf(x), RecordCount: x.RecordCount(), Artifact: "crosswalks/" + x.ID + ".json",
		})
	}
	return c.ok(entries)
}

func (c *Call) findCrosswalk(id string) (*world.Crosswalk, error) {
	if x := c.world.Crosswalk(id); x != nil {
		return x, nil
	}
	return nil, notFound("There is no crosswalk %q.", id)
}

type crosswalkEndpoint struct {
	Status              string `json:"status"`
	AvailableAreaCount  int    `json:"availableAreaCount"`
	ReferencedCodeCount int    `json:"referencedCodeCount"`
}

type crosswalkValidation struct {
	SourceNameConflicts emptyList                    `json:"sourceNameConflicts"`
	Endpoints           map[string]crosswalkEndpoint `json:"endpoints"`
}

type crosswalkDetail struct {
	SchemaVersion int `json:"schemaVersion"`
	crosswalkHead
	Provenance map[string]string   `json:"provenance"`
	Validation crosswalkValidation `json:"validation"`
}

func (c *Call) getCrosswalk() (*Reply, error) {
	x, err := c.findCrosswalk(c.vars["id"])
	if err != nil {
		return nil, err
	}
	return c.ok(crosswalkDetail{
		SchemaVersion: 1,
		crosswalkHead: crosswalkHeadOf(x),
		Provenance:    crosswalkProvenance(x),
		Validation: crosswalkValidation{SourceNameConflicts: emptyList{}, Endpoints: map[string]crosswalkEndpoint{
			"from": {"verified", len(x.From.Areas()), len(x.Sources())},
			"to":   {"verified", len(x.To.Areas()), x.TargetCount()},
		}},
	})
}

func (c *Call) crosswalkRecords() (*Reply, error) {
	x, err := c.findCrosswalk(c.vars["id"])
	if err != nil {
		return nil, err
	}
	var sources []*world.Area
	if !c.query.Has("source") {
		sources = x.Sources()
	} else if a := x.From.Find(c.query.Get("source")); a != nil && x.Targets(a) != nil {
		sources = []*world.Area{a}
	}
	page, next, err := paginate(c, sources, usualPage)
	if err != nil {
		return nil, err
	}
	return c.okPage(each(page, world.Step{Crosswalk: x}.Record), next)
}
