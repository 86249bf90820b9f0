package api

import (
	"net/url"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

func areaID(r *world.Release, a *world.Area) string { return r.Ref() + "/" + a.Code }

func areaHref(r *world.Release, a *world.Area) string { return "/v1/areas/" + areaID(r, a) }

type areaName struct {
	ID      string   `json:"id"`
	Code    string   `json:"code"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
}

func areaNameOf(r *world.Release, a *world.Area) areaName {
	return areaName{ID: areaID(r, a), Code: a.Code, Name: a.Name, Aliases: a.Aliases}
}

// bareNameOf is areaNameOf without the aliases.
func bareNameOf(r *world.Release, a *world.Area) areaName {
	return areaName{ID: areaID(r, a), Code: a.Code, Name: a.Name}
}

func areaNamesOf(r *world.Release, areas []*world.Area) []areaName {
	return each(areas, func(a *world.Area) areaName { return areaNameOf(r, a) })
}

type areaEntry struct {
	areaName
	side
}

func areaEntryOf(r *world.Release, a *world.Area) areaEntry {
	return areaEntry{areaName: areaNameOf(r, a), side: sideOf(r)}
}

func (c *Call) listAreas() (*Reply, error) {
	releases := c.world.Releases()
	geography, id := c.query.Get("geography"), c.query.Get("release")
	switch {
	case geography == "" && id != "":
		return nil, invalidQuery("release needs geography.")
	case geography != "":
		r, err := c.findRelease(geography, id)
		if err != nil {
			return nil, err
		}
		releases = []*world.Release{r}
		switch id {
		case "":
			releases = r.Geography.Releases
		case "latest":
			c.header.Set("Content-Location", "/v1/areas?"+url.Values{
				"geography": {geography}, "release": {r.ID},
			}.Encode())
		}
	}

	// Page through positions, so that only one page of entries is ever made.
	total := 0
	for _, r := range releases {
		total += len(r.Areas())
	}
	start, end, next, err := c.window(total, usualPage)
	if err != nil {
		return nil, err
	}
	page := []areaEntry{}
	for _, r := range releases {
		areas := r.Areas()
		for i := max(start, 0); i < min(end, len(areas)); i++ {
			page = append(page, areaEntryOf(r, areas[i]))
		}
		start, end = start-len(areas), end-len(areas)
	}
	return c.okPage(page, next)
}

// ofArea makes a handler that describes the area that the path names.
func ofArea(describe func(*Call, *world.Release, *world.Area) (any, error)) handler {
	return func(c *Call) (*Reply, error) {
		r, err := c.release()
		if err != nil {
			return nil, err
		}
		a, err := findArea(r, c.vars["code"])
		if err != nil {
			return nil, err
		}
		return c.okUnless(describe(c, r, a))
	}
}

func findArea(r *world.Release, code string) (*world.Area, error) {
	if a := r.Find(code); a != nil {
		return a, nil
	}
	p := notFound("%s has no area %q.", r.Ref(), code).WithCode("area_not_in_release")
	p.Absence, p.PresentIn = absenceOf(r, code)
	return nil, p
}

// A presence is a release that has a code.
type presence struct {
	BoundaryRelease string `json:"boundaryRelease"`
	Name            string `json:"name"`
	Href            string `json:"href"`
}

func presencesOf(code string, releases []*world.Release) []presence {
	return each(releases, func(r *world.Release) presence {
		return presence{BoundaryRelease: r.ID, Name: r.Find(code).Name, Href: areaHref(r, r.Find(code))}
	})
}

// absenceOf says why a release lacks a code, and where it is instead.
func absenceOf(r *world.Release, code string) (string, []presence) {
	absence, holders := r.Absence(code)
	return absence, presencesOf(code, holders)
}

type areaDetail struct {
	areaEntry
	Metrics      *areaMetrics      `json:"metrics,omitempty"`
	Dossier      *dossier          `json:"dossier,omitempty"`
	Capabilities *areaCapabilities `json:"capabilities,omitempty"`
	Citation     *citation         `json:"citation,omitempty"`
}

func (c *Call) getArea(r *world.Release, a *world.Area) (any, error) {
	data := areaDetail{areaEntry: areaEntryOf(r, a)}
	for _, include := range c.list("include") {
		var err error
		switch include {
		case "metrics":
			data.Metrics = metricsOf(a)
		case "dossier":
			data.Dossier = c.dossierOf(r, a)
		case "capabilities":
			data.Capabilities, err = c.capabilitiesOf(r, a)
		case "citation":
			data.Citation, err = c.citationOf(r, a)
		default:
			err = invalidInclude(include)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}
