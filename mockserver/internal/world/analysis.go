package world

import "slices"

// An Analysis is a conversion that is approved for every period of a source.
type Analysis struct {
	Source    *Partition
	Crosswalk *Crosswalk
}

// Analyses returns the approved conversions whose sources the world has.
func (w *World) Analyses() (all []Analysis) {
	series := []string{"population"}
	crosswalks := []string{"lsoa-2021-to-ward-2024", "ward-2024-to-local-authority-2025"}
	if w.Catalogue == Service {
		series = []string{
			"road-collisions", "usual-residents-total", "usual-residents-in-households",
			"usual-residents-in-communal-establishments",
		}
		crosswalks = []string{"lsoa-2021-12-ew-bgc-v5-to-local-authority-2023-05-uk-bgc-v2-official-lookup"}
	}
	for _, e := range SortedValues(w.Exports) {
		for _, id := range crosswalks {
			if p, x := e.Partition, w.Crosswalk(id); slices.Contains(series, p.SeriesID) &&
				x.From.Geography.ID == p.Geography.Type {
				all = append(all, Analysis{Source: p, Crosswalk: x})
			}
		}
	}
	return all
}
