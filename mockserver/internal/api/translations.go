package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type pathEntry struct {
	ID      string     `json:"id"`
	Purpose string     `json:"purpose"`
	From    side       `json:"from"`
	To      side       `json:"to"`
	Quality string     `json:"quality"`
	Origin  string     `json:"origin"`
	Steps   []pathStep `json:"steps"`
}

type pathStep struct {
	CrosswalkID string `json:"crosswalkId"`
	Direction   string `json:"direction"`
	Method      string `json:"method"`
	Purpose     string `json:"purpose"`
}

func pathEntryOf(p *world.Path) pathEntry {
	return pathEntry{ID: p.ID, Purpose: p.Purpose, From: sideOf(p.From()), To: sideOf(p.To()), Quality: p.Quality(),
		Origin: p.Origin, Steps: each(p.Steps, func(s world.Step) pathStep {
			return pathStep{
				CrosswalkID: s.Crosswalk.ID, Direction: s.Direction(), Method: s.Crosswalk.Method,
				Purpose: s.Crosswalk.Purpose(),
			}
		})}
}

// sideParameter reads a parameter that must be geography/release. The release need not exist.
func (c *Call) sideParameter(name string) (side, error) {
	parts := strings.Split(c.query.Get(name), "/")
	if len(parts) != 2 || slices.Contains(parts, "") {
		return side{}, invalidQuery("%s must be {geography}/{release}.", name)
	}
	return side{Geography: parts[0], BoundaryRelease: parts[1]}, nil
}

// A pathQuestion asks how to get from one release to another.
type pathQuestion struct {
	From    side   `json:"from"`
	To      side   `json:"to"`
	Purpose string `json:"purpose"`
}

func (c *Call) pathQuestion() (pathQuestion, error) {
	from, fromErr := c.sideParameter("from")
	to, toErr := c.sideParameter("to")
	purpose, purposeErr := c.choice("purpose", world.Membership, world.Identity, world.Apportion)
	return pathQuestion{From: from, To: to, Purpose: purpose}, cmp.Or(fromErr, toErr, purposeErr)
}

func (c *Call) pathsFor(q pathQuestion) []*world.Path {
	return slices.DeleteFunc(c.world.Paths(c.world.ReleaseByRef(q.From.ref())), func(p *world.Path) bool {
		return sideOf(p.To()) != q.To || p.Purpose != q.Purpose
	})
}

// A translation is where one path takes an area.
type translation struct {
	Crosswalk *directedCrosswalk `json:"crosswalk,omitempty"` // for one step
	Path      *pathEntry         `json:"path,omitempty"`      // for several
	world.CrosswalkRecord
	SourceCoverage   float64 `json:"sourceCoverage,omitempty"`
	ResolvedCoverage float64 `json:"resolvedCoverage,omitempty"`
}

type directedCrosswalk struct {
	world.CrosswalkSummary
	Provenance map[string]string `json:"provenance"`
	Direction  string            `json:"direction"`
}

func translate(p *world.Path, a *world.Area) translation {
	step := p.Steps[0]
	t := translation{CrosswalkRecord: step.Record(a)}
	if len(p.Steps) == 1 {
		t.Crosswalk = &directedCrosswalk{
			CrosswalkSummary: step.Crosswalk.Summary(), Provenance: crosswalkProvenance(step.Crosswalk),
			Direction: step.Direction(),
		}
		if step.Reverse {
			t.SourceCoverage = t.Source.Coverage
		}
		return t
	}
	edges := p.Targets(a)
	t.Path, t.Targets = new(pathEntryOf(p)), each(edges, func(e world.Edge) world.CrosswalkTarget {
		return world.CrosswalkTarget{Code: e.To.Code, Labels: []string{e.To.Name}, Weight: world.Round(e.Weight, 9)}
	})
	if p.Purpose == world.Apportion {
		t.SourceCoverage = cmp.Or(t.Source.Coverage, 1)
		t.ResolvedCoverage = world.Round(t.SourceCoverage*sumOf(edges, func(e world.Edge) float64 {
			return e.Weight
		}), 6)
	}
	return t
}

type translationSource struct {
	side
	Code string `json:"code"`
}

type translationList struct {
	Source  translationSource `json:"source"`
	Target  side              `json:"target"`
	Purpose string            `json:"purpose"`
	Paths   []pathEntry       `json:"paths"`
	Matches []translation     `json:"matches"`
}

func (c *Call) translations() (*Reply, error) {
	q, questionErr := c.pathQuestion()
	code, codeErr := c.required("code")
	if err := cmp.Or(questionErr, codeErr); err != nil {
		return nil, err
	}
	var paths []pathEntry
	var matches []translation
	for _, p := range c.pathsFor(q) {
		if a := p.From().Find(code); a != nil && p.Targets(a) != nil {
			paths, matches = append(paths, pathEntryOf(p)), append(matches, translate(p, a))
		}
	}
	if matches == nil {
		return nil, NewProblem(http.StatusUnprocessableEntity, "Conversion Unavailable",
			"No path for %s takes %q from %s to %s.", q.Purpose, code, q.From.ref(), q.To.ref())
	}
	return c.ok(translationList{
		Source:  translationSource{side: q.From, Code: code},
		Target:  q.To,
		Purpose: q.Purpose,
		Paths:   paths,
		Matches: matches,
	})
}
