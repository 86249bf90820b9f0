package table

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadingsDropOnlyDecoration(t *testing.T) {
	for _, test := range []struct {
		geography, name string
		others          []string
	}{
		{authorities, "Leeds", nil},
		{authorities, "Cornwall UA4", []string{"Cornwall UA", "Cornwall"}},
		{authorities, "Cornwall UA 4, 5", []string{"Cornwall UA", "Cornwall"}},
		{authorities, "Boston District (B) [note 2]", []string{"Boston District", "Boston"}},
		{authorities, "Glasgow City Council", []string{"Glasgow City", "Glasgow"}},
		{authorities, "London Borough of Camden*", []string{"London Borough of Camden", "Camden"}},
		{authorities, "Wrexham County Borough Council", []string{"Wrexham County Borough", "Wrexham"}},
		{authorities, "Cardiff / Caerdydd", []string{"Cardiff", "Caerdydd"}},
		{authorities, "Newport (Isle of Wight)", nil},
		{authorities, "Durham City", nil},
		{authorities, "e06000001", nil},
		{"ward", "Leeds District", nil},
		{"ward", "Abbey Ward", []string{"Abbey"}},
		{"msoa", "Leeds 001", nil},
		{"", "Abbey Ward", []string{"Abbey"}},
	} {
		want := append([]string{test.name}, test.others...)
		assert.Equal(t, want, slices.Concat(readings(test.name, test.geography)...))
	}
}

func TestAreasAreFoundWithoutAccentsOrTitles(t *testing.T) {
	var a areas
	a.add("E1", []string{"Bristol, City of"})
	a.add("W1", []string{"Isle of Anglesey", "Ynys Môn"})
	a.add("E2", []string{"King's Lynn & West Norfolk"})
	codes := a.byName()
	for name, code := range map[string]string{"BRISTOL": "E1", "ynys mon": "W1", "Kings Lynn and West Norfolk": "E2"} {
		assert.Equal(t, []string{code}, codes[fold(name)], name)
	}
}
