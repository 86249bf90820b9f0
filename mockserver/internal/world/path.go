package world

import (
	"cmp"
	"slices"
)

// A Step is a crosswalk, taken in one direction.
type Step struct {
	Crosswalk *Crosswalk
	Reverse   bool
}

// Steps returns the steps that leave a release.
func (w *World) Steps(from *Release) (steps []Step) {
	for _, x := range w.Crosswalks {
		for _, s := range []Step{{x, false}, {x, true}} {
			if s.From() == from {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

// From returns the release where the step starts.
func (s Step) From() *Release {
	if s.Reverse {
		return s.Crosswalk.To
	}
	return s.Crosswalk.From
}

// To returns the release where the step ends.
func (s Step) To() *Release { return Step{Crosswalk: s.Crosswalk, Reverse: !s.Reverse}.From() }

// Direction returns "forward" or "reverse".
func (s Step) Direction() string {
	if s.Reverse {
		return "reverse"
	}
	return "forward"
}

// Targets returns the edges that start at an area of s.From().
func (s Step) Targets(a *Area) (edges []Edge) {
	if !s.Reverse {
		return s.Crosswalk.Targets(a)
	}
	total := 0.0
	for _, e := range s.Crosswalk.Into(a) {
		back := Edge{From: a, To: e.From, given: e.given}
		if s.Crosswalk.Purpose() == Apportion {
			back.Weight = e.Overlap().Shares[1]
		}
		edges, total = append(edges, back), total+back.Weight
	}
	for i := range edges {
		edges[i].Weight /= cmp.Or(total, 1)
	}
	return edges
}

// A Path leads from one release to another through one or more crosswalks.
type Path struct {
	ID      string
	Purpose string
	Origin  string // "crosswalk" for one step, and "discovered" for several
	Steps   []Step
}

// Path returns the crosswalk as a path of one step forward.
func (x *Crosswalk) Path() *Path { return Step{Crosswalk: x}.path() }

func (s Step) path() *Path {
	purpose := s.Crosswalk.Purpose()
	return &Path{
		ID: s.Crosswalk.ID + "/" + s.Direction() + "/" + purpose, Purpose: purpose, Origin: "crosswalk",
		Steps: []Step{s},
	}
}

// From returns the release where the path starts.
func (p *Path) From() *Release { return p.Steps[0].From() }

// To returns the release where the path ends.
func (p *Path) To() *Release { return p.Steps[len(p.Steps)-1].To() }

// Quality returns Derived if any step is, or else PublisherSupplied.
func (p *Path) Quality() string {
	if slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Crosswalk.Summary().Quality == Derived }) {
		return Derived
	}
	return PublisherSupplied
}

// Basis returns what the path's weights are shares of, or "" if it has none.
func (p *Path) Basis() (basis string) {
	for _, s := range p.Steps {
		basis = cmp.Or(basis, s.Crosswalk.Summary().Weighting.Basis)
	}
	return basis
}

// Path returns the path with an id, or nil.
func (w *World) Path(id string) *Path {
	for _, r := range w.Releases() {
		paths := w.Paths(r)
		if i := slices.IndexFunc(paths, func(p *Path) bool { return p.ID == id }); i >= 0 {
			return paths[i]
		}
	}
	return nil
}

// A course is what a chain of steps does to an area.
type course int

const (
	broken course = iota // nothing that can be relied on
	same
	up    // it is put in a larger one
	down  // it is cut into smaller ones
	split // it is shared out by weights
)

func (s Step) course() course {
	switch purpose := s.Crosswalk.Purpose(); {
	case s.Crosswalk.Method == BestFit || s.Crosswalk.listsSplits || s.Crosswalk.onlyChanges:
		return broken
	case s.Crosswalk.Method == ExtentContinuity && s.Crosswalk.given == nil:
		return same // without building its index
	case purpose == Apportion:
		return split
	case purpose == Membership && s.Reverse:
		return down
	case purpose == Membership:
		return up
	}
	splits, merges := s.Crosswalk.index().splits, s.Crosswalk.index().merges
	if s.Reverse {
		splits, merges = merges, splits
	}
	switch {
	case splits:
		return broken
	case merges:
		return up
	}
	return same
}

// then joins two courses. Up and down do not mix, and a path splits at most once.
func (c course) then(next course) course {
	switch {
	case c == same || (c == up && next == split):
		return next
	case next == same || (c == next && c != split) || (c == split && next == up):
		return c
	}
	return broken
}

func (c course) purpose() string {
	return [...]string{same: Identity, up: Membership, down: Membership, split: Apportion}[c]
}

// CarriesCounts reports whether the path can move counts without a guess at how to split them.
func (p *Path) CarriesCounts() bool {
	return !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.course() == broken || s.course() == down })
}

// Paths returns each step that leaves a release, and then the shortest chain to
// each release that no step reaches for the same purpose.
func (w *World) Paths(from *Release) (paths []*Path) {
	type goal struct {
		to             *Release
		purpose, basis string
	}
	type chain struct {
		steps  []Step
		end    *Release
		course course
	}
	direct, seen := map[goal]bool{}, map[goal]bool{}
	for _, s := range w.Steps(from) {
		paths = append(paths, s.path())
		direct[goal{to: s.To(), purpose: s.Crosswalk.Purpose()}] = true
	}
	for queue := []chain{{end: from, course: same}}; len(queue) > 0; queue = queue[1:] {
		for _, s := range w.Steps(queue[0].end) {
			next := chain{append(slices.Clip(queue[0].steps), s), s.To(), queue[0].course.then(s.course())}
			p := &Path{Purpose: next.course.purpose(), Origin: "discovered", Steps: next.steps}
			reached := goal{next.end, p.Purpose, p.Basis()}
			loops := slices.ContainsFunc(next.steps, func(s Step) bool { return s.From() == next.end })
			if next.course == broken || seen[reached] || loops {
				continue
			}
			seen[reached], queue = true, append(queue, next)
			if len(p.Steps) == 1 || direct[goal{to: next.end, purpose: p.Purpose}] {
				continue
			}
			p.ID = "discovered/" + from.slug() + "-to-" + next.end.slug() + "/" + p.Purpose
			if p.Purpose == Apportion {
				p.ID += "/by-" + p.Basis()
			}
			paths = append(paths, p)
		}
	}
	return paths
}

// Targets returns where an area of p.From() ends up, in code order. The edges
// have weights if the path's purpose is Apportion.
func (p *Path) Targets(a *Area) []Edge {
	reached := []Edge{{From: a, To: a, Weight: 1}}
	for _, s := range p.Steps {
		reached, _ = s.carry(reached)
	}
	if p.Purpose != Apportion {
		for i := range reached {
			reached[i].Weight = 0
		}
	}
	return reached
}

// Reach counts the areas of p.From() that have a target.
func (p *Path) Reach() int {
	var reaching map[*Area]bool // those from which the later steps lead somewhere
	for _, s := range slices.Backward(p.Steps) {
		earlier := map[*Area]bool{}
		for _, edges := range s.Crosswalk.index().into {
			for _, e := range edges {
				if s.Reverse {
					e.From, e.To = e.To, e.From
				}
				if reaching == nil || reaching[e.To] {
					earlier[e.From] = true
				}
			}
		}
		reaching = earlier
	}
	return len(reaching)
}

// carry extends the edges from one area by a step. If the step cannot take all
// of the area's value, absence says why.
func (s Step) carry(reached []Edge) (next []Edge, absence string) {
	for _, sofar := range reached {
		edges := s.Targets(sofar.To)
		if len(edges) == 0 {
			absence = "source-areas-not-mapped"
		} else if len(edges) > 1 && edges[0].Weight == 0 {
			absence = cmp.Or(absence, "unweighted-split")
		}
		for _, e := range edges {
			i, found := slices.BinarySearchFunc(next, e.To.Code, func(e Edge, code string) int {
				return cmp.Compare(e.To.Code, code)
			})
			if !found {
				next = slices.Insert(next, i, Edge{From: sofar.From, To: e.To})
			}
			next[i].Weight += sofar.Weight * cmp.Or(e.Weight, 1)
		}
	}
	return next, absence
}
