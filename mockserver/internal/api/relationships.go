package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// An availability says whether the service can do something, and if not, why.
type availability struct {
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// availabilityOf rates something of which there are n, where want are needed.
func availabilityOf(n, want int) availability {
	switch {
	case n >= want:
		return availability{Status: "available"}
	case n > 0:
		return availability{Status: "partial", Reason: fmt.Sprintf("Only %d of %d are published.", n, want)}
	}
	return availability{Status: "unsupported", Reason: "None is published."}
}

// relationships answers two unrelated questions: how to convert, and which areas have links.
func (c *Call) relationships() (*Reply, error) {
	hasAny := func(names ...string) bool { return slices.ContainsFunc(names, c.query.Has) }
	aboutOnePath := hasAny("to", "purpose", "operation", "measure")
	switch {
	case !aboutOnePath && !hasAny("from"):
		return c.okUnless(c.relationshipCoverage())
	case hasAny("geography", "release", "relation", "limit"):
		return nil, invalidQuery("Ask about a conversion with from, " +
			"or about coverage with geography and release, but not both.")
	case aboutOnePath:
		return c.okUnless(c.pathsBetween())
	}
	return c.okUnless(c.pathsFrom())
}

type relationshipCoverage struct {
	side
	Relation *string `json:"relation"`
	availability
	AreaCount         int            `json:"areaCount"`
	RelatedAreaCount  int            `json:"relatedAreaCount"`
	RelationshipCount int            `json:"relationshipCount"`
	ByRelation        map[string]int `json:"byRelation"`
	CrosswalkIDs      []string       `json:"crosswalkIds"`
	UncoveredAreas    []areaName     `json:"uncoveredAreas"`
}

func (c *Call) relationshipCoverage() (any, error) {
	geography, geographyErr := c.required("geography")
	id, releaseErr := c.required("release")
	relation, relationErr := c.optionalChoice("relation", world.Within, world.Contains, world.Successor,
		world.Predecessor,
		world.SplitFrom, world.MergedFrom, world.EquivalentTo, world.Overlaps)
	limit, limitErr := c.limit(examplesPage)
	if err := cmp.Or(geographyErr, releaseErr, relationErr, limitErr); err != nil {
		return nil, err
	}
	r := c.world.ReleaseByRef(geography + "/" + id)
	if r == nil {
		return nil, NewProblem(http.StatusServiceUnavailable, "Catalogue Unavailable", "There is no release %s/%s.",
			geography, id)
	}
	var uncovered []*world.Area
	byRelation, crosswalks, total := map[string]int{}, map[string]bool{}, 0
	for _, a := range r.Areas() {
		before := total
		for _, rel := range c.world.Relationships(r, a, world.AllRelations) {
			if cmp.Or(relation, rel.Relation) == rel.Relation {
				byRelation[rel.Relation]++
				crosswalks[rel.Step.Crosswalk.ID], total = true, total+1
			}
		}
		if total == before {
			uncovered = append(uncovered, a)
		}
	}
	all, related := len(r.Areas()), len(r.Areas())-len(uncovered)
	return relationshipCoverage{
		side:              sideOf(r),
		Relation:          orNull(relation),
		availability:      availabilityOf(related, all),
		AreaCount:         all,
		RelatedAreaCount:  related,
		RelationshipCount: total,
		ByRelation:        byRelation,
		CrosswalkIDs:      append([]string{}, world.SortedKeys(crosswalks)...),
		UncoveredAreas:    areaNamesOf(r, first(uncovered, limit)),
	}, nil
}

// A ratedPath is a path, with what it is good for and how many areas it carries.
type ratedPath struct {
	pathEntry
	Operations operations `json:"operations"`
	Trust      struct {
		Level   string   `json:"level"`
		Reasons []string `json:"reasons"`
	} `json:"trust"`
	Coverage struct {
		Status                string  `json:"status"`
		MappedSourceAreaCount int     `json:"mappedSourceAreaCount"`
		SourceAreaCount       int     `json:"sourceAreaCount"`
		Share                 float64 `json:"share"`
	} `json:"coverage"`
}

type operations struct {
	Permitted  []string `json:"permitted"`
	Prohibited []string `json:"prohibited"`
	Note       string   `json:"note"`
}

// The operations that a path can be used for.
const (
	identityJoin           = "identity-join"
	codeTranslation        = "code-translation"
	containmentAggregation = "containment-aggregation"
	membershipJoin         = "membership-join"
	weightedAllocation     = "weighted-allocation"
)

var operationsFor = map[string]operations{
	world.Identity: {
		[]string{identityJoin, codeTranslation}, []string{weightedAllocation, containmentAggregation},
		"It finds the same area in another release.",
	},
	world.Membership: {
		[]string{containmentAggregation, membershipJoin}, []string{weightedAllocation}, "It groups whole areas.",
	},
	world.Apportion: {[]string{weightedAllocation}, []string{identityJoin}, "It splits counts by weights."},
}

func rate(p *world.Path) ratedPath {
	rated := ratedPath{pathEntry: pathEntryOf(p), Operations: operationsFor[p.Purpose]}
	mapped, all, coverage := p.Reach(), len(p.From().Areas()), &rated.Coverage
	coverage.Status = completeness(mapped == all)
	coverage.Share = float64(mapped) / float64(all)
	coverage.MappedSourceAreaCount = mapped
	coverage.SourceAreaCount = all
	level, reason := "verified", "It is the publisher's, and maps every area."
	if mapped < all {
		level, reason = "partial", "It does not map every area."
	} else if len(p.Steps) > 1 || p.Quality() == world.Derived {
		level, reason = world.Derived, "It was worked out, and is not the publisher's."
	}
	rated.Trust.Level = level
	rated.Trust.Reasons = []string{reason}
	return rated
}

// A capability is the answer to a pathQuestion.
type capability struct {
	pathQuestion
	availability
	Paths                []ratedPath    `json:"paths,omitzero"` // best first
	MissingPrerequisites []prerequisite `json:"missingPrerequisites"`
}

type prerequisite struct {
	ID string `json:"id"`
	availability
}

// missingRelease returns a prerequisite if a release does not exist.
func (c *Call) missingRelease(id string, s side) []prerequisite {
	if c.world.ReleaseByRef(s.ref()) != nil {
		return []prerequisite{}
	}
	return []prerequisite{{id, availability{Status: "not-built", Reason: "There is no release " + s.ref() + "."}}}
}

func (c *Call) capabilityFor(q pathQuestion) capability {
	paths := each(c.pathsFor(q), rate)
	missing := append(c.missingRelease("source-areas", q.From), c.missingRelease("target-areas", q.To)...)
	if len(paths) == 0 {
		missing = append(missing, prerequisite{ID: "relationship-path", availability: availabilityOf(0, 1)})
		return capability{
			pathQuestion: q, availability: missing[0].availability, Paths: paths, MissingPrerequisites: missing,
		}
	}
	slices.SortStableFunc(paths, func(a, b ratedPath) int { return cmp.Compare(b.Coverage.Share, a.Coverage.Share) })
	best := paths[0].Coverage
	return capability{
		pathQuestion: q, availability: availabilityOf(best.MappedSourceAreaCount, best.SourceAreaCount), Paths: paths,
		MissingPrerequisites: missing,
	}
}

type pathTargets struct {
	From side `json:"from"`
	availability
	Capabilities         []capability   `json:"capabilities"`
	MissingPrerequisites []prerequisite `json:"missingPrerequisites,omitempty"`
}

func (c *Call) pathsFrom() (any, error) {
	from, err := c.sideParameter("from")
	questions := map[string]pathQuestion{}
	for _, p := range c.world.Paths(c.world.ReleaseByRef(from.ref())) {
		questions[p.To().Ref()+"/"+p.Purpose] = pathQuestion{From: from, To: sideOf(p.To()), Purpose: p.Purpose}
	}
	status, missing := availabilityOf(len(questions), 1), c.missingRelease("source-areas", from)
	if len(missing) > 0 {
		status = missing[0].availability
	}
	return pathTargets{
		From:                 from,
		availability:         status,
		Capabilities:         each(world.SortedValues(questions), c.capabilityFor),
		MissingPrerequisites: missing,
	}, err
}

type pathList struct {
	capability
	MeasureReadiness *readiness `json:"measureReadiness,omitempty"`
}

type pathPlan struct {
	capability
	Operation    string      `json:"operation"`
	SelectedPath *ratedPath  `json:"selectedPath,omitempty"`
	Alternatives []ratedPath `json:"alternatives"`
	Note         string      `json:"note"`
}

func (c *Call) pathsBetween() (any, error) {
	q, questionErr := c.pathQuestion()
	operation, operationErr := c.optionalChoice("operation", identityJoin, codeTranslation, containmentAggregation,
		membershipJoin, weightedAllocation)
	if err := cmp.Or(questionErr, operationErr); err != nil {
		return nil, err
	}
	answer := c.capabilityFor(q)
	if operation == "" {
		ready, err := c.measureReadiness(q)
		return pathList{capability: answer, MeasureReadiness: ready}, err
	}

	plan := pathPlan{
		capability:   answer,
		Operation:    operation,
		Alternatives: answer.Paths,
		Note:         world.Note,
	}
	plan.Paths = nil
	if len(answer.Paths) > 0 {
		plan.SelectedPath = &answer.Paths[0]
		plan.Alternatives = answer.Paths[1:]
		if !slices.Contains(operationsFor[q.Purpose].Permitted, operation) {
			plan.availability = availability{
				Status: "unsupported", Reason: "A path for " + q.Purpose + " does not permit " + operation + ".",
			}
		}
	}
	return plan, nil
}
