package atlas

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// SeriesQuery picks one area of a measure.
type SeriesQuery struct {
	Measure    string
	Place      string // a code, a name or a place reference
	Geography  string
	CodeYear   int
	Dimensions map[string]string
	Dataset    string // if several publish the measure

	// Either of these asks for an area of another release, whose code Place is.
	// Response.Data says how each figure was made, and which periods have none.
	To BoundaryReleaseID // by a conversion that [Client.Analyses] lists
	On BoundaryReleaseID // every period restated on one of the service's standard releases
}

// Series returns an area's observations through time, oldest first, for 1
// token. A query that matches several series gives [ErrAmbiguous].
func (c *Client) Series(ctx context.Context, q SeriesQuery) ([]Observation, *Response, error) {
	return single(c.SeriesBreakdown(ctx, q))
}

// SeriesBreakdown is [Client.Series] for several series in one request. A
// member in q.Dimensions may be "*", or a list such as "burglary,robbery".
func (c *Client) SeriesBreakdown(ctx context.Context, q SeriesQuery) ([]Breakdown[[]Observation], *Response, error) {
	r := route("/data/{measure}/series", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("datasetId", q.Dataset).with("place", q.Place)
	r = c.withReleases(ctx, c.withReleases(ctx, r, "to", q.To), "on", q.On)
	return fetchBreakdown(ctx, c, r, seriesAnswer.observations)
}

type seriesAnswer struct {
	Series                   []Observation
	AreaCode, Status, Reason string
}

func (a seriesAnswer) observations() ([]Observation, error) {
	if a.Status == "not-comparable" {
		return nil, errorf(ErrNotFound, "the series is not comparable: %s", plain.Text(a.Reason))
	}
	for i := range a.Series { // a restated series names its area only once
		a.Series[i].AreaCode = cmp.Or(a.Series[i].AreaCode, a.AreaCode)
	}
	return a.Series, nil
}

// SeriesFileQuery picks one series of a measure.
type SeriesFileQuery struct {
	Measure    string
	Dimensions map[string]string
	Dataset    string // if several publish the measure
	Format     Format // Parquet, the default, or CSV
}

// DownloadSeries streams one series to w, with all its geographies and periods,
// for 1 token. It returns [ErrCorrupt] if the file does not have the SHA-256
// that the service gives as its ETag, by when w has had the bytes.
func (c *Client) DownloadSeries(ctx context.Context, q SeriesFileQuery, w io.Writer, opts DownloadOptions) (*Response, error) {
	link, err := c.resolve(route("/data/{measure}/export", q.Measure).withSeries("", 0, q.Dimensions).
		with("datasetId", q.Dataset).with("format", string(q.Format)))
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	resp, err := c.DownloadLink(ctx, link.String(), io.MultiWriter(w, hash), opts)
	if err != nil {
		return nil, err
	}
	_, stated, ok := strings.Cut(resp.Header.Get("Etag"), `"sha256-`)
	if ok && !strings.HasPrefix(stated, base64.RawURLEncoding.EncodeToString(hash.Sum(nil))) {
		return nil, fmt.Errorf("GET %s: %w: its hash is not the one in its ETag", redact(link), ErrCorrupt)
	}
	return resp, nil
}
