package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// A crosswalk leads from one boundary release to another by one method. The
// service may publish it in parts, each for some of the countries.
type crosswalk struct {
	from, to atlas.BoundaryReleaseID
	method   string
	parts    []atlas.Lookup

	// These grow as parts are loaded.
	loaded  []string          // the parts' ids
	links   map[string][]link // by source code
	targets areas
}

// A link leads from an area to one that it lies in or overlaps.
type link struct {
	target string  // "" if there is none
	weight float64 // NaN if the area is split and no weights are published
}

// methodRanks orders the methods, the best for moving counts of people first.
// Two are equal as the service gives the name of one to crosswalks of the other.
var methodRanks = map[string]int{
	"clean-containment":     published,
	"official-lookup":       published,
	"geometric-containment": measured,
	extentContinuity:        measured,
	"population-overlap":    estimated,
	"postcode-overlap":      estimated + 1,
	"best-fit":              estimated + 2,
	"area-overlap":          estimated + 3,
}

// How a crosswalk's links are known.
const (
	published = iota
	measured
	estimated
)

const extentContinuity = "extent-continuity"

func (x *crosswalk) rank() int {
	if rank, known := methodRanks[x.method]; known {
		return rank
	}
	return math.MaxInt8
}

// isRecoding reports whether it stays within one geography.
func (x *crosswalk) isRecoding() bool { return x.from.Geography == x.to.Geography }

func (x *crosswalk) ids() (ids []string) {
	for _, part := range x.parts {
		ids = append(ids, crosswalkID(part))
	}
	return ids
}

func crosswalkID(l atlas.Lookup) string { return strings.TrimPrefix(l.ID, "crosswalk-") }

// load reads parts until they cover some countries.
func (x *crosswalk) load(ctx context.Context, c *atlas.Client, wanted countries) error {
	for _, part := range x.parts[len(x.loaded):] {
		if len(wanted) > 0 && wanted.areAmong(maps.Keys(x.links)) {
			break
		}
		file, err := part.File(atlas.CSV)
		if err != nil {
			return err
		}
		links := make(map[string][]link)
		err = eachRow(ctx, c, file, func(row datafile.Row) {
			weight, err := strconv.ParseFloat(row.Text("weight"), 64)
			if err != nil {
				weight = math.NaN()
			}
			source := row.Text("sourceCode")
			target := row.Text("targetCode")
			links[source] = append(links[source], link{target: target, weight: weight})
			x.targets.add(target, row.List("targetLabels"))
		})
		if err != nil {
			return err
		}
		maps.Copy(links, x.links) // the first part to have an area decides
		x.links = links
		x.loaded = append(x.loaded, crosswalkID(part))
	}
	return nil
}

// listCrosswalks returns those that have a lookup. The catalogue gives their
// ends and methods. A mirror has no catalogue, and there the lookups must.
func listCrosswalks(ctx context.Context, c *atlas.Client, l lookups, release string) (all []*crosswalk, err error) {
	catalogue, err := readCrosswalks(ctx, c, release)
	if err != nil {
		return nil, err
	}
	releases := l.releases()
	byID := func(a, b atlas.Lookup) int { return cmp.Compare(a.ID, b.ID) }
	for _, lookup := range slices.SortedFunc(slices.Values(l), byID) {
		if !strings.HasPrefix(lookup.ID, "crosswalk-") {
			continue
		}
		entry, ok := catalogue[crosswalkID(lookup)]
		if !ok {
			entry, err = describeCrosswalk(ctx, c, lookup, releases)
		}
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(all, func(x *crosswalk) bool {
			return x.from == entry.From && x.to == entry.To && x.method == entry.Method
		})
		if i < 0 {
			i = len(all)
			all = append(all, &crosswalk{from: entry.From, to: entry.To, method: entry.Method})
			all[i].targets.release = entry.To.BoundaryRelease
		}
		all[i].parts = append(all[i].parts, lookup)
	}
	return all, nil
}

// readCrosswalks returns a release's catalogue of crosswalks by id, or nil if there is none.
func readCrosswalks(ctx context.Context, c *atlas.Client, release string) (map[string]atlas.Crosswalk, error) {
	listed, resp, err := c.Crosswalks(ctx)
	if err == nil && resp.Release != release { // it may have been cached
		listed, resp, err = c.Crosswalks(atlas.ContextWithRefresh(ctx))
	}
	switch {
	case errors.Is(err, atlas.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case resp.Release != release:
		return nil, fmt.Errorf("%w while the table was planned", atlas.ErrReleaseChanged)
	}
	byID := make(map[string]atlas.Crosswalk)
	for _, entry := range listed {
		byID[entry.ID] = entry
	}
	return byID, nil
}

// describeCrosswalk finds a lookup's ends and method in its id, or else in its rows.
func describeCrosswalk(
	ctx context.Context, c *atlas.Client, l atlas.Lookup, releases []release,
) (atlas.Crosswalk, error) {
	entry, certain := parseCrosswalkID(crosswalkID(l), releases)
	file, err := l.File(atlas.CSV)
	if certain || err != nil {
		return entry, nil
	}
	err = eachRow(ctx, c, file, func(row datafile.Row) {
		if row.Text("fromGeography") != "" {
			entry.From.Geography = row.Text("fromGeography")
			entry.From.BoundaryRelease = row.Text("fromBoundaryRelease")
			entry.To.Geography = row.Text("toGeography")
			entry.To.BoundaryRelease = row.Text("toBoundaryRelease")
			entry.Method = row.Text("method")
		}
	})
	if errors.Is(err, atlas.ErrNotFound) { // which is an error only for a table that needs it
		err = nil
	}
	return entry, err
}

// An id names a geography or a release only once if both ends have it.
var crosswalkIDPattern = regexp.MustCompile(`^([a-z][a-z0-9-]*?)(?:-(\d{4}.*?))?-to-(?:([a-z][a-z0-9-]*?)-)?(\d{4}.*)$`)

// parseCrosswalkID is certain if the id names a method and two listed releases.
func parseCrosswalkID(id string, releases []release) (entry atlas.Crosswalk, certain bool) {
	m := crosswalkIDPattern.FindStringSubmatch(id)
	if m == nil {
		return entry, false
	}
	for _, method := range slices.Sorted(maps.Keys(methodRanks)) {
		if strings.Contains(m[4], method) {
			entry.Method = method
		}
	}
	var fromListed, toListed bool
	entry.From, fromListed = parseEnd(m[1], cmp.Or(m[2], m[4]), releases)
	entry.To, toListed = parseEnd(cmp.Or(m[3], m[1]), m[4], releases)
	return entry, entry.Method != "" && fromListed && toListed
}

// parseEnd takes text such as "local-authority", and text that begins with a
// release. If no listed release fits, it gives only the year.
func parseEnd(slug, text string, releases []release) (end atlas.BoundaryReleaseID, listed bool) {
	words := strings.Split(slug, "-")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	end = atlas.BoundaryReleaseID{Geography: strings.Join(words, ""), BoundaryRelease: text[:len("2006")]}
	for _, r := range releases {
		fits := r.geography == end.Geography && strings.HasPrefix(text+"-", r.id+"-")
		if fits && len(r.id) >= len(end.BoundaryRelease) {
			end.BoundaryRelease = r.id
			listed = true
		}
	}
	return end, listed
}
