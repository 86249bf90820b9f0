package sheet_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
)

func read(text string, opts sheet.ReadOptions) (sheet.Sheet, error) {
	return sheet.Read(strings.NewReader(text), opts)
}

func TestReadAsSpreadsheetsSave(t *testing.T) {
	const plain = "name,postcode\n\"Zoë, £\",M1 1AE\n"
	encode := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(plain)
		require.NoError(t, err)
		return text
	}
	want := sheet.Sheet{Above: [][]string{}, Header: []string{"name", "postcode"}, Rows: [][]string{{"Zoë, £", "M1 1AE"}}, Column: 1}
	for name, file := range map[string]struct{ text, encoding string }{
		"plain":            {text: plain},
		"no final newline": {text: strings.TrimSpace(plain)},
		"BOM":              {text: "\ufeff" + plain},
		"UTF-16LE":         {text: encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		"UTF-16BE":         {text: encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)), encoding: "latin1"},
		"a code page":      {text: encode(charmap.Windows1252), encoding: "cp1252"},
		"CRLF":             {text: strings.ReplaceAll(plain, "\n", "\r\n")},
		"CR":               {text: strings.ReplaceAll(plain, "\n", "\r")},
		"semicolons":       {text: "name;postcode\nZoë, £;M1 1AE\n"},
		"tabs":             {text: "name\tpostcode\nZoë, £\tM1 1AE\n"},
		"Excel's hint":     {text: "sep=;\r\nname;postcode\nZoë, £;M1 1AE\n"},
	} {
		got, err := read(file.text, sheet.ReadOptions{Encoding: file.encoding})
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestReadKeepsALineBreakInACellWhateverEndsTheRows(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		got, err := read(strings.Join([]string{"a,postcode", "\"1 High St\nLeeds\",M1 1AE", "b,M2 1AE", ""}, end), sheet.ReadOptions{})
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"1 High St\nLeeds", "M1 1AE"}, {"b", "M2 1AE"}}, got.Rows, "%q", end)
	}
}

func TestReadRefusesUnmarkedUTF16(t *testing.T) {
	_, err := read("M\x001\x00 \x001\x00A\x00E\x00", sheet.ReadOptions{})
	require.ErrorIs(t, err, sheet.ErrNotUTF8)
}

func TestReadFindsTheHeaderAndTheColumn(t *testing.T) {
	for name, test := range map[string]struct {
		text, option  string
		above, column int
		heading       string
	}{
		"any spelling":              {text: "id, POST_code \n1,m11ae\n", column: 1, heading: " POST_code "},
		"a title":                   {text: "Customers, by postcode\n\nid,Postcode\n1,M1 1AE\n", above: 2, column: 1, heading: "Postcode"},
		"a title over one column":   {text: "Our postcodes\nPostcode\nM1 1AE\n", above: 1, heading: "Postcode"},
		"a title over no heading":   {text: "Postcodes\nWhere,Who\nM1 1AE,Al\n", above: 1, heading: "Where"},
		"a title with a postcode":   {text: "Office,B33 8TH\nid,postcode,n\n1,M1 1AE,2\n", above: 1, column: 1, heading: "postcode"},
		"a like heading":            {text: "postcode area,home postcode\nM,M1 1AE\n", column: 1, heading: "home postcode"},
		"a cell like a heading":     {text: "id,postcode\n1,no postcode\n2,M1 1AE\n", column: 1, heading: "postcode"},
		"by its content":            {text: "id,where\n1,unknown\n2,M1 1AE\n", column: 1, heading: "where"},
		"an empty first value":      {text: ",where\n1,\n2,M1 1AE\n", column: 1, heading: "where"},
		"no header":                 {text: "1,M1 1AE\n2,B33 8TH\n", column: 1},
		"no rows":                   {text: "id;postcode\n", column: 1, heading: "postcode"},
		"no valid postcode":         {text: "id;home postcode\n1;M1\n", column: 1, heading: "home postcode"},
		"named":                     {text: "Home,Work PC\nM1 1AE,B33 8TH\n", option: "work pc", column: 1, heading: "Work PC"},
		"numbered":                  {text: "Home;Work\nM1 1AE;B33 8TH\n", option: "2", column: 1, heading: "Work"},
		"decimal commas":            {text: "a;postcode;b\n1,5;M1 1AE;2,5\n", column: 1, heading: "postcode"},
		"a code that looks like it": {text: "product,postcode\nA1 2BC,M1 1AE\nA1 2BD,\n", column: 1, heading: "postcode"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := read(test.text, sheet.ReadOptions{Column: test.option})
			require.NoError(t, err)
			assert.Len(t, s.Above, test.above)
			require.Equal(t, test.column, s.Column)
			if test.heading == "" {
				assert.Nil(t, s.Header)
			} else {
				require.NotNil(t, s.Header)
				assert.Equal(t, test.heading, s.Header[s.Column])
			}
		})
	}
}

func TestReadKeepsOddRows(t *testing.T) {
	s, err := read("item,postcode\n\n5\" nail,M1 1AE,more\n\"two\nlines\"\n,\n1, \"Baker, Tom\", B33 8TH\n", sheet.ReadOptions{})
	require.NoError(t, err)
	assert.Equal(t, [][]string{nil, {`5" nail`, "M1 1AE", "more"}, {"two\nlines"}, {"", ""}, {"1", "Baker, Tom", "B33 8TH"}}, s.Rows)
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for complaint, test := range map[string]struct {
		text string
		opts sheet.ReadOptions
	}{
		"it is empty":             {text: "\n\n"},
		"no column looks like":    {text: "a,b\n1,2\n"},
		`no column "c"`:           {"a,b\n1,M1 1AE\n", sheet.ReadOptions{Column: "c"}},
		`no column "3"`:           {"a,b\n1,M1 1AE\n", sheet.ReadOptions{Column: "3"}},
		"more than one column":    {text: "a,b\nM1 1AE,B33 8TH\n"},
		"line 2: it is not UTF-8": {text: "name,postcode\nZo\xeb,M1 1AE\n"},
		`"ebcdic" is unknown`:     {"postcode\n", sheet.ReadOptions{Encoding: "ebcdic"}},
		"line 2: a quoted cell":   {text: "name,postcode\n\"Al,M1 1AE\nBo,B33 8TH\n"},
		"line 3: a quoted cell":   {text: "name,postcode\nAl,M1 1AE\n5\",\"B33 8TH\nCy,M1 1AE\n"},
	} {
		_, err := read(test.text, test.opts)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestReadLosesNoCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		rows := [][]string{{"note", "postcode"}}
		for _, note := range rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("aé ,;\t|\"\n="))), 1, 5).Draw(t, "notes") {
			rows = append(rows, []string{note, "M1 1AE"})
		}
		require.NoError(t, w.WriteAll(rows))
		s, err := read(text.String(), sheet.ReadOptions{})
		require.NoError(t, err)
		assert.Equal(t, rows[1:], s.Rows)
	})
}

func TestWriterNeutralisesFormulas(t *testing.T) {
	written := func(cell string, style sheet.Style) string {
		var text strings.Builder
		w := sheet.NewWriter(&text, style)
		require.NoError(t, w.Write([]string{cell, ""}))
		require.NoError(t, w.Flush())
		row, err := csv.NewReader(strings.NewReader(text.String())).Read()
		require.NoError(t, err)
		return row[0]
	}
	for _, cell := range []string{"=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "-1e3+cmd|' /C x'!A0", "+44 20 7946 0000"} {
		assert.Equal(t, "'"+cell, written(cell, sheet.Style{}))
		assert.Equal(t, cell, written(cell, sheet.Style{KeepFormulas: true}))
	}
	for _, cell := range []string{"", "a=b", "-", "-5", "+5", "-.5", "-1,234.50", "-1.234,5", "-1\u00a0234,5", "-1e-7", "-5%", "-£5", " -5 "} {
		assert.Equal(t, cell, written(cell, sheet.Style{}))
	}
}
