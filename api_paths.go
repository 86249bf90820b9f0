package atlas

import "context"

// Purpose is what a way between two releases is good for.
type Purpose string

// The purposes. Where a query has none, the server takes PurposeMembership.
const (
	PurposeIdentity   Purpose = "identity"   // the same area under another code
	PurposeMembership Purpose = "membership" // whole areas inside others
	PurposeApportion  Purpose = "apportion"  // areas shared out by weight
)

// CrosswalkPath is a way from one boundary release to another.
type CrosswalkPath struct {
	ID      string            `json:"id"`
	From    BoundaryReleaseID `json:"from"`
	To      BoundaryReleaseID `json:"to"`
	Purpose Purpose           `json:"purpose"`
	Quality string            `json:"quality"` // as for a [Crosswalk]
	Steps   []PathStep        `json:"steps"`
	// Trust is "verified", "derived", "partial" or "not-built".
	Trust string `json:"trust"`
	// Operations are those that the path permits, such as "weighted-allocation".
	Operations []string `json:"operations"`
}

// PathStep is one crosswalk of a [CrosswalkPath].
type PathStep struct {
	Crosswalk string `json:"crosswalkId"`
	Direction string `json:"direction"` // "forward" or "reverse"
	Method    string `json:"method"`
}

// PathQuery asks for the ways from a boundary release. The fields after To
// need it.
type PathQuery struct {
	From       BoundaryReleaseID
	To         BoundaryReleaseID // by default any, for any purpose
	Purpose    Purpose
	Operation  string            // puts the best path for it first
	Measure    string            // asks if the paths suit it; not with an Operation
	Dimensions map[string]string // a series of the Measure
	Dataset    string            // likewise
}

// CrosswalkPaths is the ways from a boundary release.
type CrosswalkPaths struct {
	Paths         []CrosswalkPath `json:"paths"`
	Status        string          `json:"status"`           // "available", or such as "partial" or "unsupported"
	Reason        string          `json:"reason,omitempty"` // why it is not available
	MeasureStatus string          `json:"measureStatus,omitempty"`
	MeasureReason string          `json:"measureReason,omitempty"`
}

// CrosswalkPaths finds the published ways between releases, for 1 token.
func (c *Client) CrosswalkPaths(ctx context.Context, q PathQuery) (CrosswalkPaths, *Response, error) {
	type rated struct {
		CrosswalkPath
		Trust      struct{ Level string }       `json:"trust"`
		Operations struct{ Permitted []string } `json:"operations"`
	}
	r := route("/relationships").with("purpose", string(q.Purpose)).with("operation", q.Operation).
		with("measure", q.Measure).withSeries("", 0, q.Dimensions).with("datasetId", q.Dataset)
	data, resp, err := fetch[struct {
		Status, Reason      string
		Paths, Alternatives []rated
		SelectedPath        *rated
		Capabilities        []struct{ Paths []rated }
		MeasureReadiness    struct{ Status, Reason string }
	}](ctx, c, c.withReleases(ctx, c.withReleases(ctx, r, "from", q.From), "to", q.To))
	if data.SelectedPath != nil {
		data.Paths = append(data.Paths, *data.SelectedPath)
	}
	data.Paths = append(data.Paths, data.Alternatives...)
	for _, capability := range data.Capabilities {
		data.Paths = append(data.Paths, capability.Paths...)
	}
	found := CrosswalkPaths{nil, data.Status, data.Reason, data.MeasureReadiness.Status, data.MeasureReadiness.Reason}
	for _, listed := range data.Paths {
		path := listed.CrosswalkPath
		path.Trust, path.Operations = listed.Trust.Level, listed.Operations.Permitted
		found.Paths = append(found.Paths, path)
	}
	return found, resp, err
}

// TranslateQuery asks what an area is in another release.
type TranslateQuery struct {
	Area    AreaID
	To      BoundaryReleaseID
	Purpose Purpose
}

// Translation is where one way takes an area.
type Translation struct {
	CrosswalkRecord
	To        BoundaryReleaseID `json:"to"`
	Crosswalk string            `json:"crosswalk,omitempty"`
	Path      string            `json:"path,omitempty"` // in place of Crosswalk, if it takes several
}

// Translate maps an area onto another release by each published way, for 1
// token. If there is none, the server answers 422.
func (c *Client) Translate(ctx context.Context, q TranslateQuery) ([]Translation, *Response, error) {
	r := route("/translations").with("code", q.Area.Code).with("purpose", string(q.Purpose))
	r = c.withReleases(ctx, r, "from", BoundaryReleaseID{q.Area.Geography, q.Area.BoundaryRelease})
	data, resp, err := fetch[struct {
		Target  BoundaryReleaseID
		Matches []struct {
			CrosswalkRecord
			Crosswalk, Path struct{ ID string }
		}
	}](ctx, c, c.withReleases(ctx, r, "to", q.To))
	var translations []Translation
	for _, match := range data.Matches {
		translations = append(translations, Translation{match.CrosswalkRecord, data.Target, match.Crosswalk.ID, match.Path.ID})
	}
	return translations, resp, err
}

// RelationshipCoverageQuery picks the links of a boundary release.
type RelationshipCoverageQuery struct {
	Geography       string
	BoundaryRelease string // by default the latest
	Relation        string // only links of this kind, such as "within"
	Limit           int    // of Uncovered: by default 25, and at most 100
}

// RelationshipCoverage says how many of a release's areas the crosswalks link.
type RelationshipCoverage struct {
	BoundaryReleaseID
	Status           string         `json:"status"`
	AreaCount        int            `json:"areaCount"`
	RelatedAreaCount int            `json:"relatedAreaCount"`
	ByRelation       map[string]int `json:"byRelation"` // the links of each kind
	Crosswalks       []string       `json:"crosswalkIds"`
	Uncovered        []Area         `json:"uncoveredAreas"`
}

// RelationshipCoverage audits the links of a release, for 1 token.
func (c *Client) RelationshipCoverage(ctx context.Context, q RelationshipCoverageQuery) (RelationshipCoverage, *Response, error) {
	r := route("/relationships").with("geography", q.Geography).with("relation", q.Relation).withInt("limit", q.Limit)
	coverage, resp, err := fetch[RelationshipCoverage](ctx, c, c.withRelease(ctx, r, "release", BoundaryReleaseID{q.Geography, q.BoundaryRelease}))
	coverage.Uncovered = coverage.areas(coverage.Uncovered)
	return coverage, resp, err
}
