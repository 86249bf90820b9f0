package table_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/table"
)

// links makes a crosswalk from text such as "W1>L1 W2>L1:0.5".
func links(text string) string {
	rows := crosswalkHeader
	for link := range strings.FieldsSeq(text) {
		source, rest, _ := strings.Cut(link, ">")
		target, weight, _ := strings.Cut(rest, ":")
		rows += fmt.Sprintf("%s,%s,,%s\n", source, target, weight)
	}
	return rows
}

// The wards W1 to W4 have 4, 20, 300 and 5000 people, and W5 has no figure.
func TestRoutes(t *testing.T) {
	const (
		toCouncils = "crosswalk-ward-2023-05-uk-to-council-2023-05-uk-"
		councils   = "W1>L1 W2>L1 W3>L2 W4>L3 W5>L4"
		changes    = "crosswalk-council-2023-05-uk-to-2025-05-uk-"
		toCounties = "crosswalk-council-2025-05-uk-to-county-2025-05-uk-"
	)
	for name, test := range map[string]struct {
		lookups  map[string]string
		to, want string
	}{
		"a lookup that splits an area gives way to the next method": {
			map[string]string{
				toCouncils + "official-lookup": links(councils + " W1>L2"),
				toCouncils + "best-fit":        links(councils),
				toCouncils + "area-overlap":    links("W1>L9 W2>L9 W3>L9 W4>L9 W5>L9"),
			},
			"council", "L1 24; L2 300; L3 5000",
		},
		"so does one that lacks an area": {
			map[string]string{
				toCouncils + "official-lookup": links("W1>L1 W2>L1"),
				toCouncils + "area-overlap":    links("W1>L1:0.25 W1>L2:0.75 W2>L1 W3>L2 W4>L3 W5>L3"),
			},
			"council", "L1 21; L2 303; L3 5000 partial",
		},
		"parts are joined": {
			map[string]string{
				toCouncils + "population-overlap":          links("W1>L1 W2>L1 W5>L4"),
				toCouncils + "population-overlap-scotland": links("W3>L2 W4>L2"),
			},
			"council", "L1 24; L2 5300",
		},
		"merged areas are followed": {
			map[string]string{
				toCouncils + "clean-containment": links(councils),
				changes + "official-lookup":      links("L1>L7 L2>L7"),
				toCounties + "official-lookup":   links("L7>C1 L3>C2 L4>C2"),
			},
			"county", "C1 324; C2 5000 partial",
		},
		"so are those that only a measurement shows to be recoded": {
			map[string]string{
				toCouncils + "clean-containment": links(councils),
				changes + "extent-continuity":    links("L1>L7 L2>L2"),
				changes + "official-lookup":      links("L1>L7 L3>L8"),
				toCounties + "official-lookup":   links("L7>C1 L2>C1 L8>C2 L4>C3"),
			},
			"county", "C1 324; C2 5000",
		},
		"a split needs no weights if its pieces meet again": {
			map[string]string{
				toCouncils + "official-lookup": links(councils + " W1>L2"),
				toCounties + "official-lookup": links("L1>C1 L2>C1 L3>C2 L4>C3"),
			},
			"county", "C1 324; C2 5000",
		},
		"an area outside every target is left out": {
			map[string]string{
				toCouncils + "clean-containment": links(councils),
				toCounties + "official-lookup":   links("L1>C1 L2>C1"),
			},
			"county", "W4 5000 outside; C1 324",
		},
		"an area with no figure and no link makes its likely target partial": {
			map[string]string{
				toCouncils + "clean-containment": links(councils),
				toCounties + "official-lookup":   links("L1>C1 L2>C1 L3>C2 L9>C2"),
			},
			"county", "C1 324; C2 5000 partial",
		},
		"or every target, if it may be anywhere": {
			map[string]string{toCouncils + "geometric-containment": links("W1>L1 W2>L1 W3>L2 W4>L2")},
			"council", "L1 24 partial; L2 5300 partial",
		},
		"a figure is never lost": {
			map[string]string{
				toCouncils + "clean-containment": links(councils),
				toCounties + "official-lookup":   links("L1>C1 L2>C1 L9>C2 L4>C3"),
			},
			"county", `lacks the area "L3"`,
		},
		"the rows give the ends that an id does not": {
			map[string]string{
				"crosswalk-odd": "fromGeography,fromBoundaryRelease,toGeography,toBoundaryRelease," +
					strings.ReplaceAll(links(councils), "\nW", "\nward,2023-05-uk,council,2023-05-uk,W"),
			},
			"council", "L1 24; L2 300; L3 5000",
		},
		"crosswalks from other codes lead nowhere": {
			map[string]string{
				toCouncils + "best-fit":                             links(councils),
				"crosswalk-ward-2011-12-uk-to-parish-2011-best-fit": links("W8>P1"),
			},
			"town", `no target geography "town". Choose from: council$`,
		},
	} {
		lookups := map[string]string{"areas-ward-2023-05-uk": "code\nW1\nW2\nW3\nW4\nW5\n"}
		maps.Copy(lookups, test.lookups)
		var got []string
		q := youngPeople()
		q.To = test.to
		q.KeepPartial = true
		q.OnOmit = func(o table.Omission) {
			got = append(got, fmt.Sprint(o.Row.AreaCode, " ", o.Row.Value, " outside"))
		}

		plan, err := table.NewPlan(t.Context(), handmade(t, youngByWard, [4]int{}, lookups), q)
		var rows []table.Row
		if err == nil {
			rows, err = drain(t.Context(), plan)
		}
		if err != nil {
			assert.Regexp(t, test.want, err.Error(), name)
			continue
		}
		for _, r := range rows {
			got = append(got, strings.TrimSuffix(fmt.Sprint(r.AreaCode, " ", r.Value, " ", r.Status), " derived"))
		}
		assert.Equal(t, test.want, strings.Join(got, "; "), name)
	}
}
