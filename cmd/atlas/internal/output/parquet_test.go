package output_test

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
)

func TestParquetKeepsEveryRowAcrossBatchesAndRowGroups(t *testing.T) {
	type row struct {
		Code  string  `parquet:"code,optional"`
		Year  int32   `parquet:"year,optional"`
		Value float64 `parquet:"value,optional"`
	}
	columns := []output.Column{{Name: "code"}, {Name: "year", Numeric: true, Whole: true}, {Name: "value", Numeric: true}}
	for i := range 29 { // so that a row group has few rows
		columns = append(columns, output.Column{Name: strconv.Itoa(i)})
	}
	for _, count := range []int{0, 4096, 70_000} {
		var file bytes.Buffer
		w := output.NewParquet(&file, columns, "")
		want, cells := make([]row, count), make([]output.Cell, len(columns))
		for i := range want {
			want[i] = row{Code: strconv.Itoa(i / 3), Year: int32(2000 + i%7), Value: float64(i) / 2}
			cells[0] = output.Text(want[i].Code)
			cells[1] = output.Number(float64(want[i].Year))
			cells[2] = output.Number(want[i].Value)
			require.NoError(t, w.Write(cells))
		}
		require.NoError(t, w.Close())

		content := bytes.NewReader(file.Bytes())
		got, err := parquet.Read[row](content, content.Size())
		require.NoError(t, err)
		assert.Equal(t, want, got)
		opened, err := parquet.OpenFile(content, content.Size())
		require.NoError(t, err)
		assert.Len(t, opened.RowGroups(), (count+1<<16-1)>>16)
	}
}
