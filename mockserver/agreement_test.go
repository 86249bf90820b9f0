package mockserver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An auditor checks that answers about areas picked at random agree with each other.
type auditor struct {
	mock
	random *rand.Rand
	picks  int // from each release
}

func newAuditor(m mock, picks int) auditor { return auditor{m, rand.New(rand.NewPCG(1, 2)), picks} }

func TestTheSampleAgreesWithItself(t *testing.T) {
	a := newAuditor(open(t, unlimited), 5)
	for _, release := range []string{newAuthorities, sampleSeats, sampleWards} {
		a.checkRelease(release)
	}
	a.checkCrosswalks(a.ok("crosswalks").list("data"))
}

// areas picks areas of a release from its first few, and from those at a random latitude.
func (a auditor) areas(release string) (picked []any) {
	query, south := "?limit=50&geography="+strings.Replace(release, "/", "&release=", 1), 50+8*a.random.Float64()
	found := append(a.ok("areas"+query).list("data"), a.ok(fmt.Sprintf("areas:intersects%s&bbox=-9,%.3f,2,%.3f", query, south, south+0.1)).list("data.matches")...)
	require.NotEmpty(a.t, found, release)
	for _, i := range a.random.Perm(len(found))[:min(a.picks, len(found))] {
		picked = append(picked, found[i])
	}
	return picked
}

func (a auditor) checkRelease(release string) {
	for _, area := range a.areas(release) {
		id := text(walk(area, "id"))
		a.checkNeighboursAreMutual(id)
		a.checkRelationshipsAreMutual(id)
		name := text(walk(area, "name"))
		a.checkSearchFinds(id, name)
		a.checkSearchFinds(id, strings.ToUpper(strings.TrimSuffix(name, ", City of")))
	}
}

func (a auditor) checkNeighboursAreMutual(id string) {
	all := a.ok("areas/" + id + "/neighbours?touches=any")
	assert.LessOrEqual(a.t, all.number("data.border.sharedBorderM"), all.number("data.border.perimeterM")+0.1, id)
	for _, n := range all.list("data.neighbours") {
		other := text(walk(n, "id"))
		assert.Equal(a.t, "boundary-only", a.ok("areas/"+id+"/overlap?place="+other).text("data.relation"), "%s, %s", id, other)
		back := findBy(a.ok("areas/"+other+"/neighbours?touches=any").list("data.neighbours"), "id", id)
		assert.Equal(a.t, []any{walk(n, "touch"), walk(n, "sharedBorderM")}, []any{walk(back, "touch"), walk(back, "sharedBorderM")}, "%s, %s", id, other)
	}
}

func (a auditor) checkRelationshipsAreMutual(id string) {
	opposites := map[any][]any{
		"within": {"contains"}, "contains": {"within"}, "overlaps": {"overlaps"}, "equivalent-to": {"equivalent-to"},
		"successor": {"predecessor", "split-from", "merged-from"}, "predecessor": {"successor"}, "split-from": {"successor"}, "merged-from": {"successor"},
	}
	all := a.ok("areas/" + id + "/relationships").list("data.relationships")
	for _, i := range a.random.Perm(len(all))[:min(2, len(all))] {
		rel := all[i]
		var same []any
		for _, back := range a.ok("areas/" + text(walk(rel, "counterpart.id")) + "/relationships").list("data.relationships") {
			if walk(back, "crosswalk.id") == walk(rel, "crosswalk.id") {
				same = append(same, back)
			}
		}
		back := findBy(same, "counterpart.id", id)
		assert.Contains(a.t, opposites[walk(rel, "relation")], walk(back, "relation"), "%s: %v", id, rel)
		assert.Equal(a.t, walk(rel, "overlap.shareOfArea"), walk(back, "overlap.shareOfCounterpart"), "%s: %v", id, rel)
	}
}

func (a auditor) checkSearchFinds(id, name string) {
	parts, escaped := strings.Split(id, "/"), url.QueryEscape(name)
	found := a.ok("areas:validate?geography=" + parts[0] + "&release=" + parts[1] + "&value=" + escaped).at("data.values.0")
	if walk(found, "status") == "ambiguous" {
		assert.Contains(a.t, walk(found, "candidates.*.id"), id)
	} else {
		assert.Equal(a.t, id, walk(found, "area.id"), name)
	}
	assert.Contains(a.t, a.ok("places?limit=100&q="+escaped).list("data.candidates.*.place"), parts[0]+"/"+parts[2], name)
}

// checkCrosswalks converts random counts through each crosswalk that can take them.
func (a auditor) checkCrosswalks(crosswalks []any) {
	for _, x := range crosswalks {
		href, target := "crosswalks/"+text(walk(x, "id")), ":convert?semantics=count"
		assert.Equal(a.t, walk(x, "recordCount"), a.ok(href).at("data.validation.endpoints.from.referencedCodeCount"), href)
		if basis := walk(x, "weighting.basis"); basis != nil {
			target += "&weighting=" + text(basis)
		}
		body, supplied, want, refused := "area,value\n", 0.0, map[any]float64{}, walk(x, "method") == "best-fit"
		for _, record := range a.ok(href + "/records?limit=40").list("data") {
			count, targets := float64(a.random.IntN(1e6)), walk(record, "targets").([]any)
			area := text(walk(record, "source.code"))
			if strings.HasPrefix(area, "TL") { // the service takes an ITL code in a posted row for a name
				area = text(walk(record, "source.labels.0"))
			}
			body += fmt.Sprintf("%s,%v\n", area, count)
			supplied += count
			for _, t := range targets {
				weight, weighted := walk(t, "weight").(float64)
				if !weighted {
					weight, refused = 1, refused || len(targets) > 1
				}
				want[walk(t, "code")] += count * weight
			}
		}
		converted := a.postCSV(href+target, body)
		if refused {
			assert.Equal(a.t, "422 conversion_not_available", converted.outcome(), href)
			continue
		}
		require.Equal(a.t, "200", converted.outcome(), "%s: %s", href, converted.body)
		received := 0.0
		for _, r := range converted.list("data.records") {
			received += walk(r, "value").(float64)
			assert.InDelta(a.t, want[walk(r, "areaCode")], walk(r, "value"), 0.01, href)
		}
		assert.Less(a.t, math.Abs(received/supplied-1), 1e-12, href)
	}
}

// findBy returns the item that has some text at a path, or nil.
func findBy(items []any, path, want string) any {
	for _, item := range items {
		if walk(item, path) == want {
			return item
		}
	}
	return nil
}
