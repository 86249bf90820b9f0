package api

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type attribution struct {
	AtlasRelease link               `json:"atlasRelease"`
	Licences     []world.Licence    `json:"licences"`
	Text         string             `json:"text"`
	Note         string             `json:"note"`
	Resources    []creditedResource `json:"resources"`
}

type creditedResource struct {
	Kind        string        `json:"kind"`
	ID          string        `json:"id"`
	Label       string        `json:"label"`
	Href        string        `json:"href"`
	Publisher   string        `json:"publisher,omitempty"`
	SourceURL   string        `json:"sourceUrl,omitempty"`
	Licence     world.Licence `json:"licence,omitzero"`
	DerivedFrom []string      `json:"derivedFrom,omitempty"`
}

// credits credits some resources, each once. A crosswalk brings both of its releases.
func (c *Call) credits(datasets []string, releases []*world.Release, crosswalks []*world.Crosswalk) attribution {
	a := attribution{
		AtlasRelease: link{ID: c.world.ReleaseID, Href: "/v1/atlas-release"}, Licences: []world.Licence{},
		Note: world.Note,
	}
	var lines []string
	add := func(kind, id, label, href string, d world.Dataset) {
		if slices.ContainsFunc(a.Resources, func(r creditedResource) bool { return r.Href == href }) {
			return
		}
		a.Resources = append(a.Resources, creditedResource{
			Kind: kind, ID: id, Label: label, Href: href, Publisher: d.Publisher, SourceURL: d.SourceURL,
			Licence: d.Licence,
		})
		if !slices.Contains(a.Licences, d.Licence) {
			a.Licences = append(a.Licences, d.Licence)
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s.", label, d.Publisher, d.Licence.Name))
	}
	for _, id := range datasets {
		add("dataset", id, id, "/v1/datasets/"+url.PathEscape(id), c.world.Dataset(id))
	}
	for _, x := range crosswalks {
		releases = append(slices.Clip(releases), x.From, x.To)
	}
	for _, r := range releases {
		add("boundaryRelease", r.Ref(), r.Heading(), "/v1/boundary-releases/"+r.Ref(), world.SyntheticCredit)
		c.useMap()
	}
	for _, x := range crosswalks {
		a.Resources = append(a.Resources, creditedResource{
			Kind: "crosswalk", ID: x.ID, Label: x.ID, Href: "/v1/crosswalks/" + x.ID,
			DerivedFrom: []string{x.From.Ref(), x.To.Ref()},
		})
	}
	if c.world.Synthetic {
		lines = append(lines, world.Note)
	}
	a.Text = strings.Join(lines, "\n")
	return a
}

func (c *Call) getAttribution() (*Reply, error) {
	datasets, err := c.creditedDatasets()
	if err != nil {
		return nil, err
	}
	var releases []*world.Release
	for _, ref := range c.list("boundaryRelease") {
		geography, id, _ := strings.Cut(ref, "/")
		r := c.world.Release(geography, id)
		if r == nil || id == "" {
			return nil, notFound("There is no boundary release %q.", ref)
		}
		releases = append(releases, r)
	}
	var crosswalks []*world.Crosswalk
	for _, id := range c.list("crosswalk") {
		x, err := c.findCrosswalk(id)
		if err != nil {
			return nil, err
		}
		crosswalks = append(crosswalks, x)
	}
	if len(datasets)+len(releases)+len(crosswalks) == 0 {
		return nil, invalidQuery("Name at least one dataset, measure, boundaryRelease or crosswalk.")
	}
	return c.ok(c.credits(datasets, releases, crosswalks))
}

// creditedDatasets returns the query's datasets, and those behind its measures.
func (c *Call) creditedDatasets() ([]string, error) {
	datasets, known := c.list("dataset"), datasetEntries(c.world)
	for _, id := range datasets {
		if known[id] == nil {
			return nil, notFound("There is no dataset %q.", id)
		}
	}
	all, err := c.namedSeries()
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		for _, p := range prefer(s, func(p *world.Partition) bool { return p.Dataset == c.query.Get("datasetId") }) {
			datasets = append(append(datasets, p.Dataset), p.Export.DerivedFrom...)
		}
	}
	return datasets, nil
}
