package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// eachSeries answers for the one series that the filters match, or with a
// breakdown if they match several.
func (c *Call) eachSeries(answer func(world.Series) (any, error)) (*Reply, error) {
	matching, err := c.matchingSeries(c.vars["measure"])
	if err = cmp.Or(err, c.refuseUnsupported("release")); err != nil {
		return nil, err
	}
	type entry struct {
		Dimensions map[string]chosenMember `json:"dimensions"`
		Data       any                     `json:"data,omitempty"`
		Problem    *Problem                `json:"problem,omitempty"`
	}
	var breakdown []entry
	for _, s := range matching {
		data, err := answer(s)
		p, isProblem := errors.AsType[*Problem](err)
		if err != nil && (!isProblem || len(matching) == 1) {
			return nil, err
		}
		breakdown = append(breakdown, entry{c.chosenMembers(s), data, p})
	}
	if len(breakdown) == 1 {
		return c.ok(breakdown[0].Data)
	}
	if !slices.ContainsFunc(breakdown, func(e entry) bool { return e.Problem == nil }) {
		first := *breakdown[0].Problem
		first.Breakdown = breakdown
		return nil, &first
	}
	m := matching[0][0].Measure
	return c.ok(struct {
		Measure   map[string]string `json:"measure"`
		Note      string            `json:"note"`
		Breakdown []entry           `json:"breakdown"`
	}{map[string]string{"id": m.ID, "label": m.Label, "description": world.Note}, world.Note, breakdown})
}

func (c *Call) timeSeries() (*Reply, error) {
	text, err := c.required("place")
	if err != nil {
		return nil, err
	}
	type figure struct {
		Period string `json:"period"`
		world.Observation
	}
	return c.eachSeries(func(s world.Series) (any, error) {
		place, err := c.resolvePlace(s, text)
		if err != nil {
			return nil, err
		}
		noFigures := notFound("%s has no figures for %q.", s[0].Measure.ID, text)
		if place.geography == "" {
			return nil, noFigures
		}
		sel, err := c.selectPartition(s, place.geography)
		if err != nil {
			return nil, err
		}
		var figures []figure
		for i, records := range sel.all {
			if found := recordsOf(records, place.code); found != nil {
				figures = append(figures, figure{sel.Periods[i], found[0].Observation()})
			}
		}
		if figures == nil {
			return nil, noFigures
		}
		return struct {
			dataHead
			AreaCode string   `json:"areaCode"`
			Series   []figure `json:"series"`
		}{sel.head(c, ""), place.code, figures}, nil
	})
}

// valueHead is what an answer by place and one by postcode have in common.
type valueHead struct {
	assumptions
	Measure measureHead `json:"measure"`
	Answer  struct {
		Period          string          `json:"period"`
		PeriodDefaulted bool            `json:"periodDefaulted"`
		Status          string          `json:"status"`
		Value           *float64        `json:"value,omitempty"`
		Category        string          `json:"category,omitempty"`
		Interval        *world.Interval `json:"confidenceInterval,omitempty"`
		Unit            string          `json:"unit"`
	} `json:"answer"`
	Via  string `json:"via"`
	Note string `json:"note"`

	codeYear int
}

// valueOf looks up one area's figure for the query's period.
func (c *Call) valueOf(s world.Series, where candidate) (valueHead, error) {
	if !slices.ContainsFunc(s, func(p *world.Partition) bool { return p.Geography.Type == where.Geography }) {
		return valueHead{}, notServed([]candidate{where})
	}
	sel, err := c.selectTable(s, where.Geography)
	if err != nil {
		return valueHead{}, err
	}
	period, records := sel.period, sel.records
	found := recordsOf(records, where.Code)
	if found == nil {
		return valueHead{}, notServed([]candidate{where})
	}
	head := valueHead{
		assumptions: sel.assumed, Measure: measureHeadOf(sel.Measure), Note: world.Note, codeYear: sel.Geography.CodeYear,
		Via: fmt.Sprintf("%s/series?place=%s&%s", dataHref(sel.Measure), url.QueryEscape(where.Code), sourceQueries(sel.Partition)),
	}
	o, a := found[0].Observation(), &head.Answer
	a.Period, a.PeriodDefaulted, a.Unit = period, c.query.Get("period") == "", sel.Unit
	a.Status, a.Value, a.Category, a.Interval = o.Status, o.Value, o.Category, o.Interval
	return head, nil
}

func (c *Call) value() (*Reply, error) {
	text, code := strings.TrimSpace(c.query.Get("place")), c.query.Get("postcode")
	if (text == "") == (code == "") {
		return nil, invalidQuery("Give one of place and postcode.")
	}
	if bare := strings.TrimPrefix(text, "postcode/"); wellFormedPostcode.MatchString(strings.ToUpper(strings.ReplaceAll(bare, " ", ""))) {
		code = bare
	}
	return c.eachSeries(func(s world.Series) (any, error) {
		if code != "" {
			return c.valueAtPostcode(s, code)
		}
		return c.valueAtPlace(s, text)
	})
}

func (c *Call) valueAtPlace(s world.Series, text string) (any, error) {
	place, err := c.findPlace(s, text)
	if err != nil {
		return nil, err
	}
	where := candidate{Place: place.geography + "/" + place.code, Kind: "area", Name: place.code, Geography: place.geography, Code: place.code, Match: "exact"}
	known := place.named
	if known == nil {
		known = c.searchAreas(place.code, false)
	}
	switch {
	case len(known) > 0 && cmp.Or(place.geography, known[0].Geography) == known[0].Geography:
		where = known[0]
	case place.geography == "":
		return nil, unknownPlace(text)
	}
	head, err := c.valueOf(s, where)
	if err != nil {
		return nil, err
	}
	type question struct {
		Place          string  `json:"place"`
		Period         *string `json:"period"`
		PlaceDefaulted bool    `json:"placeDefaulted"`
	}
	return struct {
		valueHead
		Question     question    `json:"question"`
		Place        candidate   `json:"place"`
		Method       string      `json:"method"`
		OtherMatches []candidate `json:"otherMatches"`
	}{
		head, question{text, orNull(c.query.Get("period")), len(known) > 1}, where, "source-exact",
		append([]candidate{}, known[min(1, len(known)):]...),
	}, nil
}

// valueAtPostcode answers for the smallest area that the series has figures for.
func (c *Call) valueAtPostcode(s world.Series, text string) (any, error) {
	found, err := c.placedPostcode(text)
	if err != nil {
		return nil, err
	}
	smallestFirst := []string{world.LSOA, world.Ward, world.Constituency, world.LocalAuthority}
	i := slices.IndexFunc(smallestFirst, func(g string) bool {
		return cmp.Or(c.query.Get("geography"), g) == g &&
			slices.ContainsFunc(s, func(p *world.Partition) bool { return p.Geography.Type == g })
	})
	if i < 0 {
		return nil, notServed(nil)
	}
	r := c.world.Release(smallestFirst[i], "")
	a := r.Touching(found.point.bound())[0]
	head, err := c.valueOf(s, c.candidateOf(a, "exact"))
	if err != nil {
		return nil, err
	}
	type question struct {
		Postcode  string  `json:"postcode"`
		Period    *string `json:"period"`
		Geography *string `json:"geography"`
	}
	type matchedArea struct {
		pointMatch
		Geography string `json:"geography"`
		CodeYear  int    `json:"codeYear"`
	}
	return struct {
		valueHead
		Question question       `json:"question"`
		Area     matchedArea    `json:"area"`
		Method   string         `json:"method"`
		Postcode postcode       `json:"postcode"`
		Point    *point         `json:"point"`
		Source   postcodeSource `json:"source"`
	}{
		head, question{found.Postcode, orNull(c.query.Get("period")), orNull(c.query.Get("geography"))},
		matchedArea{matchPoint(r, a, *found.point, fullView), r.Geography.ID, head.codeYear},
		"postcode-centroid-in-source-area", found, found.point, postcodeDirectory,
	}, nil
}
