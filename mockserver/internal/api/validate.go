package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const maxQueryValues = 500

// A releaseFit says how well a column fits a release.
type releaseFit struct {
	side
	Resolved  int               `json:"resolved"`
	Ambiguous int               `json:"ambiguous"`
	Summary   validationSummary `json:"summary"`
	TiedWith  []side            `json:"tiedWith,omitempty"`

	release *world.Release
}

// A diagnosis is the release that a column seems to be from, and whether it can be joined to it.
type diagnosis struct {
	Likely          *releaseFit  `json:"likely,omitempty"`
	Candidates      []releaseFit `json:"candidates"`
	Verdict         string       `json:"verdict"`
	Recommendations []pathEntry  `json:"recommendations"`

	values []validated
}

type matchManifest struct {
	SchemaVersion int    `json:"schemaVersion"`
	AtlasRelease  string `json:"atlasRelease"`
	Input         struct {
		SHA256 string `json:"sha256"`
		column
	} `json:"input"`
	Result struct {
		Verdict string      `json:"verdict"`
		Likely  *releaseFit `json:"likely,omitempty"`
	} `json:"result"`
}

type column struct {
	Values  []string `json:"values"`
	Parents []string `json:"parents,omitempty"`
}

func (c *Call) rowsToValidate() ([]row, error) {
	if c.route.post {
		return c.postedRows(false)
	}
	if n := len(c.query["value"]); n == 0 || n > maxQueryValues {
		return nil, invalidQuery("Give from 1 to %d values, or POST more.", maxQueryValues)
	}
	return pairRows(c.query["value"], c.query["parent"])
}

type areaValidation struct {
	*side
	Summary *validationSummary `json:"summary,omitempty"`
	*diagnosis
	Values   []validated   `json:"values"`
	Manifest matchManifest `json:"manifest"`
	Note     string        `json:"note"`
}

func (c *Call) validateAreas() (*Reply, error) {
	rows, rowsErr := c.rowsToValidate()
	format, formatErr := c.choice("format", "json", "csv")
	if err := cmp.Or(rowsErr, formatErr); err != nil {
		return nil, err
	}
	geography, id := c.query.Get("geography"), c.query.Get("release")
	if (geography == "") != (id == "") {
		return nil, invalidQuery("Give both geography and release, or neither.")
	}
	var data areaValidation
	v := c.newValidator(rows)
	var d diagnosis
	if geography == "" {
		d, data.diagnosis = v.guess(), &d
	} else {
		r, err := c.exactRelease(geography, id)
		if err != nil {
			return nil, err
		}
		d = v.diagnose(v.fit(r))
		data.side = &d.Likely.side
		data.Summary = &d.Likely.Summary
	}
	data.Values = d.values
	data.Manifest = c.manifestOf(rows, d)
	data.Note = world.Note
	if format == "csv" {
		return matchReport(data.Manifest, rows, d), nil
	}
	return c.ok(data)
}

func (v *validator) fit(r *world.Release) releaseFit {
	resolved, ambiguous := v.tally(r)
	return releaseFit{side: sideOf(r), Resolved: resolved, Ambiguous: ambiguous, release: r}
}

func (v *validator) diagnose(fit releaseFit) diagnosis {
	d := diagnosis{Likely: &fit, Verdict: "incomplete", values: v.against(fit.release)}
	fit.Summary = summarise(d.values)
	if fit.Summary.Joinable {
		d.Verdict = "joinable"
	}
	return d
}

// guess finds the release that resolves the most rows. Of several, it takes the newest.
func (v *validator) guess() diagnosis {
	const mostCandidates = 10
	var fits []releaseFit
	for _, r := range v.world.Releases() {
		if fit := v.fit(r); fit.Resolved > 0 {
			fits = append(fits, fit)
		}
	}
	if fits == nil {
		return diagnosis{
			Verdict: "unmatched", Candidates: []releaseFit{}, Recommendations: []pathEntry{}, values: []validated{},
		}
	}
	byFit := func(a, b releaseFit) int { return cmp.Or(b.Resolved-a.Resolved, a.Ambiguous-b.Ambiguous) }
	slices.SortStableFunc(fits, func(a, b releaseFit) int {
		return cmp.Or(byFit(a, b), cmp.Compare(b.BoundaryRelease, a.BoundaryRelease))
	})

	d := v.diagnose(fits[0])
	d.Candidates = []releaseFit{*d.Likely}
	for _, fit := range fits[1:] {
		if byFit(fit, fits[0]) == 0 {
			d.Likely.TiedWith = append(d.Likely.TiedWith, fit.side)
		}
		if len(d.Candidates) < mostCandidates {
			d.Candidates = append(d.Candidates, *v.diagnose(fit).Likely)
		}
	}
	origins := d.otherReleases()
	if len(origins) > 0 {
		d.Verdict = "mixed-code-systems"
	}
	d.Recommendations = []pathEntry{}
	for _, ref := range world.SortedKeys(origins) {
		for _, p := range v.world.Paths(v.world.ReleaseByRef(ref)) {
			if p.To() == fits[0].release {
				d.Recommendations = append(d.Recommendations, pathEntryOf(p))
			}
		}
	}
	return d
}

// otherReleases returns the set of releases that have the codes which the likely one lacks.
func (d diagnosis) otherReleases() map[string]bool {
	refs := map[string]bool{}
	for _, value := range d.values {
		for _, p := range value.PresentIn {
			refs[d.Likely.Geography+"/"+p.BoundaryRelease] = true
		}
		for _, other := range value.HeldBy {
			for _, id := range other.BoundaryReleases {
				refs[other.Geography+"/"+id] = true
			}
		}
	}
	return refs
}

func (c *Call) manifestOf(rows []row, d diagnosis) matchManifest {
	m := matchManifest{SchemaVersion: 1, AtlasRelease: c.world.ReleaseID}
	hasParents := slices.ContainsFunc(rows, func(r row) bool { return r.parent != "" })
	for _, r := range rows {
		m.Input.Values = append(m.Input.Values, r.area)
		if hasParents {
			m.Input.Parents = append(m.Input.Parents, r.parent)
		}
	}
	m.Input.SHA256 = content.HashOf(content.CompactJSON(m.Input.column)).String()
	m.Result.Verdict = d.Verdict
	m.Result.Likely = d.Likely
	return m
}

// matchReport is a validation as CSV.
func matchReport(m matchManifest, rows []row, d diagnosis) *Reply {
	names := strings.Fields(`atlasRelease inputSha256 verdict likelyGeography likelyRelease index value parent kind
		status normalised duplicateOf areaId areaCode areaName candidates`)
	var table [][]any
	for i, v := range d.values {
		area, duplicateOf := cmp.Or(v.Area, &areaName{}), ""
		if v.DuplicateOf != nil {
			duplicateOf = strconv.Itoa(*v.DuplicateOf)
		}
		var candidates []string
		for _, candidate := range v.Candidates {
			candidates = append(candidates, candidate.Code)
		}
		table = append(table, []any{
			m.AtlasRelease, m.Input.SHA256, d.Verdict, d.Likely.Geography, d.Likely.BoundaryRelease, strconv.Itoa(i),
			v.Value,
			rows[i].parent, v.Kind, v.Status, v.Normalised, duplicateOf, area.ID, area.Code, area.Name, candidates,
		})
	}
	data := world.CSVTable(names, table, func(string) bool { return true })
	return &Reply{Body: content.New(content.CSV, data), Filename: "area-match-report.csv"}
}
