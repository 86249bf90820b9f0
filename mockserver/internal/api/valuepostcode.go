package api

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A sourceNote says how to ask a source that was not used, or why it could not be.
type sourceNote struct {
	Geography string `json:"geography"`
	CodeYear  int    `json:"codeYear"`
	Ask       string `json:"ask,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

type postcodeValue struct {
	valueHead
	Question struct {
		Postcode  string  `json:"postcode"`
		Period    *string `json:"period"`
		Geography *string `json:"geography"`
	} `json:"question"`
	Area struct {
		pointMatch
		sourceNote
		PositionalToleranceM float64 `json:"positionalToleranceM"`
	} `json:"area"`
	Method        string `json:"method"`
	BoundaryMatch struct {
		BoundaryRelease    string  `json:"boundaryRelease"`
		Status             string  `json:"status"`
		MatchedSourceShare float64 `json:"matchedSourceShare"`
	} `json:"boundaryMatch"`
	Postcode         postcode       `json:"postcode"`
	Point            *point         `json:"point"`
	OtherGeographies []sourceNote   `json:"otherGeographies"`
	PassedOver       []sourceNote   `json:"passedOver,omitempty"`
	Source           postcodeSource `json:"source"`
}

// valueAtPostcode answers for the smallest area around a postcode that has a figure.
func (c *Call) valueAtPostcode(s world.Series, text string) (any, error) {
	found, err := c.placedPostcode(text, http.StatusUnprocessableEntity)
	if err != nil {
		return nil, err
	}
	c.useMap()
	sources := c.finestSources(s)
	var passedOver []sourceNote
	for _, p := range sources {
		// A fixture may pin the postcode to an area that only the latest release has.
		releases := []*world.Release{c.world.Home(p), c.world.Geography(p.Geography.Type).Latest()}
		for _, r := range releases {
			areas := found.areasIn(r)
			if len(areas) == 0 {
				continue
			}
			a, err := c.tryArea(world.Series{p}, candidate{Geography: r.Geography.ID, Code: areas[0].Code})
			if err != nil {
				return nil, err
			}
			if a.Served {
				v := c.postcodeValueOf(a, found, r, areas[0])
				v.PassedOver = passedOver
				v.OtherGeographies = otherSources(sources, p, found)
				return v, nil
			}
		}
		passedOver = append(passedOver, sourceNote{
			Geography: p.Geography.Type, CodeYear: p.Geography.CodeYear,
			Reason: "It has no figure for the postcode's area.",
		})
	}
	return nil, notServed(passedOver)
}

// finestSources returns the query's sources, those with the smallest areas and newest codes first.
func (c *Call) finestSources(s world.Series) world.Series {
	sources := narrow(c.sourcesOf(s, ""), func(p *world.Partition) bool {
		return c.world.Home(p) != nil && (c.query.Get("period") == "" || c.hasPeriod(p))
	})
	order := c.world.LargestFirst()
	position := func(p *world.Partition) int { return slices.Index(order, c.world.Geography(p.Geography.Type)) }
	slices.SortStableFunc(sources, func(a, b *world.Partition) int {
		return cmp.Or(position(b)-position(a), byCodeYear(b, a))
	})
	return sources
}

func (c *Call) postcodeValueOf(a attempt, found postcode, r *world.Release, area *world.Area) postcodeValue {
	v := postcodeValue{
		valueHead: a.head(), Method: "postcode-centroid-in-source-area", Postcode: found, Point: found.point,
		Source: postcodeDirectory,
	}
	v.Question.Postcode = found.Postcode
	v.Question.Period = orNull(c.query.Get("period"))
	v.Question.Geography = orNull(c.query.Get("geography"))
	v.Area.pointMatch = matchPoint(r, area, *found.point, fullView)
	v.Area.PositionalToleranceM = toleranceAt(*found.point, r)
	v.Area.Geography = r.Geography.ID
	v.Area.CodeYear = a.source.Geography.CodeYear

	records := a.source.all[slices.Index(a.source.Periods, a.Answer.Period)]
	held := narrow(records, func(record world.Record) bool { return r.Find(record.AreaCode) != nil })
	match := &v.BoundaryMatch
	match.BoundaryRelease = r.ID
	match.MatchedSourceShare = float64(len(held)) / float64(len(records))
	switch {
	case len(held) < len(records):
		match.Status = "partial-code-overlap"
	case len(held) < len(r.Areas()):
		match.Status = "code-set-compatible"
	default:
		match.Status = "exact-code-set"
	}
	return v
}

func otherSources(sources world.Series, used *world.Partition, found postcode) []sourceNote {
	notes := []sourceNote{}
	for _, p := range sources {
		if p != used {
			notes = append(notes, sourceNote{
				Geography: p.Geography.Type, CodeYear: p.Geography.CodeYear,
				Ask: dataLink(p, "/value", url.Values{"postcode": {found.Postcode}}),
			})
		}
	}
	return notes
}
