package api

import (
	"cmp"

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
	s, seriesErr := c.oneSeries()
	_, missing := c.required("period")
	format, formatErr := c.choice("format", "json", "parquet")
	if err := cmp.Or(releaseErr, seriesErr, missing, formatErr); err != nil {
		return nil, err
	}
	sel, err := c.selectPartition(s, r.Geography.ID)
	if err != nil {
		return nil, err
	}
	period, records, err := sel.period(c)
	if err != nil {
		return nil, err
	}
	values := []joinValue{}
	for _, record := range records {
		a := r.Find(record.AreaCode)
		if a == nil {
			return nil, incompatible(r, record.AreaCode)
		}
		if !sel.Categorical {
			values = append(values, joinValue{int32(a.Number), a.Code, record.Value, cmp.Or(record.Status, world.Observed)})
		}
	}
	compatibility := "code-set-compatible"
	if len(records) == len(r.Areas()) {
		compatibility = "exact-code-set"
	}
	table := joinTable{
		assumptions: sel.assumed, Period: period, SourceGeography: sel.Geography, Layer: tileLayer,
		AreasWithoutValue: len(r.Areas()) - len(values),
		Measure:           map[string]string{"id": sel.Measure.ID, "label": sel.Measure.Label},
		Join:              map[string]string{"boundaryRelease": r.ID, "method": "code-match", "compatibility": compatibility, "note": world.Note},
		Provenance:        map[string]string{"artifact": sel.ExportID, "contentHash": sel.Export.Files["json"]().ContentHash, "measure": measureHref(sel.Measure)},
	}
	if format == "parquet" {
		data := world.EncodeParquet(values, parquet.KeyValueMetadata("uk-data-atlas", string(content.CompactJSON(table))))
		return &Reply{Body: content.New(content.Parquet, data)}, nil
	}
	table.Values = values
	return c.ok(table)
}
