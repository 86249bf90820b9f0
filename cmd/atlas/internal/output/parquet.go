package output

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"
)

const (
	// rowGroupCells bounds the memory, as a row group is held until it is whole.
	rowGroupCells = 1 << 21
	batchCells    = 1 << 17
)

// A parquetWriter gathers rows by column. While it fills one batch, other
// goroutines encode the one before.
type parquetWriter struct {
	file           *parquet.GenericWriter[any]
	filling, spare []columnBatch
	encoding       errgroup.Group
	cells          int // in the row group, with those of the batch
}

// A columnBatch is some rows of one column.
type columnBatch struct {
	values []parquet.Value
	text   []byte // that the values point into
	last   Cell
	whole  bool
}

// NewParquet returns a writer of Parquet, with the credits in its metadata.
func NewParquet(w io.Writer, columns []Column, attribution string) Writer {
	group := parquet.Group{}
	batches := make([]columnBatch, len(columns))
	for i, column := range columns {
		node := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
		if column.Whole {
			node = parquet.Encoded(parquet.Int(32), &parquet.RLEDictionary)
		} else if column.Numeric {
			node = parquet.Leaf(parquet.DoubleType)
		}
		batches[i].whole = column.Whole
		group[column.Name] = parquet.Optional(node)
	}
	return &parquetWriter{
		file: parquet.NewGenericWriter[any](w,
			parquet.NewSchema("table", newOrderedGroup(group, columns)), parquet.Compression(&parquet.Snappy),
			parquet.PageBufferSize(bufferSize), parquet.KeyValueMetadata("attribution", attribution),
		),
		filling: batches,
		spare:   slices.Clone(batches),
	}
}

func (p *parquetWriter) Write(row []Cell) error {
	for i := range row {
		p.filling[i].add(&row[i], i)
	}
	p.cells += len(row)
	if len(p.filling[0].values)*len(row) < batchCells {
		return nil
	}
	if err := p.encode(); err != nil || p.cells < rowGroupCells {
		return err
	}
	p.cells = 0
	if err := p.encoding.Wait(); err != nil {
		return err
	}
	return p.file.Flush()
}

func (p *parquetWriter) Close() error {
	if err := cmp.Or(p.encode(), p.encoding.Wait()); err != nil {
		return err
	}
	return p.file.Close()
}

// encode starts on the batch that has been filled, once the one before is done.
func (p *parquetWriter) encode() error {
	if err := p.encoding.Wait(); err != nil {
		return err
	}
	for i, column := range p.file.ColumnWriters() {
		batch := &p.filling[i]
		p.encoding.Go(func() error {
			_, err := column.WriteRowValues(batch.values)
			batch.values = batch.values[:0]
			batch.text = batch.text[:0]
			return err
		})
	}
	p.filling, p.spare = p.spare, p.filling
	return nil
}

func (b *columnBatch) add(cell *Cell, column int) {
	var value parquet.Value
	switch {
	case len(b.values) > 0 && *cell == b.last:
		value = b.values[len(b.values)-1]
	case cell.isNumber && b.whole:
		value = parquet.Int32Value(int32(cell.number)).Level(0, 1, column)
	case cell.isNumber:
		value = parquet.DoubleValue(cell.number).Level(0, 1, column)
	case cell.text != "":
		start := len(b.text)
		b.text = append(b.text, cell.text...)
		value = parquet.ByteArrayValue(b.text[start:]).Level(0, 1, column)
	default:
		value = parquet.NullValue().Level(0, 0, column)
	}
	b.values = append(b.values, value)
	b.last = *cell
}

// An orderedGroup keeps the order of the columns, which a Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func newOrderedGroup(group parquet.Group, columns []Column) orderedGroup {
	sorted, ordered := group.Fields(), orderedGroup{Group: group}
	for _, column := range columns {
		i, _ := slices.BinarySearchFunc(sorted, column.Name, func(f parquet.Field, name string) int {
			return strings.Compare(f.Name(), name)
		})
		ordered.fields = append(ordered.fields, sorted[i])
	}
	return ordered
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
