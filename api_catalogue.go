package atlas

import (
	"cmp"
	"context"
	"encoding/json"
)

// Release is the build of the data that the server holds. It keeps no other.
type Release struct {
	ID        string     `json:"releaseId"`
	Artifacts []Artifact `json:"artifacts"`
}

// Artifact is a file that a [Release] was built from.
type Artifact struct {
	ID          string `json:"id"`
	Path        string `json:"path"`
	ContentHash string `json:"contentHash"`
}

// Release describes the release being served.
func (c *Client) Release(ctx context.Context) (Release, *Response, error) {
	return fetch[Release](ctx, c, route("/atlas-release"))
}

// Dataset is something that a publisher put out.
type Dataset struct {
	ID               string  `json:"id"`
	Label            string  `json:"label"`
	Publisher        string  `json:"publisher"`
	SourceURL        string  `json:"sourceUrl"`
	TemporalCoverage string  `json:"temporalCoverage"`
	Licence          Licence `json:"licence"`
	Theme            string  `json:"theme,omitempty"`
	Topic            string  `json:"topic,omitempty"`
}

// Licence names the terms of some data.
type Licence struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

// Datasets lists every dataset.
func (c *Client) Datasets(ctx context.Context) ([]Dataset, *Response, error) {
	return fetch[[]Dataset](ctx, c, route("/datasets"))
}

// Dataset describes one dataset.
func (c *Client) Dataset(ctx context.Context, id string) (Dataset, *Response, error) {
	return fetch[Dataset](ctx, c, route("/datasets/{dataset}", id))
}

// Measure is something that is counted or described for areas.
type Measure struct {
	ID          string      `json:"id"`
	Label       string      `json:"label"`
	Description string      `json:"description"`
	ValueKind   string      `json:"valueKind"` // such as "count", "ratio" or "categorical"
	Unit        string      `json:"unit"`
	Theme       string      `json:"theme,omitempty"`
	Topic       string      `json:"topic,omitempty"`
	Aliases     []string    `json:"aliases,omitempty"`
	Dimensions  []Dimension `json:"dimensions"`
	Sources     []Source    `json:"sources"` // of all its series

	Aggregation Aggregation `json:"aggregation,omitzero"`
	// Series are the mixes of members that are published. Dimensions can be
	// alternatives: residents are counted by age or by health, never by both.
	Series []MeasureSeries `json:"series,omitempty"`
	// Defaults are the members that apply when a query chooses no dimension.
	Defaults map[string]string `json:"defaults,omitempty"`
}

// Aggregation says how the figures of several areas can be combined.
type Aggregation struct {
	Kind string `json:"kind"` // "extensive" figures add up; others are "intensive", "non-aggregatable" or "categorical"
}

// MeasureSeries is a [Measure] with a member chosen for some of its dimensions.
type MeasureSeries struct {
	Dimensions map[string]string `json:"dimensions"`
	DatasetID  string            `json:"datasetId,omitempty"` // where that is part of what names it
	Label      string            `json:"label"`
	Unit       string            `json:"unit,omitempty"` // if it is not the measure's
	Sources    []Source          `json:"sources"`
}

// Dimension is a way in which a [Measure] is broken down.
type Dimension struct {
	ID      string   `json:"id"`
	Label   string   `json:"label"`
	Total   string   `json:"total,omitempty"` // the member that applies when none is named
	Members []Member `json:"members"`
}

// Member is a value of a [Dimension].
type Member struct {
	Code   string `json:"code"`
	Label  string `json:"label"`
	Parent string `json:"parent,omitempty"`
}

// Source is a geography on which a [Measure] is published.
type Source struct {
	DatasetID string          `json:"datasetId"`
	Geography SourceGeography `json:"sourceGeography"`
	Periods   []string        `json:"periods"` // oldest first
	Coverage  Coverage        `json:"coverage"`
	Artifact  string          `json:"observationArtifact,omitempty"` // its export's, if the server says
}

// Coverage says how much of the UK some data covers.
type Coverage struct {
	Countries   []string `json:"countries"`             // such as "GB-ENG"
	RecordCount int      `json:"recordCount,omitempty"` // of a Source, in one of its periods
}

// SourceGeography is a kind of area, with the codes of one year.
type SourceGeography struct {
	Type     string `json:"type"`
	CodeYear int    `json:"codeYear"`
}

// UnmarshalJSON also accepts boundaryYear, which files have for codeYear.
func (g *SourceGeography) UnmarshalJSON(text []byte) error {
	var either struct {
		Type                   string
		CodeYear, BoundaryYear int
	}
	err := json.Unmarshal(text, &either)
	*g = SourceGeography{Type: either.Type, CodeYear: cmp.Or(either.CodeYear, either.BoundaryYear)}
	return err
}

// Measures lists every measure.
func (c *Client) Measures(ctx context.Context) ([]Measure, *Response, error) {
	return c.FindMeasures(ctx, MeasureQuery{})
}

// Measure describes one measure, given its id or an alias.
func (c *Client) Measure(ctx context.Context, id string) (Measure, *Response, error) {
	return fetch[Measure](ctx, c, route("/measures/{measure}", id))
}

// Theme is a subject that datasets and measures are filed under.
type Theme struct {
	ID           string   `json:"id"`
	Label        string   `json:"label"`
	Description  string   `json:"description"`
	DatasetCount int      `json:"datasetCount"`
	Modules      []string `json:"modules"`
	Topics       []Topic  `json:"topics"`
}

// Topic is a part of a [Theme].
type Topic struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description"`
}

// ThemeQuery is empty, as the service has no filters for themes yet.
type ThemeQuery struct{}

// Themes lists the themes with their topics, for 1 token.
func (c *Client) Themes(ctx context.Context, _ ThemeQuery) ([]Theme, *Response, error) {
	return fetch[[]Theme](ctx, c, route("/themes"))
}

// Module is a bundle of datasets that are published together.
type Module struct {
	ID           string   `json:"id"`
	Kind         string   `json:"kind"`
	Label        string   `json:"label"`
	Description  string   `json:"description"`
	DatasetCount int      `json:"datasetCount"`
	Themes       []string `json:"themes"`
	Topics       []Topic  `json:"topics"`
	Requires     []string `json:"requires"` // other modules
	AddOns       []string `json:"addOns"`   // likewise
}

// ModuleQuery is empty, as the service has no filters for modules yet.
type ModuleQuery struct{}

// Modules lists the modules, for 1 token.
func (c *Client) Modules(ctx context.Context, _ ModuleQuery) ([]Module, *Response, error) {
	return fetch[[]Module](ctx, c, route("/modules"))
}

// DatasetQuery narrows the list of datasets, by ids.
type DatasetQuery struct {
	Theme, Topic, Module string
}

// FindDatasets lists the datasets that match a query, for 1 token.
func (c *Client) FindDatasets(ctx context.Context, q DatasetQuery) ([]Dataset, *Response, error) {
	return fetch[[]Dataset](ctx, c,
		route("/datasets").with("theme", q.Theme).with("topic", q.Topic).with("module", q.Module))
}

// MeasureQuery narrows the list of measures.
type MeasureQuery struct {
	Text                 string // words to search for
	Theme, Topic, Module string // ids
}

// FindMeasures lists the measures that match a query, for 1 token.
func (c *Client) FindMeasures(ctx context.Context, q MeasureQuery) ([]Measure, *Response, error) {
	return fetch[[]Measure](ctx, c,
		route("/measures").with("q", q.Text).with("theme", q.Theme).with("topic", q.Topic).with("module", q.Module))
}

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
	return fetch[Credits](ctx, c, r.withReleases("boundaryRelease", q.BoundaryReleases...))
}
