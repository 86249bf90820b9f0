package atlas

import "context"

// AttributionQuery names what to credit. It needs at least one thing.
type AttributionQuery struct {
	Measures         []string          // each must come to one series, or the error is [ErrAmbiguous]
	Dimensions       map[string]string // a member, for those of the Measures that have the dimension
	MeasureDataset   string            // for those of the Measures that several datasets publish
	Datasets         []string
	BoundaryReleases []BoundaryReleaseID
	Crosswalks       []string
}

// Credits is what must be shown with some data.
type Credits struct {
	Text      string    `json:"text"` // ready to print
	Licences  []Licence `json:"licences"`
	Resources []Credit  `json:"resources"`
}

// Credit is one thing in [Credits]. A measure is credited as its datasets.
type Credit struct {
	Kind        string   `json:"kind"` // "dataset", "boundaryRelease" or "crosswalk"
	ID          string   `json:"id"`
	Label       string   `json:"label"`
	Publisher   string   `json:"publisher,omitempty"`
	SourceURL   string   `json:"sourceUrl,omitempty"`
	Licence     Licence  `json:"licence,omitzero"`
	DerivedFrom []string `json:"derivedFrom,omitempty"`
}

// Attribution returns the credits and licences of some data, for 1 token.
func (c *Client) Attribution(ctx context.Context, q AttributionQuery) (Credits, *Response, error) {
	r := route("/attribution").withSeries("", 0, q.Dimensions).with("datasetId", q.MeasureDataset).
		with("measure", q.Measures...).with("dataset", q.Datasets...).with("crosswalk", q.Crosswalks...)
	return fetch[Credits](ctx, c, c.withReleases(ctx, r, "boundaryRelease", q.BoundaryReleases...))
}
