package world

import (
	"slices"

	"github.com/paulmach/orb"
)

// Scatter picks a spot in England or Wales for some text, always the same one.
func (w *World) Scatter(text string) (*Country, orb.Point) {
	releases := w.Geography(Ward).Releases
	wards := releases[slices.IndexFunc(releases, func(r *Release) bool { return len(r.Synthetic()) > 0 })].Synthetic()
	for seed := uint64(0); ; seed++ {
		const steps = 101 // prime, so that the spot is never on the edge of an LSOA
		dice := Scramble(text, seed)
		if home := wards[dice%uint64(len(wards))]; slices.Contains(englandAndWales, home.Country.Code) {
			return home.Country, orb.Point{
				Between(home.Bound.Left(), home.Bound.Right(), 1+int(dice>>20%(steps-1)), steps),
				Between(home.Bound.Bottom(), home.Bound.Top(), 1+int(dice>>40%(steps-1)), steps),
			}
		}
	}
}
