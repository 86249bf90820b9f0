package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// eachSeries answers for the one series that the filters match, or with a
// breakdown if they match several.
func (c *call) eachSeries(answer func(series) (any, error)) (*reply, error) {
	matching, err := c.matchingSeries()
	if err = cmp.Or(err, c.refuseUnsupported("release")); err != nil {
		return nil, err
	}
	type entry struct {
		Dimensions map[string]chosenMember `json:"dimensions"`
		Data       any                     `json:"data,omitempty"`
		Problem    *problem                `json:"problem,omitempty"`
	}
	var breakdown []entry
	for _, s := range matching {
		data, err := answer(s)
		p, isProblem := errors.AsType[*problem](err)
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
	m := matching[0][0].measure
	return c.ok(struct {
		Measure   map[string]string `json:"measure"`
		Note      string            `json:"note"`
		Breakdown []entry           `json:"breakdown"`
	}{map[string]string{"id": m.id, "label": m.label, "description": mockNote}, mockNote, breakdown})
}

func (c *call) timeSeries() (*reply, error) {
	text, err := c.required("place")
	if err != nil {
		return nil, err
	}
	type figure struct {
		Period string `json:"period"`
		observation
	}
	return c.eachSeries(func(s series) (any, error) {
		place, err := c.resolvePlace(s, text)
		if err != nil {
			return nil, err
		}
		noFigures := notFound("%s has no figures for %q.", s[0].measure.id, text)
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
				figures = append(figures, figure{sel.periods[i], found[0].observation()})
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
		Period          string    `json:"period"`
		PeriodDefaulted bool      `json:"periodDefaulted"`
		Status          string    `json:"status"`
		Value           *float64  `json:"value,omitempty"`
		Category        string    `json:"category,omitempty"`
		Interval        *Interval `json:"confidenceInterval,omitempty"`
		Unit            string    `json:"unit"`
	} `json:"answer"`
	Via  string `json:"via"`
	Note string `json:"note"`

	codeYear int
}

// valueOf looks up one area's figure for the query's period.
func (c *call) valueOf(s series, where candidate) (valueHead, error) {
	if !slices.ContainsFunc(s, func(p *partition) bool { return p.geography.Type == where.Geography }) {
		return valueHead{}, notServed([]candidate{where})
	}
	sel, err := c.selectPartition(s, where.Geography)
	if err != nil {
		return valueHead{}, err
	}
	period, records, err := sel.period(c)
	if err != nil {
		return valueHead{}, err
	}
	found := recordsOf(records, where.Code)
	if found == nil {
		return valueHead{}, notServed([]candidate{where})
	}
	head := valueHead{
		assumptions: sel.assumed, Measure: sel.measure.head(), Note: mockNote, codeYear: sel.geography.CodeYear,
		Via: fmt.Sprintf("%s/series?place=%s&%s", sel.measure.dataHref(), url.QueryEscape(where.Code), series{sel.partition}.sources()),
	}
	o, a := found[0].observation(), &head.Answer
	a.Period, a.PeriodDefaulted, a.Unit = period, c.query.Get("period") == "", sel.measure.unit
	a.Status, a.Value, a.Category, a.Interval = o.Status, o.Value, o.Category, o.Interval
	return head, nil
}

func (c *call) value() (*reply, error) {
	text, code := strings.TrimSpace(c.query.Get("place")), c.query.Get("postcode")
	if (text == "") == (code == "") {
		return nil, invalidQuery("Give one of place and postcode.")
	}
	if bare := strings.TrimPrefix(text, "postcode/"); wellFormedPostcode.MatchString(strings.ToUpper(strings.ReplaceAll(bare, " ", ""))) {
		code = bare
	}
	return c.eachSeries(func(s series) (any, error) {
		if code != "" {
			return c.valueAtPostcode(s, code)
		}
		return c.valueAtPlace(s, text)
	})
}

func (c *call) valueAtPlace(s series, text string) (any, error) {
	place, err := c.findPlace(s, text)
	if err != nil {
		return nil, err
	}
	where := candidate{Place: place.geography + "/" + place.code, Kind: "area", Name: place.code, Geography: place.geography, Code: place.code, Match: "exact"}
	known := place.named
	if known == nil {
		known = searchAreas(place.code, false)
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
func (c *call) valueAtPostcode(s series, text string) (any, error) {
	found, err := placedPostcode(text)
	if err != nil {
		return nil, err
	}
	smallestFirst := []*geography{lsoas, wards, constituencies, authorities}
	i := slices.IndexFunc(smallestFirst, func(g *geography) bool {
		return cmp.Or(c.query.Get("geography"), g.id) == g.id &&
			slices.ContainsFunc(s, func(p *partition) bool { return p.geography.Type == g.id })
	})
	if i < 0 {
		return nil, notServed(nil)
	}
	r := smallestFirst[i].latest()
	a := r.touching(found.point.bound())[0]
	head, err := c.valueOf(s, a.candidate("exact"))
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
		matchedArea{r.match(a, *found.point, fullView), r.geography.id, head.codeYear},
		"postcode-centroid-in-source-area", found, found.point, postcodeDirectory,
	}, nil
}
