//go:build !race

package conformance_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

const manual = "../../../docs/reading-data.md"

// documented runs the manual's queries, and fails if it has one that is not here.
func documented(t *check) {
	for _, line := range regexp.MustCompile(`.*Measure: ".*`).FindAllString(read(t.T, manual), -1) {
		assert.Contains(t, read(t.T, "docs_test.go"), strings.TrimSpace(line))
	}

	query := atlas.ObservationQuery{Measure: "imd-rank", Geography: "lsoa", Period: "2025"}
	for obs, err := range t.c.Observations(t.Context(), query) {
		assert.Positive(t, whole(obs, err).ok(t).Value)
		break // the rest would build the index of exports
	}
	assert.Len(t, one(t.c.ValueBreakdown(t.Context(), atlas.ValueQuery{
		Measure: "party-vote-share", Place: "E14001262", Dimensions: map[string]string{"party": "lab,con"},
	})).ok(t), 2)
}

func TestTheManualNamesEveryCall(t *testing.T) {
	text := read(t, manual)
	for method := range reflect.TypeFor[*atlas.Client]().Methods() {
		if method.Type.NumIn() > 1 {
			assert.True(t, strings.Contains(text, "`"+method.Name+"`"), method.Name)
		}
	}
}
