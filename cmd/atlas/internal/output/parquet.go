package output

import (
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// rowGroupCells bounds the memory, as a row group is held until it is whole.
const rowGroupCells = 1 << 21

type parquetWriter struct {
	*parquet.Writer
	row parquet.Row
}

// NewParquet returns a writer of Parquet, with the credits in its metadata.
func NewParquet(w io.Writer, columns []Column, attribution string) Writer {
	group := parquet.Group{}
	for _, column := range columns {
		node := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
		if column.Numeric {
			node = parquet.Leaf(parquet.DoubleType)
		}
		group[column.Name] = parquet.Optional(node)
	}
	return &parquetWriter{Writer: parquet.NewWriter(w,
		parquet.NewSchema("table", newOrderedGroup(group, columns)), parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(int64(max(rowGroupCells/len(columns), 1))), parquet.PageBufferSize(bufferSize),
		parquet.KeyValueMetadata("attribution", attribution),
	)}
}

func (p *parquetWriter) Write(row []Cell) error {
	p.row = p.row[:0]
	for i, cell := range row {
		value, defined := parquet.NullValue(), 0
		if cell.isNumber {
			value, defined = parquet.DoubleValue(cell.number), 1
		} else if cell.text != "" {
			value, defined = parquet.ByteArrayValue([]byte(cell.text)), 1
		}
		p.row = append(p.row, value.Level(0, defined, i))
	}
	_, err := p.WriteRows([]parquet.Row{p.row})
	return err
}

// An orderedGroup keeps the order of the columns, which a Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func newOrderedGroup(group parquet.Group, columns []Column) orderedGroup {
	sorted, ordered := group.Fields(), orderedGroup{Group: group}
	for _, column := range columns {
		i, _ := slices.BinarySearchFunc(sorted, column.Name, func(f parquet.Field, name string) int { return strings.Compare(f.Name(), name) })
		ordered.fields = append(ordered.fields, sorted[i])
	}
	return ordered
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
