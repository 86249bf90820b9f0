package api

import (
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// areaCapabilities says what can be asked about an area.
type areaCapabilities struct {
	Geometry       offer              `json:"geometry"`
	Relationships  relationshipCounts `json:"relationships"`
	NamedLocations struct {
		availability
		Membership string         `json:"membership"`
		Locations  []locationLink `json:"locations"`
	} `json:"namedLocations"`
	Data struct {
		availability
		Counts   map[string]int `json:"counts"`
		Measures []measureOffer `json:"measures"`
	} `json:"data"`
}

type locationLink struct {
	locationName
	Href string `json:"href"`
}

type measureOffer struct {
	ID        string `json:"id"`
	ValueKind string `json:"valueKind"`
	Unit      string `json:"unit"`
	offer
}

func (c *Call) capabilitiesOf(r *world.Release, a *world.Area) (*areaCapabilities, error) {
	all := &areaCapabilities{Geometry: offered(areaHref(r, a) + "/geometry"), Relationships: c.countRelationships(r, a)}
	named, data := &all.NamedLocations, &all.Data
	named.Membership = "direct-code-match"
	named.Locations = []locationLink{}
	for _, l := range c.world.Locations() {
		if slices.Contains(l.Codes(r.Month()+"-01"), a.Code) {
			named.Locations = append(named.Locations, locationLink{
				locationName: locationName{ID: l.ID, Label: l.Label}, Href: locationHref(l, "members", r),
			})
		}
	}
	named.availability = availabilityOf(len(named.Locations), 1)

	data.Counts = map[string]int{}
	data.Measures = []measureOffer{}
	for _, m := range world.SortedValues(c.world.Measures) {
		status, err := c.measureStatus(m, r, a)
		if err != nil {
			return nil, err
		}
		data.Counts[status]++
		if status != "unsupported" {
			data.Measures = append(data.Measures, measureOffer{
				ID: m.ID, ValueKind: m.ValueKind, Unit: m.Unit,
				offer: offer{availability: availability{Status: status}, Href: "/v1/measures/" + m.ID},
			})
		}
	}
	data.availability = availabilityOf(data.Counts["available"], 1)
	if data.Counts["available"] == 0 && len(data.Measures) > 0 {
		data.availability = availability{
			Status: "requires-conversion", Reason: "Its figures must be converted from other areas.",
		}
	}
	return all, nil
}

// measureStatus says whether a measure has a figure for an area, or a count that can be converted onto it.
func (c *Call) measureStatus(m *world.Measure, r *world.Release, a *world.Area) (string, error) {
	for _, p := range m.Partitions {
		periods, err := periodsWith(p, a)
		if err != nil || periods != nil {
			return "available", err
		}
	}
	for _, p := range m.Partitions {
		if m.Aggregation.Kind == world.Extensive &&
			slices.ContainsFunc(c.world.Paths(c.world.Home(p)), func(path *world.Path) bool {
				return path.To() == r && path.CarriesCounts()
			}) {
			return "requires-conversion", nil
		}
	}
	return "unsupported", nil
}

// periodsWith returns the periods in which a partition has a figure for an area.
func periodsWith(p *world.Partition, a *world.Area) (periods []string, err error) {
	if p.Geography.Type != a.Geography {
		return nil, nil
	}
	rows, err := p.Rows()
	for i, records := range rows {
		if findRecord(records, a.Code) != nil {
			periods = append(periods, p.Periods[i])
		}
	}
	return periods, err
}
