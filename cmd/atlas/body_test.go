package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
)

func TestPlainCSV(t *testing.T) {
	for _, file := range []string{
		"area,value\n\"Bristol, City of\",-1\nYork,\n",
		"Our figures\r\n\r\nAREA ;Value\r\nBristol, City of;-1\r\n;\r\nYork\r\n",
	} {
		text, err := plainCSV([]byte(file))
		assert.NoError(t, err)
		assert.Equal(t, "area,value\n\"Bristol, City of\",-1\nYork,\n", string(text))
	}
	_, err := plainCSV([]byte("who,n\nYork,1\n"))
	assert.ErrorContains(t, err, "a column headed area")
	_, err = plainCSV([]byte("area,note\nYork,\"We help\nLeeds,none\nBath,12\"\n"))
	assert.ErrorContains(t, err, "line 2: a quoted cell")
}

func TestJSONBodyMayHaveAByteOrderMark(t *testing.T) {
	for _, file := range []string{"{}", "\ufeff{}", "\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}"} {
		a := app{Console: console.New(strings.NewReader(file), io.Discard, io.Discard)}
		body, err := a.readBody("-")
		assert.NoError(t, err)
		assert.Equal(t, atlas.RawBody{ContentType: "application/json", Data: []byte("{}")}, body)
	}
}
