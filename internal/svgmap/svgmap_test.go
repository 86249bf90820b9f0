package svgmap

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type picture struct {
	Texts  []string `xml:"text"`
	Groups []struct {
		Legend  []string `xml:"text"`
		Classes []struct {
			Fill  string `xml:"fill,attr"`
			Paths []struct {
				Outline string `xml:"d,attr"`
				Fill    string `xml:"fill,attr"`
				Hover   string `xml:"title"`
			} `xml:"path"`
		} `xml:"g"`
	} `xml:"g"`
}

func square(t *testing.T) Shape {
	t.Helper()
	shape, err := ParseShape([]byte(`{"type":"Polygon","coordinates":[[[-3,52],[-1,52],[-1,53],[-3,53],[-3,52]]]}`))
	require.NoError(t, err)
	return shape
}

func draw(t *testing.T, m Map) (p picture) {
	t.Helper()
	var text strings.Builder
	require.NoError(t, m.Write(&text))
	require.NoError(t, xml.Unmarshal([]byte(text.String()), &p))
	return p
}

func TestTheLegendGivesEachShadesRange(t *testing.T) {
	for want, values := range map[string][]float64{
		"9 to 10; 7 to 8; 5 to 6; 3 to 4; 1 to 2": {1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
		"4 to 5; 3; 2; 1; 0":                      {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5},
		"3; 2; 1":                                 {1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3},
		"1,234,568; 0.00012; −1,000.5":            {1234567.8, -1000.5, 0.00012},
		"100":                                     {100},
	} {
		var m Map
		for _, value := range values {
			m.Areas = append(m.Areas, Area{Shape: square(t), Figure: &Figure{Value: value}})
		}
		assert.Equal(t, want, strings.Join(draw(t, m).Groups[1].Legend, "; "))
	}
}

func TestEachCategoryHasAColourOfItsOwn(t *testing.T) {
	m := Map{Areas: []Area{{Shape: square(t)}}}
	for i := range 30 {
		m.Areas = append(m.Areas, Area{Shape: square(t), Figure: &Figure{Category: fmt.Sprint("party ", i)}})
	}
	fills := make(map[string]bool)
	for _, class := range draw(t, m).Groups[0].Classes {
		fills[class.Fill] = true
	}
	assert.Len(t, fills, 31)
}

func TestTextStaysText(t *testing.T) {
	const name = `</title><script>"Môn" & 'co'`
	p := draw(t, Map{Title: name, Unit: "<m²>", Notes: []string{"a\x00<b>"}, Areas: []Area{
		{Name: name, Shape: square(t), Figure: &Figure{Value: 1500, Partial: true}},
		{Name: "Empty", Shape: square(t)},
	}})
	assert.Equal(t, name, p.Texts[0])
	assert.Contains(t, p.Texts[1], "<b>")
	assert.Equal(t, []string{"<m²>", "1,500", "No figure", "Partial sum"}, p.Groups[1].Legend)
	classes := p.Groups[0].Classes
	assert.Equal(t, name+": 1,500 <m²> (partial)", classes[0].Paths[0].Hover)
	assert.Equal(t, hatching, classes[0].Paths[1].Fill)
	assert.Equal(t, "Empty: no figure", classes[1].Paths[0].Hover)
	assert.Equal(t, noFigure, classes[1].Fill)
}

// The distances are great circles, to the nearest kilometre.
func TestTheProjectionKeepsDistancesAndNorthUp(t *testing.T) {
	kilometres := func(a, b point) float64 { return 6371 * math.Hypot(float64(a.x-b.x), float64(a.y-b.y)) }
	london := project(-0.1276, 51.5072)
	edinburgh := project(-3.1883, 55.9533)
	assert.InDelta(t, 534, kilometres(london, edinburgh), 2)
	assert.InDelta(t, 211, kilometres(london, project(-3.1791, 51.4816)), 2)
	assert.Less(t, edinburgh.y, london.y)
	assert.Less(t, edinburgh.x, london.x)
}

func TestEveryRingIsDrawn(t *testing.T) {
	shape, err := ParseShape([]byte(`{"type":"MultiPolygon","coordinates":[
		[[[-3,52],[-1,52],[-1,53],[-3,52]],[[-1.5,52.1],[-1.2,52.1],[-1.2,52.5],[-1.5,52.1]]],
		[[[-5,54,0],[-4,54,0],[-4,54.0000001,0],[-4,55,0],[-5,54,0]]]]}`))
	require.NoError(t, err)
	outline := draw(t, Map{Areas: []Area{{Shape: shape}}}).Groups[0].Classes[0].Paths[0].Outline
	assert.Regexp(t, `^(M\d+ \d+l-?\d+( -?\d+){3}z){3}$`, outline)

	const triangle = `{"type":"Polygon","coordinates":[[[-3,52],[-1,52],[-1,53],[-3,52]]]}`
	shape, err = ParseShape([]byte(`{"type":"GeometryCollection","geometries":[` + triangle + `,` + triangle + `]}`))
	require.NoError(t, err)
	assert.Len(t, shape, 2)

	_, err = ParseShape([]byte(`{"type":"Polygon","coordinates":"none"}`))
	require.Error(t, err)
	assert.Error(t, Map{Areas: []Area{{Name: "No shape"}}}.Write(new(strings.Builder)))
}
