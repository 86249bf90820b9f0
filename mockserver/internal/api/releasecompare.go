package api

import (
	"cmp"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type releaseComparison struct {
	Geography string `json:"geography"`
	From      side   `json:"from"`
	To        side   `json:"to"`
	Summary   struct {
		FromAreaCount              int `json:"fromAreaCount"`
		ToAreaCount                int `json:"toAreaCount"`
		SharedCodeCount            int `json:"sharedCodeCount"`
		CodesOnlyInFromCount       int `json:"codesOnlyInFromCount"`
		CodesOnlyInToCount         int `json:"codesOnlyInToCount"`
		ContinuousCodeCount        int `json:"continuousCodeCount"`
		RecodedCodeCount           int `json:"recodedCodeCount"`
		ChangedExtentCount         int `json:"changedExtentCount"` // a code keeps its shape in the synthetic world
		IndeterminateExtentCount   int `json:"indeterminateExtentCount"`
		UnmeasuredCodeCount        int `json:"unmeasuredCodeCount"`
		UnassessedSharedCodeCount  int `json:"unassessedSharedCodeCount"`
		PublishedRelationshipCount int `json:"publishedRelationshipCount"`
	} `json:"summary"`
	Codes struct {
		OnlyInFrom []areaName `json:"onlyInFrom"`
		OnlyInTo   []areaName `json:"onlyInTo"`
	} `json:"codes"`
	Continuity struct {
		Status string `json:"status"`
		Reason string `json:"reason,omitempty"`
		*continuity
	} `json:"continuity"`
	PublishedRelationships []publishedMapping `json:"publishedRelationships"`
}

type continuity struct {
	Crosswalks            []string   `json:"crosswalks"`
	Recoded               []recoding `json:"recoded"`
	ChangedExtent         emptyList  `json:"changedExtent"`
	Unmeasured            emptyList  `json:"unmeasured"`
	UnassessedSharedCodes emptyList  `json:"unassessedSharedCodes"`
}

type recoding struct {
	FromCode          string  `json:"fromCode"`
	ToCode            string  `json:"toCode"`
	WidestDifferenceM float64 `json:"widestDifferenceM"`
}

func (c *Call) compareReleases() (*Reply, error) {
	geography, geographyErr := c.required("geography")
	fromID, missingFrom := c.required("from")
	toID, missingTo := c.required("to")
	limit, limitErr := c.limit(examplesPage)
	from, fromErr := c.exactRelease(geography, fromID)
	to, toErr := c.exactRelease(geography, toID)
	if err := cmp.Or(geographyErr, missingFrom, missingTo, limitErr, fromErr, toErr); err != nil {
		return nil, err
	}
	if from == to {
		return nil, invalidQuery("from and to must be different releases.")
	}

	data := releaseComparison{
		Geography: geography, From: sideOf(from), To: sideOf(to), PublishedRelationships: []publishedMapping{},
	}
	s, lost, gained := &data.Summary, onlyIn(from, to), onlyIn(to, from)
	s.FromAreaCount = len(from.Areas())
	s.ToAreaCount = len(to.Areas())
	s.SharedCodeCount = len(from.Areas()) - len(lost)
	s.CodesOnlyInFromCount = len(lost)
	s.CodesOnlyInToCount = len(gained)
	s.UnassessedSharedCodeCount = s.SharedCodeCount
	data.Codes.OnlyInFrom = areaNamesOf(from, first(lost, limit))
	data.Codes.OnlyInTo = areaNamesOf(to, first(gained, limit))
	data.Continuity.Status = "not-published"
	data.Continuity.Reason = "No crosswalk compares the extents of these releases."
	for _, step := range c.world.Steps(from) {
		switch {
		case step.To() != to:
		case step.Crosswalk.Method != world.ExtentContinuity:
			data.PublishedRelationships = append(data.PublishedRelationships, mappingOf(step, limit))
			s.PublishedRelationshipCount++
		default:
			recoded := recodings(step, lost)
			s.ContinuousCodeCount = s.SharedCodeCount
			s.RecodedCodeCount = len(recoded)
			s.UnassessedSharedCodeCount = 0
			data.Continuity.Status = "available"
			data.Continuity.Reason = ""
			data.Continuity.continuity = &continuity{
				Crosswalks: []string{step.Crosswalk.ID}, Recoded: first(recoded, limit),
			}
		}
	}
	return c.ok(data)
}

func onlyIn(r, other *world.Release) []*world.Area {
	return slices.DeleteFunc(slices.Clone(r.Areas()), func(a *world.Area) bool { return other.Find(a.Code) != nil })
}

func recodings(step world.Step, lost []*world.Area) (all []recoding) {
	for _, a := range lost {
		for _, e := range step.Targets(a) {
			all = append(all, recoding{FromCode: a.Code, ToCode: e.To.Code})
		}
	}
	return all
}

// A publishedMapping says whether a crosswalk splits or merges areas.
type publishedMapping struct {
	world.CrosswalkSummary
	Direction   string `json:"direction"`
	Purpose     string `json:"relationshipPurpose"`
	RecordCount int    `json:"recordCount"`
	Mapping     struct {
		Shape         string         `json:"shape"`
		FromCodeCount int            `json:"fromCodeCount"`
		ToCodeCount   int            `json:"toCodeCount"`
		PairCount     int            `json:"pairCount"`
		From          map[string]int `json:"from"`
		To            map[string]int `json:"to"`
		Examples      struct {
			OneToMany []oneToMany `json:"oneToMany"`
			ManyToOne []manyToOne `json:"manyToOne"`
		} `json:"examples"`
		Note string `json:"note"`
	} `json:"mapping"`
}

type oneToMany struct {
	Code   string   `json:"fromCode"`
	Others []string `json:"toCodes"`
}

type manyToOne struct {
	Code   string   `json:"toCode"`
	Others []string `json:"fromCodes"`
}

func mappingOf(step world.Step, limit int) publishedMapping {
	x := step.Crosswalk
	p := publishedMapping{
		CrosswalkSummary: x.Summary(), Direction: step.Direction(), Purpose: x.Purpose(), RecordCount: len(x.Sources()),
	}
	singleTargets, splits := fanOut(step)
	singleSources, merges := fanOut(world.Step{Crosswalk: x, Reverse: !step.Reverse})
	m := &p.Mapping
	m.FromCodeCount = singleTargets + len(splits)
	m.ToCodeCount = singleSources + len(merges)
	m.PairCount = singleTargets
	m.Note = world.Note
	for _, split := range splits {
		m.PairCount += len(split.Others)
	}
	m.From = map[string]int{"noTargetCount": 0, "oneTargetCount": singleTargets, "multipleTargetCount": len(splits)}
	m.To = map[string]int{"oneSourceCount": singleSources, "multipleSourceCount": len(merges)}
	m.Examples.OneToMany = first(splits, limit)
	m.Examples.ManyToOne = each(first(merges, limit), func(merge oneToMany) manyToOne { return manyToOne(merge) })
	number := map[bool]string{false: "one", true: "many"}
	m.Shape = number[merges != nil] + "-to-" + number[splits != nil]
	if m.PairCount == 0 {
		m.Shape = "no-mappings"
	}
	return p
}

// fanOut counts the areas that a step gives one target, and lists those that it gives several.
func fanOut(step world.Step) (single int, several []oneToMany) {
	for _, a := range step.From().Areas() {
		codes := each(step.Targets(a), func(e world.Edge) string { return e.To.Code })
		if len(codes) == 1 {
			single++
		} else if len(codes) > 1 {
			several = append(several, oneToMany{Code: a.Code, Others: codes})
		}
	}
	return single, several
}
