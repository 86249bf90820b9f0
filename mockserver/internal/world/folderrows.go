package world

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// Why an export on disk cannot be read as rows.
var (
	ErrTooLarge = errors.New("the export is too large to hold in memory")
	ErrChanged  = errors.New("the export's file has changed")
)

// decode reads an export's records, by period. A column above 0 is that of a table.
func (f *diskFile) decode(column int) ([][]Record, error) {
	if f.content.Size > maxDecoded {
		return nil, ErrTooLarge
	}
	data, err := os.ReadFile(f.content.Path)
	if err != nil || content.HashOf(data) != f.content.Hash {
		return nil, ErrChanged
	}
	var rows [][]Record
	if column > 0 {
		rows, err = decodeTable(data, column)
	} else {
		rows, err = decodePeriods(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.content.Path, err)
	}
	return rows, nil
}

func decodePeriods(data []byte) (rows [][]Record, err error) {
	var doc exportDocument[[]Observation]
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	for _, period := range doc.periods() {
		var records []Record
		for _, o := range period.Records {
			r := Record{
				AreaCode: o.AreaCode, SourceAreaCode: o.SourceAreaCode, Category: o.Category, Status: o.Status,
				Interval: o.Interval,
			}
			if o.Value != nil {
				r.Value = *o.Value
			} else if o.Category == "" {
				continue
			}
			records = append(records, r)
		}
		rows = append(rows, records)
	}
	return rows, nil
}

func decodeTable(data []byte, column int) ([][]Record, error) {
	var doc exportDocument[[][]any]
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	var records []Record
	for _, row := range doc.Records {
		if len(row) <= column {
			return nil, errors.New("a row of the table is too short")
		}
		code, _ := row[0].(string)
		if value, ok := row[column].(float64); ok {
			records = append(records, Record{AreaCode: code, Value: value})
		}
	}
	return [][]Record{records}, nil
}

// maxDecoded is the largest export that the data routes will hold in memory.
const maxDecoded = 128 << 20
