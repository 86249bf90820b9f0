package plain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/plain"
)

func TestTextKeepsOnlyWhatShows(t *testing.T) {
	assert.Equal(t, "Ynys Môn  \ufffd[2J\ufffd\ufffd\ufffd", plain.Text("Ynys Môn\r\n\x1b[2J\u009b\u202e\x9b"))
}
