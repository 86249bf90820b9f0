package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryAreaIsDrawnAndShaded(t *testing.T) {
	text, err := densityMap(t.Context())
	require.NoError(t, err)
	var picture struct {
		Paths []struct {
			Fill    string `xml:"fill,attr"`
			Outline string `xml:"d,attr"`
			Name    string `xml:"title"`
		} `xml:"svg>path"`
	}
	require.NoError(t, xml.Unmarshal(text, &picture))

	fills, areas := make(map[string]string), make(map[string]int)
	for _, path := range picture.Paths {
		require.NotEmpty(t, path.Outline)
		fills[path.Name] = path.Fill
	}
	for _, fill := range fills {
		areas[fill]++
	}
	assert.Len(t, fills, 361)
	for _, shade := range shades {
		assert.InDelta(t, 361/len(shades), areas[shade], 2, shade)
	}
}
