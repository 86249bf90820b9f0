package api

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type joinValue struct {
	ID     int32   `json:"id" parquet:"id"`
	Code   string  `json:"code" parquet:"code"`
	Value  float64 `json:"value" parquet:"value"`
	Status string  `json:"status" parquet:"status"`
}

type joinTable struct {
	assumptions
	Measure           map[string]string     `json:"measure"`
	Period            string                `json:"period"`
	SourceGeography   world.SourceGeography `json:"sourceGeography"`
	Join              map[string]string     `json:"join"`
	Layer             string                `json:"layer"`
	AreasWithoutValue int                   `json:"areasWithoutValue"`
	Values            []joinValue           `json:"values,omitzero"`
	Provenance        map[string]string     `json:"provenance"`
}

func (c *Call) mapJoin() (*Reply, error) {
	r, releaseErr := c.release()
	s, seriesErr := c.oneSeries(c.vars["measure"])
	_, missing := c.required("period")
	format, formatErr := c.choice("format", "json", "parquet")
	if err := cmp.Or(releaseErr, seriesErr, missing, formatErr); err != nil {
		return nil, err
	}
	sel, err := c.joinSource(s)
	if err != nil {
		return nil, err
	}
	period, records := sel.period, sel.records
	compatibility, err := c.compatibility(sel.selection, r)
	if err != nil {
		return nil, err
	}
	values := []joinValue{}
	for _, record := range records {
		if !sel.Categorical {
			values = append(values, joinValue{
				ID: int32(r.Find(record.AreaCode).Number), Code: record.AreaCode, Value: record.Value,
				Status: cmp.Or(record.Status, world.Observed),
			})
		}
	}
	table := joinTable{
		assumptions: sel.assumed, Period: period, SourceGeography: sel.Geography, Layer: world.TileLayer,
		AreasWithoutValue: len(r.Areas()) - len(values),
		Measure:           map[string]string{"id": sel.Measure.ID, "label": sel.Measure.Label},
		Join: map[string]string{
			"boundaryRelease": r.ID, "method": "code-match", "compatibility": compatibility, "note": world.Note,
		},
		Provenance: map[string]string{
			"artifact": sel.Artifact, "contentHash": sel.Export.Listing("json").ContentHash,
			"measure": measureHref(sel.Measure),
		},
	}
	if format == "parquet" {
		data := world.EncodeParquet(values,
			parquet.KeyValueMetadata("uk-data-atlas", string(content.CompactJSON(table))))
		name := fileStem(r) + "-" + sel.Measure.ID + "-" + period + ".parquet"
		return &Reply{Body: content.New(content.Parquet, data), Filename: name}, nil
	}
	table.Values = values
	return c.ok(table)
}

// alternatives are what a refused query could ask for instead.
type alternatives struct {
	Periods    []string          `json:"periods,omitempty"`
	Partitions []partitionChoice `json:"partitions,omitempty"`
	Releases   []string          `json:"releases,omitempty"`
}

type partitionChoice struct {
	Geography string   `json:"geography"`
	CodeYear  int      `json:"codeYear"`
	Periods   []string `json:"periods"`
}

func offerPartitions(p *Problem, s world.Series) *Problem {
	var offer alternatives
	for _, source := range s {
		offer.Partitions = append(offer.Partitions, partitionChoice{
			Geography: source.Geography.Type, CodeYear: source.Geography.CodeYear, Periods: source.Periods,
		})
	}
	p.Alternatives = offer
	return p
}

// joinSource picks the source of a map join. Unlike the other routes it has no
// default, and the map's own geography plays no part.
func (c *Call) joinSource(s world.Series) (periodTable, error) {
	if c.query.Has("geography") != c.query.Has("codeYear") {
		return periodTable{}, offerPartitions(invalidQuery("Give both geography and codeYear, or neither."), s)
	}
	switch fits := narrow(c.sourcesOf(s, ""), c.hasPeriod); len(fits) {
	case 0:
		return periodTable{}, offerPartitions(invalidQuery("%s has no such source for that period.", s[0].Measure.ID),
			s)
	case 1:
		return c.selectTable(s, "")
	default:
		p := NewProblem(http.StatusBadRequest, "Ambiguous Source",
			"Several sources have that period. Give geography and codeYear.")
		return periodTable{}, offerPartitions(p, fits)
	}
}

// compatibility says how a source's codes fit a release, which must hold them all.
func (c *Call) compatibility(sel *selection, r *world.Release) (string, error) {
	codes := map[string]bool{}
	for _, records := range sel.all {
		for _, record := range records {
			codes[record.AreaCode] = true
		}
	}
	lacked := func(r *world.Release) (missing []string) {
		for code := range codes {
			if r.Find(code) == nil {
				missing = append(missing, code)
			}
		}
		return missing
	}
	missing := lacked(r)
	switch {
	case missing == nil && len(codes) == len(r.Areas()):
		return "exact-code-set", nil
	case missing == nil:
		return "code-set-compatible", nil
	}
	var offer alternatives
	for _, other := range cmp.Or(c.world.Geography(sel.Geography.Type), &world.Geography{}).Releases {
		if lacked(other) == nil {
			offer.Releases = append(offer.Releases, other.ID)
		}
	}
	p := unsupported("%s lacks %d of the source's codes, such as %s.", r.Ref(), len(missing),
		slices.Min(missing)).WithCode("incompatible_geometry")
	p.Alternatives = offer
	return "", p
}
