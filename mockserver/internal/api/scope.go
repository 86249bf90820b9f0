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
	rivals    []*world.Release // that are equally current
	earliest  *datedRelease    // if all are later than the date
	selection releaseSelection
}

type releaseSelection struct {
	Policy string `json:"policy"`
	Date   string `json:"date,omitempty"`
	*neighbouringRelease
}

// neighbouringRelease says how near a date is to a change of boundaries.
type neighbouringRelease struct {
	SameMonth bool          `json:"sameMonth"`
	Next      *datedRelease `json:"next"`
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
			scoped = releaseOn(r.Geography, c.query.Get("date"), month)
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

// releaseOn chooses a geography's release for a date, which is in some month.
func releaseOn(g *world.Geography, date, month string) scopedRelease {
	scoped := scopedRelease{geography: g.ID, selection: releaseSelection{Policy: datedPolicy, Date: date}}
	var next *datedRelease
	for _, r := range g.Releases {
		if r.Month() > month {
			next = new(datedReleaseOf(r))
		}
	}
	switch tied, _ := g.Current(month, ""); len(tied) {
	case 0:
		scoped.failure = "no-release-for-date"
		scoped.earliest = next
	case 1:
		scoped.release = tied[0]
		scoped.selection.neighbouringRelease = &neighbouringRelease{SameMonth: tied[0].Month() == month, Next: next}
	default:
		scoped.failure = "ambiguous-release"
		scoped.rivals = tied
	}
	return scoped
}

// releaseFacts are what a full answer says of a release that it looked in, or could not choose.
type releaseFacts struct {
	Selection          releaseSelection   `json:"selection"`
	Href               string             `json:"href,omitempty"`
	Coverage           countryList        `json:"coverage,omitzero"`
	BoundaryResolution boundaryResolution `json:"boundaryResolution,omitzero"`
	GeometrySource     geometrySource     `json:"geometrySource,omitzero"`
	Source             releaseCredit      `json:"source,omitzero"`
	Choices            []datedRelease     `json:"choices,omitempty"`
	Earliest           *datedRelease      `json:"earliest,omitempty"`
}

type releaseCredit struct {
	Publisher string        `json:"publisher"`
	Licence   world.Licence `json:"licence"`
}

// A boundaryResolution says how far a release's lines may be from the surveyed ones.
type boundaryResolution struct {
	Generalisation string   `json:"generalisation"`
	Extent         string   `json:"extent,omitempty"`
	ToleranceM     *float64 `json:"toleranceM,omitempty"`
	Basis          string   `json:"basis,omitempty"`
}

// resolutionOf reads the publisher's letters in a release's id.
func resolutionOf(r *world.Release) boundaryResolution {
	found := boundaryResolution{Extent: "clipped-to-coastline", Basis: "ons-release-name", ToleranceM: new(0.0)}
	switch parts := strings.Split(r.ID, "-"); {
	case slices.Contains(parts, "bgc"):
		found.Generalisation = "generalised-20m"
		found.ToleranceM = new(20.0)
	case slices.Contains(parts, "bfc"):
		found.Generalisation = "full-resolution"
	default:
		return boundaryResolution{Generalisation: "undeclared"}
	}
	return found
}

// toleranceAt returns the metres within which a point could be on either side of a release's border.
func toleranceAt(p point, r *world.Release) float64 {
	return world.Round(p.Precision.UncertaintyM+*cmp.Or(resolutionOf(r).ToleranceM, new(0.0)), 2)
}

// releases describes the scope's releases, without any matches.
func (s scope) releases(v view) []lookupResult {
	return each(s, func(scoped scopedRelease) lookupResult {
		result := lookupResult{Geography: scoped.geography, Status: scoped.failure}
		facts := &releaseFacts{
			Selection: scoped.selection, Choices: each(scoped.rivals, datedReleaseOf), Earliest: scoped.earliest,
		}
		if r := scoped.release; r != nil {
			result.BoundaryRelease = r.ID
			facts.Href = releaseHref(r)
			facts.Coverage = countryList{Countries: r.Countries}
			facts.BoundaryResolution = resolutionOf(r)
			facts.GeometrySource = wgs84
			facts.Source = releaseCredit{
				Publisher: world.SyntheticCredit.Publisher, Licence: world.SyntheticCredit.Licence,
			}
		}
		if v == fullView {
			result.releaseFacts = facts
			if scoped.release == nil {
				result.Detail = "No one release fits the date. Name one in release."
			}
		}
		return result
	})
}
