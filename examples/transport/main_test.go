package main

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoCallIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stats, err := burst()
		require.NoError(t, err)
		assert.EqualValues(t, 150, stats.Sent)
		assert.Zero(t, stats.Refused)
	})
}
