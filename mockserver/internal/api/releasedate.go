package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A datedRelease names a release where one is chosen by its date.
type datedRelease struct {
	ID        string   `json:"id"`
	Month     string   `json:"month"`
	Title     string   `json:"title"`
	Countries []string `json:"countries"`
	Href      string   `json:"href"`
	Reason    string   `json:"reason,omitempty"` // why it was set aside
}

func datedReleaseOf(r *world.Release) datedRelease {
	return datedRelease{ID: r.ID, Month: r.Month(), Title: r.Heading(), Countries: r.Countries, Href: releaseHref(r)}
}

func ambiguousRelease(choices []*world.Release) *Problem {
	p := NewProblem(http.StatusConflict, "Ambiguous Release",
		"Several releases fit. Name one of the choices.").WithCode("ambiguous_release")
	p.Choices = each(choices, datedReleaseOf)
	return p
}

// A releaseForDate is the release in force on a date, and those around it.
type releaseForDate struct {
	Date        string         `json:"date"`
	Country     string         `json:"country,omitempty"`
	Selected    datedRelease   `json:"selected"`
	SameMonth   bool           `json:"sameMonth"`
	Previous    *datedRelease  `json:"previous"`
	Next        *datedRelease  `json:"next"`
	SetAside    []datedRelease `json:"setAside"`
	NotCovering []datedRelease `json:"notCovering"`
	Note        string         `json:"note"`

	release *world.Release
}

const datedPolicy = "latest-release-dated-on-or-before"

// month returns the month of the date parameter, or "" if there is none.
func (c *Call) month() (string, error) {
	const layout = "2006-01"
	if !c.query.Has("date") {
		return "", nil
	}
	date := c.query.Get("date")
	_, monthErr := time.Parse(layout, date)
	_, dayErr := time.Parse(time.DateOnly, date)
	if monthErr != nil && dayErr != nil {
		return "", invalidQuery("date must be YYYY-MM or YYYY-MM-DD.")
	}
	return date[:len(layout)], nil
}

// releaseOnDate chooses a release by the parameters geography, date and country.
func (c *Call) releaseOnDate() (*releaseForDate, error) {
	id, geographyErr := c.required("geography")
	date, dateErr := c.required("date")
	month, monthErr := c.month()
	country, countryErr := c.optionalChoice("country", world.WholeUK...)
	latest, releaseErr := c.findRelease(id, "")
	if err := cmp.Or(geographyErr, dateErr, monthErr, countryErr, releaseErr); err != nil {
		return nil, err
	}
	g := latest.Geography
	tied, setAside := g.Current(month, country)
	if len(tied) > 1 {
		return nil, ambiguousRelease(tied)
	}
	chosen := releaseForDate{
		Date: date, Country: country, Note: world.Note, SetAside: each(setAside, datedReleaseOf),
		NotCovering: []datedRelease{},
	}
	for i := range chosen.SetAside {
		chosen.SetAside[i].Reason = "Another release of the same month covers more countries."
	}
	chosenMonth := ""
	if tied != nil {
		chosenMonth = tied[0].Month()
	}
	for _, r := range slices.Backward(g.Releases) {
		switch covers := r.Covers(country); {
		case covers && r.Month() < chosenMonth:
			chosen.Previous = new(datedReleaseOf(r))
		case covers && r.Month() > chosenMonth:
			chosen.Next = cmp.Or(chosen.Next, new(datedReleaseOf(r)))
		case !covers && r.Month() > chosenMonth && r.Month() <= month:
			chosen.NotCovering = append(chosen.NotCovering, datedReleaseOf(r))
		}
	}
	if tied == nil {
		return nil, noReleaseForDate(g, chosen.Next)
	}
	chosen.release = tied[0]
	chosen.Selected = datedReleaseOf(tied[0])
	chosen.SameMonth = chosenMonth == month
	return &chosen, nil
}

func noReleaseForDate(g *world.Geography, earliest *datedRelease) *Problem {
	p := notFound("No release of %s fits that date and country.", g.ID).WithCode("no_release_for_date")
	p.Absence = "before-first-release"
	p.Earliest = earliest
	if earliest == nil {
		p.Absence = "country-not-covered"
	}
	return p
}

type resolvedRelease struct {
	Geography string `json:"geography"`
	Month     string `json:"month"`
	*releaseForDate
	Basis string `json:"basis"`
}

func (c *Call) resolveRelease() (*Reply, error) {
	chosen, err := c.releaseOnDate()
	if err != nil {
		return nil, err
	}
	month, _ := c.month() // it has been checked
	return c.ok(resolvedRelease{
		Geography:      chosen.release.Geography.ID,
		Month:          month,
		releaseForDate: chosen,
		Basis:          datedPolicy,
	})
}
