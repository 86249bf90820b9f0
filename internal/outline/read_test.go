package outline_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/outline"
)

func TestRead(t *testing.T) {
	const geometry = `{"type":"Point","coordinates":[1.10,2]}`
	const file = `{"type":"FeatureCollection","name":"features","bbox":[1,2,3,4],"features":[
		{"type":"Feature","id":1,"properties":{"id":1,"code":"E1","name":"One"},"geometry":` + geometry + `}]}`
	var all []outline.Outline
	for o, err := range outline.Read(strings.NewReader(file)) {
		require.NoError(t, err)
		all = append(all, o)
	}
	assert.Equal(t, []outline.Outline{{Code: "E1", Name: "One", Geometry: json.RawMessage(geometry)}}, all)

	for _, broken := range []string{"", `{"type":"Feature"}`, `{"features":[{"geometry":`} {
		var last error
		for _, err := range outline.Read(strings.NewReader(broken)) {
			last = err
		}
		assert.Error(t, last, broken)
	}
}
