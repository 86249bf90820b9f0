package api

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A finding is what a release makes of one code or name.
type finding struct {
	Kind        string   `json:"kind"`
	Status      string   `json:"status"`
	Normalised  []string `json:"normalised,omitempty"`
	DuplicateOf *int     `json:"duplicateOf,omitempty"`

	Area       *areaName        `json:"area,omitempty"`
	Match      string           `json:"match,omitempty"`
	Parent     *parentMatch     `json:"parent,omitempty"`
	Detail     string           `json:"detail,omitempty"`
	Candidates []nameCandidate  `json:"candidates,omitempty"`
	PresentIn  []presence       `json:"presentIn,omitempty"`
	HeldBy     []otherGeography `json:"heldBy,omitempty"`
	MatchesIn  []string         `json:"matchesIn,omitzero"`

	area *world.Area // nil unless it names exactly one
}

type nameCandidate struct {
	areaName
	Match string `json:"match"`
}

type parentMatch struct {
	Value     string   `json:"value"`
	Match     string   `json:"match"`
	Area      areaName `json:"area"`
	Crosswalk string   `json:"crosswalk"`
}

type otherGeography struct {
	Geography        string   `json:"geography"`
	BoundaryReleases []string `json:"boundaryReleases"`
}

// A validated is a finding with the value that it is about.
type validated struct {
	Index int    `json:"index"`
	Value string `json:"value"`
	finding
}

// A validator checks one column of codes and names, against any number of releases.
type validator struct {
	world  *world.World
	rows   []row
	blanks []validated // each row, as far as it is the same in every release
	keys   []string    // each row's code in capitals, or its folded name
	heldBy map[string][]otherGeography
}

var codeLike = regexp.MustCompile(`^[A-Z][0-9]+$`)

func (c *Call) newValidator(rows []row) *validator {
	v := &validator{
		world: c.world, rows: rows, blanks: make([]validated, len(rows)), keys: make([]string, len(rows)),
		heldBy: map[string][]otherGeography{},
	}
	firsts := map[string]*int{}
	for i, r := range rows {
		text := strings.TrimSpace(r.area)
		f, key := finding{Kind: "code"}, strings.ToUpper(text)
		if text != r.area {
			f.Normalised = []string{"trimmed"}
		}
		switch {
		case text == "":
			f.Kind = "empty"
			f.Status = "empty"
		case !codeLike.MatchString(key):
			f.Kind = "name"
			key = world.Fold(text)
		case key != text:
			f.Normalised = append(f.Normalised, "uppercased")
		}
		f.DuplicateOf = firsts[key]
		firsts[key] = cmp.Or(f.DuplicateOf, &i)
		v.blanks[i], v.keys[i] = validated{Index: i, Value: r.area, finding: f}, key
	}
	return v
}

// against returns a finding for each row.
func (v *validator) against(r *world.Release) []validated {
	all := slices.Clone(v.blanks)
	for i := range all {
		switch f := &all[i].finding; f.Kind {
		case "code":
			v.checkCode(f, r, v.keys[i])
		case "name":
			v.checkName(f, r, i)
		}
	}
	return all
}

// tally counts the rows that name one area of a release, and those that name
// several. It is much quicker than against, as it does not explain the others.
func (v *validator) tally(r *world.Release) (resolved, ambiguous int) {
	for i, blank := range v.blanks {
		n := 0
		if blank.Kind == "name" {
			matches, _ := v.named(r, i)
			n = len(matches)
		} else if r.Find(v.keys[i]) != nil {
			n = 1
		}
		if n == 1 {
			resolved++
		} else if n > 1 {
			ambiguous++
		}
	}
	return resolved, ambiguous
}

func (v *validator) checkCode(f *finding, r *world.Release, code string) {
	f.area = r.Find(code)
	if f.area != nil {
		f.Status = "valid"
		f.Area = new(bareNameOf(r, f.area))
		return
	}
	if !areaCode.MatchString(code) {
		f.Status = "malformed-code"
		f.Detail = "A code is one letter and eight digits."
		return
	}
	f.Status, f.PresentIn = absenceOf(r, code)
	if f.Status == "unknown" && v.holders(code) != nil {
		f.Status = "other-geography"
		f.HeldBy = v.holders(code)
	}
}

func (v *validator) holders(code string) []otherGeography {
	list, known := v.heldBy[code]
	if known {
		return list
	}
	for _, g := range v.world.Geographies {
		if releases := g.Holding(code); releases != nil {
			list = append(list, otherGeography{
				Geography: g.ID, BoundaryReleases: slices.Sorted(slices.Values(idsOf(releases))),
			})
		}
	}
	v.heldBy[code] = list
	return list
}

var likenessInValidation = [...]string{
	world.ExactName: "exact", world.ExactAlias: "alias", world.WithoutTitle: "exact-without-title",
}

func (v *validator) checkName(f *finding, r *world.Release, i int) {
	matches, parent := v.named(r, i)
	switch len(matches) {
	case 0:
		f.Status = "unmatched"
		f.MatchesIn = []string{}
		for _, other := range slices.Backward(r.Geography.Releases) {
			if other.Named(v.keys[i]) != nil {
				f.MatchesIn = append(f.MatchesIn, other.ID)
			}
		}
	case 1:
		f.Status = "matched"
		f.area = matches[0].Area
		f.Parent = parent
		f.Area = new(bareNameOf(r, f.area))
		f.Match = likenessInValidation[matches[0].Likeness]
	default:
		f.Status = "ambiguous"
		for _, m := range matches {
			f.Candidates = append(f.Candidates, nameCandidate{
				areaName: bareNameOf(r, m.Area), Match: likenessInValidation[m.Likeness],
			})
		}
	}
}

// named returns the areas that row i might mean. Its parent settles a shared name if just one of them lies in it.
func (v *validator) named(r *world.Release, i int) ([]world.NameMatch, *parentMatch) {
	matches, parent := r.Named(v.keys[i]), v.rows[i].parent
	if len(matches) < 2 || parent == "" {
		return matches, nil
	}
	var fits []world.NameMatch
	var through *parentMatch
	for _, m := range matches {
		if found := v.findParent(r, m.Area, parent); found != nil {
			fits, through = append(fits, m), found
		}
	}
	if len(fits) != 1 {
		return matches, nil
	}
	return fits, through
}

func (v *validator) findParent(r *world.Release, a *world.Area, text string) *parentMatch {
	for _, rel := range v.world.Relationships(r, a, world.Parents) {
		match := "name"
		if strings.EqualFold(strings.TrimSpace(text), rel.To.Code) {
			match = "code"
		} else if world.Fold(text) != world.Fold(rel.To.Name) {
			continue
		}
		return &parentMatch{
			Value: text, Match: match, Area: bareNameOf(rel.Step.To(), rel.To), Crosswalk: rel.Step.Crosswalk.ID,
		}
	}
	return nil
}

type validationSummary struct {
	ValueCount      int            `json:"valueCount"`
	ByStatus        map[string]int `json:"byStatus"`
	DuplicateCount  int            `json:"duplicateCount"`
	NormalisedCount int            `json:"normalisedCount"`
	Joinable        bool           `json:"joinable"`
}

func summarise(values []validated) validationSummary {
	s := validationSummary{ValueCount: len(values), ByStatus: map[string]int{}, Joinable: true}
	for _, v := range values {
		s.ByStatus[v.Status]++
		s.Joinable = s.Joinable && v.area != nil
		if v.DuplicateOf != nil {
			s.DuplicateCount++
		}
		if v.Normalised != nil {
			s.NormalisedCount++
		}
	}
	return s
}

// rowsByArea returns the positions of the rows that name each area.
func rowsByArea(values []validated) map[*world.Area][]int {
	positions := map[*world.Area][]int{}
	for _, v := range values {
		if v.area != nil {
			positions[v.area] = append(positions[v.area], v.Index)
		}
	}
	return positions
}
