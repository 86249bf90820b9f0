package atlas

import "context"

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

// FindDatasets is [Client.Datasets] with filters, for 1 token.
func (c *Client) FindDatasets(ctx context.Context, q DatasetQuery) ([]Dataset, *Response, error) {
	return fetch[[]Dataset](ctx, c, route("/datasets").with("theme", q.Theme).with("topic", q.Topic).with("module", q.Module))
}

// MeasureQuery narrows the list of measures.
type MeasureQuery struct {
	Text                 string // words to search for
	Theme, Topic, Module string // ids
}

// FindMeasures is [Client.SearchMeasures] with filters, for 1 token.
func (c *Client) FindMeasures(ctx context.Context, q MeasureQuery) ([]Measure, *Response, error) {
	return fetch[[]Measure](ctx, c, route("/measures").with("q", q.Text).with("theme", q.Theme).with("topic", q.Topic).with("module", q.Module))
}
