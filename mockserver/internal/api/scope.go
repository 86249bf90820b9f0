package api

import (
	"cmp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A scope is the releases in which points are looked up.
type scope []scopedRelease

type scopedRelease struct {
	geography string
	release   *world.Release // nil if failure says why there is none
	failure   string
	selection releaseSelection
}

type releaseSelection struct {
	Policy string `json:"policy"`
	Date   string `json:"date,omitempty"`
}

const latestPolicy = "latest-published"

var defaultScope = []string{world.LocalAuthority, world.Ward, world.Constituency}

// scope reads geography, release and date, falling back on some geographies if none is named.
func (c *Call) scope(fallback ...string) (scope, error) {
	const mostGeographies = 4
	month, monthErr := c.month()
	ids, pinned, err := c.pinnedReleases()
	if err := cmp.Or(monthErr, err); err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		ids = fallback
	}
	if len(ids) == 0 || len(ids) > mostGeographies {
		return nil, invalidQuery("Name from 1 to %d geographies, in geography or release.", mostGeographies)
	}

	var s scope
	for _, geography := range ids {
		id := pinned[geography]
		r, err := c.findRelease(geography, id)
		if err != nil {
			return nil, err
		}
		scoped := scopedRelease{geography: geography, release: r, selection: releaseSelection{Policy: latestPolicy}}
		if id == r.ID {
			scoped.selection.Policy = "pinned"
		} else if id == "" && month != "" {
			scoped.selection = releaseSelection{datedPolicy, c.query.Get("date")}
			scoped.release, scoped.failure = releaseIn(r.Geography, month)
		}
		s = append(s, scoped)
	}
	return s, nil
}

// pinnedReleases returns the geographies that the query names, and the release ids that it gives for some.
func (c *Call) pinnedReleases() (geographies []string, pinned map[string]string, err error) {
	geographies, pinned = c.list("geography"), map[string]string{}
	for _, ref := range c.list("release") {
		geography, id, ok := strings.Cut(ref, "/")
		if !ok {
			if len(geographies) != 1 {
				return nil, nil, invalidQuery("release must be {geography}/{release} unless one geography is named.")
			}
			geography, id = geographies[0], ref
		}
		if cmp.Or(pinned[geography], id) != id {
			return nil, nil, invalidQuery("Name only one release of %s.", geography)
		}
		pinned[geography] = id
		if !slices.Contains(geographies, geography) {
			geographies = append(geographies, geography)
		}
	}
	return geographies, pinned, nil
}

func releaseIn(g *world.Geography, month string) (r *world.Release, failure string) {
	switch tied, _ := g.Current(month, ""); len(tied) {
	case 0:
		return nil, "no-release-for-date"
	case 1:
		return tied[0], ""
	}
	return nil, "ambiguous-release"
}

// releases describes the scope's releases, without any matches.
func (s scope) releases(v view) []lookupResult {
	return each(s, func(r scopedRelease) lookupResult {
		result := lookupResult{Geography: r.geography, Status: r.failure}
		if r.release != nil {
			result.BoundaryRelease = r.release.ID
		}
		if v == fullView {
			result.Selection = r.selection
		}
		return result
	})
}
