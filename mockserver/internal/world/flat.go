package world

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A flatRow is a row of a CSV or Parquet export.
type flatRow struct {
	MeasureID      string   `parquet:"measureId,dict"`
	Unit           string   `parquet:"unit,dict"`
	DatasetID      string   `parquet:"datasetId,dict"`
	Geography      string   `parquet:"geography,dict"`
	BoundaryYear   int32    `parquet:"boundaryYear,dict"`
	Period         string   `parquet:"period,dict"`
	AreaCode       string   `parquet:"areaCode"`
	SourceAreaCode string   `parquet:"sourceAreaCode,optional"`
	Value          *float64 `parquet:"value"`
	Category       string   `parquet:"category,optional"`
	Status         string   `parquet:"status,dict"`
	LowerBound     *float64 `parquet:"lowerBound"`
	UpperBound     *float64 `parquet:"upperBound"`
}

const flatHeader = "measureId,unit,datasetId,geography,boundaryYear,period,areaCode," +
	"sourceAreaCode,value,category,status,lowerBound,upperBound"

func (p *Partition) flatRows(periods [][]Record) []flatRow {
	flat := make([]flatRow, 0, p.RecordCount())
	for i, records := range periods {
		for j := range records {
			if records[j].Null {
				continue
			}
			o := records[j].Observation()
			row := flatRow{
				MeasureID: p.SeriesID, Unit: p.Unit, DatasetID: p.Dataset,
				Geography: p.Geography.Type, BoundaryYear: int32(p.Geography.CodeYear), Period: p.Periods[i],
				AreaCode: o.AreaCode, SourceAreaCode: o.SourceAreaCode, Value: o.Value, Category: o.Category,
				Status: o.Status,
			}
			if o.Interval != nil {
				row.LowerBound = &o.Interval.Lower
				row.UpperBound = &o.Interval.Upper
			}
			flat = append(flat, row)
		}
	}
	return flat
}

// File returns all of the series' partitions as one "csv" or "parquet" file.
func (s Series) File(format string) (*File, error) {
	if own := s[0].Export.Files[format]; own != nil && len(s) == 1 {
		return own(), nil
	}
	var flat []flatRow
	for _, p := range s {
		rows, err := p.Rows()
		if err != nil {
			return nil, err
		}
		flat = append(flat, p.flatRows(rows)...)
	}
	return flatFile(format, flat), nil
}

func flatFile(format string, rows []flatRow) *File {
	if format == "parquet" {
		return wholeFile(content.Parquet, EncodeParquet(rows))
	}
	return wholeFile(content.CSV, flatCSV(rows))
}

// flatCSV quotes every cell that is not null, and ends lines in CRLF.
func flatCSV(rows []flatRow) []byte {
	const usualLine = 160
	data := append(make([]byte, 0, usualLine*(1+len(rows))), flatHeader+"\r\n"...)
	for _, r := range rows {
		for i, cell := range [...]string{
			r.MeasureID, r.Unit, r.DatasetID, r.Geography, strconv.Itoa(int(r.BoundaryYear)), r.Period, r.AreaCode,
			r.SourceAreaCode, numberCell(r.Value), r.Category, r.Status, numberCell(r.LowerBound),
			numberCell(r.UpperBound),
		} {
			if i > 0 {
				data = append(data, ',')
			}
			if cell != "" {
				data = appendQuoted(data, cell)
			}
		}
		data = append(data, "\r\n"...)
	}
	return data
}

// numberCell writes a number as JSON does, and nil as nothing.
func numberCell(f *float64) string {
	if f == nil {
		return ""
	}
	return string(appendNumber(nil, *f))
}

func appendNumber(b []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case size >= 1 && size < 1e15 && f == math.Trunc(f): // the commonest, and much quicker
		return strconv.AppendInt(b, int64(f), 10)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return append(b, content.CompactJSON(f)...)
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}

func appendQuoted(b []byte, cell string) []byte {
	return append(append(append(b, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
}

// EncodeParquet writes rows as a Parquet file.
func EncodeParquet[Row any](rows []Row, opts ...parquet.WriterOption) []byte {
	// A fixed author and small buffers: the bytes stay the same from build to
	// build, and a small table is quick to write.
	opts = append(opts, parquet.CreatedBy("atlas-mock", "1", "synthetic"), parquet.PageBufferSize(32<<10))
	var buf bytes.Buffer
	if err := parquet.Write(&buf, rows, opts...); err != nil {
		panic(fmt.Sprintf("mockserver: encoding Parquet: %v", err)) // the schema is fixed, and memory does not fail
	}
	return buf.Bytes()
}
