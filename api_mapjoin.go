package atlas

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
)

// JoinQuery picks the values to colour a map with.
type JoinQuery struct {
	Measure    string
	Period     string // by default the latest
	Geography  string // of the measure's source; by default the map's
	CodeYear   int    // likewise; by default the last that is not after the map's year
	Dimensions map[string]string
}

// JoinTable holds a measure's values by tile feature.
type JoinTable struct {
	Period            string      `json:"period"`
	Layer             string      `json:"layer"`
	AreasWithoutValue int         `json:"areasWithoutValue"`
	Values            []JoinValue `json:"values"`
}

// JoinValue is a row of a [JoinTable].
type JoinValue struct {
	FeatureID int     `json:"id"`
	AreaCode  string  `json:"code"`
	Value     float64 `json:"value"`
	Status    string  `json:"status"`
}

// JoinTable returns a measure's values for the features of a map's tiles, for
// 1 token. The map's release must have every code of the source. The server
// does not pick a period, or among several sources: leaving that to the client
// costs up to 2 tokens more.
func (c *Client) JoinTable(ctx context.Context, id MapID, q JoinQuery) (JoinTable, *Response, error) {
	send := func(q JoinQuery) (JoinTable, *Response, error) {
		r := id.route("/join/{measure}", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).with("period", q.Period)
		return fetch[JoinTable](ctx, c, r)
	}
	var refusal error
	if cmp.Or(q.Period, Latest) != Latest && (q.Geography == "") == (q.CodeYear == 0) { // the server takes both or neither
		table, resp, err := send(q)
		if q.Geography != "" || !errors.Is(err, ErrAmbiguous) {
			return table, resp, err
		}
		refusal = err
	}
	m, _, err := c.Measure(ctx, q.Measure)
	if err == nil {
		q, err = q.settle(m, id)
	}
	if err != nil {
		return JoinTable{}, nil, cmp.Or(refusal, err)
	}
	return send(q)
}

// settle names the period and the source in full.
func (q JoinQuery) settle(m Measure, id MapID) (JoinQuery, error) {
	q.Geography = cmp.Or(q.Geography, id.Geography)
	matching, err := m.Select(q.Geography, q.CodeYear, asLists(q.Dimensions))
	if err != nil {
		return q, err
	}
	periods := matching[0].Periods()
	if cmp.Or(q.Period, Latest) == Latest && len(periods) > 0 {
		q.Period = periods[len(periods)-1]
	}
	var years []int
	for _, source := range matching[0].Sources {
		if slices.Contains(source.Periods, q.Period) {
			years = append(years, source.Geography.CodeYear)
		}
	}
	if years == nil {
		return q, &ChoiceError{Subject: m.ID + " by " + q.Geography, Field: "period", Given: q.Period, Choices: periods}
	}
	q.CodeYear = slices.Min(years)
	for _, year := range years {
		if strconv.Itoa(year) <= orLatest(id.BoundaryRelease) { // a release's id begins with its year
			q.CodeYear = max(q.CodeYear, year)
		}
	}
	return q, nil
}
