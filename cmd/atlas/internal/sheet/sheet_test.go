package sheet_test

import (
	"encoding/csv"
	"slices"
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

// A table is a sheet with all its rows.
type table struct {
	Above  [][]string
	Header []string
	Rows   [][]string
	Column int
}

func read(text string, opts sheet.ReadOptions) (table, error) {
	return readContent(text, sheet.Postcodes(), opts)
}

func readContent(text string, content sheet.Content, opts sheet.ReadOptions) (table, error) {
	s, err := sheet.Read(strings.NewReader(text), content, opts)
	if err != nil {
		return table{}, err
	}
	all := table{Above: s.Above, Header: s.Header, Column: s.Column}
	for row, err := range s.Rows() {
		if err != nil {
			return table{}, err
		}
		all.Rows = append(all.Rows, row)
	}
	return all, nil
}

func TestReadAsSpreadsheetsSave(t *testing.T) {
	const plain = "name,postcode\n\"Zoë, £\",M1 1AE\n"
	encode := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(plain)
		require.NoError(t, err)
		return text
	}
	want := table{
		Above:  [][]string{},
		Header: []string{"name", "postcode"},
		Rows:   [][]string{{"Zoë, £", "M1 1AE"}},
		Column: 1,
	}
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
		"not signs":        {text: "name¬postcode\nZoë, £¬M1 1AE\n"},
		"Excel's hint":     {text: "sep=;\r\nname;postcode\nZoë, £;M1 1AE\n"},
	} {
		got, err := read(file.text, sheet.ReadOptions{Encoding: file.encoding})
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestReadKeepsALineBreakInACellWhateverEndsTheRows(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		got, err := read(
			strings.Join([]string{"a,postcode", "\"1 High St\nLeeds\",M1 1AE", "b,M2 1AE", ""}, end),
			sheet.ReadOptions{},
		)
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
		"no header, a blank first":  {text: `"{A1}","95000","","O"` + "\n" + `"{B2}","80000","M1 1AE","T"`, column: 2},
		"no header, a bad first":    {text: "1,unknown\n2,\n3,M1 1AE\n", column: 1},
		"no header, only words":     {text: "Al,\nBo,M1 1AE\n", column: 1},
		"no header, a title":        {text: "Sales\n\n1,\n2,M1 1AE\n", above: 2, column: 1},
		"years as headings":         {text: "where,2021,2022\nM1 1AE,1500,1600\n", heading: "where"},
		"addresses, named":          {text: "Who;Address\nAl;2 Low Road, Manchester, M1 1AE\n", option: "address", column: 1, heading: "Address"},
		"addresses alone":           {text: "Who,Address\nAl,\"2 Low Road, M1 1AE\"\n", column: 1, heading: "Address"},
		"addresses and postcodes":   {text: "Address,Where\n2 Low Road M1 1AE,M1 1AE\n", column: 1, heading: "Where"},
		"no rows":                   {text: "id;postcode\n", column: 1, heading: "postcode"},
		"no valid postcode":         {text: "id;home postcode\n1;M1\n", column: 1, heading: "home postcode"},
		"named":                     {text: "Home,Work PC\nM1 1AE,B33 8TH\n", option: "work pc", column: 1, heading: "Work PC"},
		"numbered":                  {text: "Home;Work\nM1 1AE;B33 8TH\n", option: "2", column: 1, heading: "Work"},
		"decimal commas":            {text: "a;postcode;b\n1,5;M1 1AE;2,5\n", column: 1, heading: "postcode"},
		"a title with a comma":      {text: "Customers, by postcode\nid,Where\n1,M1 1AE\n", above: 1, column: 1, heading: "Where"},
		"a key beside the data":     {text: "Who,Where,,\nAl,unknown,,Key\nBo,M1 1AE,,\nCy,M2 1AE,,\n", column: 1, heading: "Where"},
		"facts above the header":    {text: "Source,ONS\n\nWho,Where,n\nAl,M1 1AE,1\n", above: 2, column: 1, heading: "Where"},
		"a number before a heading": {text: "id,a,2\n1,M1 1AE,B33 8TH\n", option: "2", column: 1, heading: "a"},
		"a year as the heading":     {text: "id,2020,2021\n1,M1 1AE,B33 8TH\n", option: "2021", column: 2, heading: "2021"},
		"no header, decimal commas": {text: "1,5;M1 1AE;2,5\n2,5;M2 1AE;3,5\n", column: 1},
		"spaces after the commas":   {text: "Sales\nid, Where\n1, M1 1AE\n2, M2 1AE\n", above: 1, column: 1, heading: " Where"},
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
	s, err := read(
		"item,postcode\n\n5\" nail,M1 1AE,more\n\"two\nlines\"\n,\n1, \"Baker, Tom\", B33 8TH\n",
		sheet.ReadOptions{},
	)
	require.NoError(t, err)
	assert.Equal(
		t,
		[][]string{nil, {`5" nail`, "M1 1AE", "more"}, {"two\nlines"}, {"", ""}, {"1", "Baker, Tom", " B33 8TH"}},
		s.Rows,
	)
}

func TestReadTakesStrayQuotesAsText(t *testing.T) {
	for name, rows := range map[string][][]string{
		"text after a quote":    {{"1", `"THE ARK" PLAYGROUP`, "M1 1AE"}},
		"never closed":          {{"1", `"Al`, "M1 1AE"}, {"2", "Bo", "M2 1AE"}},
		"closed in a later row": {{"1", `"We help`, "M1 1AE"}, {"2", "Bo", ""}, {"3", `12"`, "M3 1AE"}},
	} {
		for _, separator := range []string{"\t", "|", ","} {
			text := strings.Join([]string{"id", "name", "postcode"}, separator)
			for _, row := range rows {
				text += "\n" + strings.Join(row, separator)
			}
			got, err := read(text, sheet.ReadOptions{})
			require.NoError(t, err, name)
			assert.Equal(t, rows, got.Rows, "%s, with %q", name, separator)
		}
	}
	got, err := read("a\tpostcode\tb\n\"We\tM1 1AE\t12\"\n1\tM2 1AE\t2\n", sheet.ReadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{`"We`, "M1 1AE", `12"`}, got.Rows[0], "closed in a later cell")
}

func TestReadPointsOutACellThatMayHideRows(t *testing.T) {
	const text = "id,name,postcode\n0,Al,M1 1AE\n1,\"We help,\n2,12\",M2 1AE\n"
	s, err := sheet.Read(strings.NewReader(text), sheet.Postcodes(), sheet.ReadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3}, []int{s.Count, s.DoubtfulLine})
	s, err = sheet.Read(strings.NewReader(text), sheet.Postcodes(), sheet.ReadOptions{NoQuotes: true})
	require.NoError(t, err)
	assert.Equal(t, []int{3, 0}, []int{s.Count, s.DoubtfulLine})
}

func TestReadFindsAColumnOfNames(t *testing.T) {
	for name, test := range map[string]struct {
		text          string
		opts          sheet.ReadOptions
		header, first []string
		column        int
	}{
		"the geography's own": {text: "Name,Council\nAl,Leeds\n", header: []string{"Name", "Council"}, first: []string{"Al", "Leeds"}, column: 1},
		"below a title":       {text: "Councils\n\nn;LAD23NM\n1;Leeds\n", header: []string{"n", "LAD23NM"}, first: []string{"1", "Leeds"}, column: 1},
		"one column":          {text: "Area\nBristol, City of\nYork\n", header: []string{"Area"}, first: []string{"Bristol, City of"}},
		"a plain list":        {text: "Bristol, City of\nYork\nHull\n", first: []string{"Bristol, City of"}},
		"numbered":            {text: "Leeds,5\nYork,6\n", opts: sheet.ReadOptions{Column: "1"}, first: []string{"Leeds", "5"}},
		"numbered and headed": {text: "Who,n\nYork,6\n", opts: sheet.ReadOptions{Column: "1"}, header: []string{"Who", "n"}, first: []string{"York", "6"}},
		"a note with a semicolon": {
			text: "Who,n,m\nYork,6,1\nRounded; see the notes,,\n", opts: sheet.ReadOptions{Column: "1"},
			header: []string{"Who", "n", "m"}, first: []string{"York", "6", "1"},
		},
		"notes with commas": {
			text: "Who\tn\nYork\t1,500\n" + strings.Repeat("Rounded, as ever\n", 6), opts: sheet.ReadOptions{Column: "1"},
			header: []string{"Who", "n"}, first: []string{"York", "1,500"},
		},
		"a list with a stray separator": {text: "York\nHull\nBath\nEly\nWells\nRipon;Leeds\n", first: []string{"York"}},
		"a numbered list":               {text: "York\nHull\n", opts: sheet.ReadOptions{Column: "1"}, first: []string{"York"}},
		"a key beside the data": {
			text: "Jobs,Description,,\n5,Testchester,,Key\n6,York,,\n", opts: sheet.ReadOptions{Column: "2"},
			header: []string{"Jobs", "Description", "", ""}, first: []string{"5", "Testchester", "", "Key"}, column: 1,
		},
		"a key that reads like a heading": {
			text:   "Jobs,Name,,\n5,York,,Council\n",
			header: []string{"Jobs", "Name", "", ""}, first: []string{"5", "York", "", "Council"}, column: 1,
		},
		"numbers as headings": {
			text: "id,name,1,2,3\n7,York,4,5,6\n", opts: sheet.ReadOptions{Column: "2"},
			header: []string{"id", "name", "1", "2", "3"}, first: []string{"7", "York", "4", "5", "6"}, column: 1,
		},
		"an area of hectares": {
			text:   "area,name\n12 ha,York\nn/a,Hull\n5,Bath\nSource: ONS\n",
			header: []string{"area", "name"}, first: []string{"12 ha", "York"}, column: 1,
		},
		"a remark in the heading": {
			text:   "n,LA name (2021 boundaries)\n1,York\n",
			header: []string{"n", "LA name (2021 boundaries)"}, first: []string{"1", "York"}, column: 1,
		},
		"named without its remark": {
			text: "n,Where [note 1]\n1,York\n", opts: sheet.ReadOptions{Column: "where"},
			header: []string{"n", "Where [note 1]"}, first: []string{"1", "York"}, column: 1,
		},
		"facts above the header": {
			text:   "Date,2021\nType,districts\n\nlocal authority: district / unitary,n,%\nYork,1,2\nHull,1,2\n",
			header: []string{"local authority: district / unitary", "n", "%"}, first: []string{"York", "1", "2"},
		},
		"said to have none": {text: "Leeds,a\nYork,b\n", opts: sheet.ReadOptions{Column: "1", NoHeader: true}, first: []string{"Leeds", "a"}},
	} {
		got, err := readContent(test.text, sheet.AreaNames("localAuthority"), test.opts)
		require.NoError(t, err, name)
		assert.Equal(t, []any{test.header, test.first, test.column}, []any{got.Header, got.Rows[0], got.Column}, name)
	}
	_, err := readContent("Where,Kind\nLeeds,Council\n", sheet.AreaNames("localAuthority"), sheet.ReadOptions{})
	assert.EqualError(t, err, "no column looks like area names")
	_, err = readContent("Area,Where\n12,Leeds\n", sheet.AreaNames("localAuthority"), sheet.ReadOptions{})
	assert.EqualError(t, err, `the column "Area" has no area names`)
}

func TestReadCrossesItsBuffers(t *testing.T) {
	cell := strings.Repeat("x", 40_000) + "\r\n" + strings.Repeat("y", 20_001)
	got, err := read(
		"note,postcode\r\n"+strings.Repeat(`"`+cell+`",M1 1AE`+"\r\n", 40),
		sheet.ReadOptions{Separator: ",", Column: "postcode"},
	)
	require.NoError(t, err)
	assert.True(
		t,
		assert.ObjectsAreEqual(slices.Repeat([][]string{{strings.ReplaceAll(cell, "\r", ""), "M1 1AE"}}, 40), got.Rows),
	)
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for complaint, test := range map[string]struct {
		text string
		opts sheet.ReadOptions
	}{
		"it is empty":              {text: "\n\n"},
		"no column looks like":     {text: "a,b\n1,2\n"},
		`no column "c"`:            {"a,b\n1,M1 1AE\n", sheet.ReadOptions{Column: "c"}},
		`no column "3"`:            {"a,b\n1,M1 1AE\n", sheet.ReadOptions{Column: "3"}},
		"more than one column":     {text: "a,b\nM1 1AE,B33 8TH\n"},
		"line 2: it is not UTF-8":  {text: "name,postcode\nZo\xeb,M1 1AE\n"},
		`"ebcdic" is unknown`:      {"postcode\n", sheet.ReadOptions{Encoding: "ebcdic"}},
		"line 2: a quoted cell":    {text: "name,postcode\n\"Al \"Bo\", Cy\",M1 1AE\nDi,B33 8TH\n"},
		"this is a workbook: save": {text: "PK\x03\x04\x14\x00\x06\x00\xa4"},
		"is a workbook":            {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", sheet.ReadOptions{Encoding: "windows-1252"}},
		`separator: "," or ";"`:    {"M1 1AE,a;b\nM2 1AE,c;d\n", sheet.ReadOptions{Column: "1"}},
		"cannot be the separator":  {"postcode\n", sheet.ReadOptions{Separator: "||"}},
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
		if w.Comma == '\t' &&
			slices.ContainsFunc(
				rows,
				func(row []string) bool { return strings.Contains(row[0], "\t") && strings.Contains(row[0], "\n") },
			) {
			t.Skip("that may read as unquoted rows")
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
