package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
}
