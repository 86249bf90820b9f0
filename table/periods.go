package table

import (
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// A periodChoice says which of a measure's periods a query means.
type periodChoice struct {
	asked   []string
	sources []atlas.Source // of all the measure's selected series
}

// of returns the wanted periods of one source.
func (c periodChoice) of(source atlas.Source) (wanted []string) {
	wantsLatest := len(c.asked) == 0 || slices.Contains(c.asked, atlas.Latest)
	for i, period := range source.Periods {
		isLatest := wantsLatest && i == len(source.Periods)-1 && !c.isSuperseded(source)
		if isLatest || slices.Contains(c.asked, period) || slices.Contains(c.asked, AllPeriods) {
			wanted = append(wanted, period)
		}
	}
	return wanted
}

// isSuperseded reports whether another source has a later period for any of its countries.
func (c periodChoice) isSuperseded(source atlas.Source) bool {
	covered := countries(source.Coverage.Countries)
	return slices.ContainsFunc(c.sources, func(other atlas.Source) bool {
		return newest(other) > newest(source) && covered.mayOverlap(other.Coverage.Countries)
	})
}

func newest(source atlas.Source) string {
	if len(source.Periods) == 0 {
		return ""
	}
	return source.Periods[len(source.Periods)-1]
}

// all returns the wanted periods of all the sources.
func (c periodChoice) all() (periods []string) {
	for _, source := range c.sources {
		periods = appendNew(periods, c.of(source)...)
	}
	slices.Sort(periods)
	return periods
}
