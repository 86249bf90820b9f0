package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryAreaIsDrawnWithItsFigure(t *testing.T) {
	var picture strings.Builder
	require.NoError(t, drawDensity(t.Context(), &picture))
	assert.Equal(t, 361, strings.Count(picture.String(), " people per square kilometre</title>"))
}
