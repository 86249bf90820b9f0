package output_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
)

var (
	columns = []output.Column{{Name: "name"}, {Name: "a:b", Numeric: true}}
	rows    = [][]output.Cell{
		{output.Text(`="Môn"`), output.Number(0)}, {output.Text(""), output.Number(-1e-7)}, {output.Text("x"), {}},
	}
)

func write(t *testing.T, w output.Writer) {
	for _, row := range rows {
		require.NoError(t, w.Write(row))
	}
	require.NoError(t, w.Close())
}

func TestCSV(t *testing.T) {
	var text strings.Builder
	write(t, output.NewCSV(&text, columns, sheet.Style{}))
	assert.Equal(t, "name,a:b\n\"'=\"\"Môn\"\"\",0\n,-0.0000001\nx,\n", text.String())
}

func TestNDJSON(t *testing.T) {
	var text strings.Builder
	write(t, output.NewNDJSON(&text, columns))
	assert.Equal(t, `{"name":"=\"Môn\"","a:b":0}
{"name":null,"a:b":-0.0000001}
{"name":"x","a:b":null}
`, text.String())
}

func TestParquet(t *testing.T) {
	var file bytes.Buffer
	write(t, output.NewParquet(&file, columns, "credits"))
	type row struct {
		Name  *string  `parquet:"name"`
		Value *float64 `parquet:"a:b"`
	}
	content := bytes.NewReader(file.Bytes())
	got, err := parquet.Read[row](content, content.Size())
	require.NoError(t, err)
	assert.Equal(t, []row{{new(`="Môn"`), new(0.0)}, {nil, new(-1e-7)}, {new("x"), nil}}, got)

	opened, err := parquet.OpenFile(content, content.Size())
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"name"}, {"a:b"}}, opened.Schema().Columns())
	credits, _ := opened.Lookup("attribution")
	assert.Equal(t, "credits", credits)
}

func TestGeoJSON(t *testing.T) {
	var text strings.Builder
	w := output.NewGeoJSON(&text, columns, "credits")
	require.NoError(t, w.Write(rows[2], json.RawMessage(`{"type":"Point","coordinates":[1.10,2]}`)))
	require.NoError(t, w.Write(rows[1], nil))
	require.NoError(t, w.Close())
	assert.JSONEq(t, `{"type":"FeatureCollection","attribution":"credits","features":[
		{"type":"Feature","properties":{"name":"x","a:b":null},"geometry":{"type":"Point","coordinates":[1.1,2]}},
		{"type":"Feature","properties":{"name":null,"a:b":-1e-7},"geometry":null}]}`, text.String())
}
