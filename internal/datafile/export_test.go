package datafile

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// slowFile is read a byte at a time, so that every token is cut by a read.
type slowFile struct {
	io.Seeker
	io.Reader
}

func readPeriod(t *testing.T, e *Export, period string, column int) (records []Record) {
	t.Helper()
	require.NoError(t, e.Seek(t.Context(), period))
	for {
		more, err := e.Next()
		require.NoError(t, err)
		if !more {
			return records
		}
		r, ok, err := e.Record(column)
		require.NoError(t, err)
		if ok {
			records = append(records, r)
		}
	}
}

func TestExportAgreesWithEncodingJSON(t *testing.T) {
	const file = `{"schemaVersion":1, "new":{"records":["]}\"\\"]}, "measureId":"m", "periods": [
		{"period":"2019","records":[]},
		{"period":"2020","records":[{"areaCode":"a\u00e9\\","value":1e-7,"status":"observed"},
			{ "status" : "derived", "new": [{"value":9}], "value" : -2.50 , "areaCode":"b",
		"sourceAreaCode":"x", "confidenceInterval":{"lower":1,"upper":2} },
			{"areaCode":"c","category":"L\"a,b}","confidenceInterval":null,"value":null},{"areaCode":"d","value":3}],"note":true},
		{"period":"2021","records":[{"areaCode":"é","value":0,"status":"observed"}]}]}`
	var want struct {
		Periods []struct {
			Period  string
			Records []Record
		}
	}
	require.NoError(t, json.Unmarshal([]byte(file), &want))
	content := strings.NewReader(file)
	e := NewExport(slowFile{Seeker: content, Reader: iotest.OneByteReader(content)})
	for _, i := range []int{1, 2, 2, 1} {
		assert.Equal(t, want.Periods[i].Records, readPeriod(t, e, want.Periods[i].Period, 0))
	}
	assert.Empty(t, readPeriod(t, e, "2019", 0))
	assert.Equal(t, []string{"m"}, e.Columns())
	assert.ErrorIs(t, e.Seek(t.Context(), "1999"), ErrNoPeriod)

	for end := range len(file) {
		assert.Error(t, NewExport(strings.NewReader(file[:end])).Seek(t.Context(), "1999"))
	}
}

func TestSeriesKey(t *testing.T) {
	names := []string{
		`["pay",[["place","home"],["statistic","median"]],null]`, `["turnout",[],"local-election"]`, "pay",
	}
	assert.Equal(t, 0,
		Series{Measure: "pay", Dimensions: map[string]string{"statistic": "median", "place": "home"}}.Column(names))
	assert.Equal(t, 1, Series{Measure: "turnout", DatasetID: "local-election"}.Column(names))
	assert.Equal(t, 2, Series{Measure: "pay"}.Column(names))
	assert.Equal(t, -1, Series{Measure: "pay", Dimensions: map[string]string{"place": "work"}}.Column(names))
}

func TestSkippingPeriodsStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	content := strings.NewReader(
		`{"periods":[{"period":"2019","records":[` + strings.Repeat(`{},`,
			1<<18) + `{}]},{"period":"2020","records":[]}]}`,
	)
	cancelling := readerFunc(func(p []byte) (int, error) {
		cancel()
		return content.Read(p)
	})
	require.ErrorIs(t, NewExport(slowFile{Seeker: content, Reader: cancelling}).Seek(ctx, "2020"), context.Canceled)
	assert.Greater(t, content.Len(), 1<<19, "most of it is unread")
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(p []byte) (int, error) { return r(p) }
