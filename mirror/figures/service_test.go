//go:build !race

package figures_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mirror/figures"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

func TestFlattenHasTheRowsOfATable(t *testing.T) {
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(0, 0))
	require.NoError(t, err)
	c, dir := clientOf(t, srv), t.TempDir()
	_, err = mirror.Sync(
		t.Context(),
		c,
		dir,
		mirror.Options{Only: []string{"*life-expectancy*", "areas-localAuthority-*"}},
	)
	require.NoError(t, err)
	spell := func(measure, sex, name, unit string, o atlas.Observation) string {
		interval := *cmp.Or(o.Interval, &atlas.Interval{})
		return fmt.Sprintln(measure, sex, name, unit, o.AreaCode, o.Period, o.Value, o.Status, interval)
	}
	listing, err := figures.Flatten(t.Context(), dir)
	require.NoError(t, err)
	flat := make(map[string]int)
	for f, err := range listing.Rows(t.Context()) {
		require.NoError(t, err)
		flat[spell(f.Series.Measure, f.Series.Dimensions["sex"], f.AreaName, f.Unit, f.Observation)]++
	}

	plan, err := table.NewPlan(t.Context(), c, table.Query{
		Measures: []string{"life-expectancy"}, Geography: "localAuthority",
		Periods: []string{table.AllPeriods}, Dimensions: map[string][]string{"sex": {"male", "female"}},
	})
	require.NoError(t, err)
	rows := 0
	for r, err := range plan.Rows(t.Context()) {
		require.NoError(t, err)
		row := spell(r.Series.Measure, r.Series.Dimensions["sex"], r.AreaName, r.Series.Unit, r.Observation)
		require.Equal(t, 1, flat[row], row)
		rows++
	}
	assert.Greater(t, rows, 600)
	assert.Subset(t, listing.Attribution, plan.Attribution)
	assert.True(t, listing.Synthetic)
}
