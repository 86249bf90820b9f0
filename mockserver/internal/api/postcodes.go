package api

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"strings"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/grid"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const postcodeEdition = "2026-08"

type postcodeSource struct {
	Title       string        `json:"title"`
	Edition     string        `json:"edition"`
	Publisher   string        `json:"publisher,omitempty"`
	Licence     world.Licence `json:"licence,omitzero"`
	Attribution []string      `json:"attribution"`
}

var postcodeDirectory = postcodeSource{
	Title: "Synthetic postcodes", Edition: postcodeEdition, Publisher: world.SyntheticCredit.Publisher,
	Licence: world.SyntheticCredit.Licence, Attribution: []string{world.Note},
}

func (s postcodeSource) in(v view) postcodeSource {
	if v == compactView {
		s.Publisher = ""
		s.Licence = world.Licence{}
	}
	return s
}

type postcode struct {
	Postcode   string `json:"postcode"`
	Status     string `json:"status"`
	Terminated string `json:"terminated,omitempty"`
	Country    string `json:"country"`
	*postcodeDetail
	point   *point // nil if it has no centroid
	areasIn finder
}

// postcodeDetail is the part of a postcode that the compact view drops.
type postcodeDetail struct {
	Introduced string    `json:"introduced"`
	UserType   string    `json:"userType"`
	Centroid   *centroid `json:"centroid"`
}

type centroid struct {
	CRS               string `json:"crs"`
	Easting           int    `json:"easting"`
	Northing          int    `json:"northing"`
	PositionalQuality struct {
		Indicator   int     `json:"indicator"`
		Description string  `json:"description"`
		AccuracyM   float64 `json:"accuracyM"`
	} `json:"positionalQuality"`
}

var wellFormedPostcode = regexp.MustCompile(`^[A-Z]{1,2}[0-9][A-Z0-9]?[0-9][A-Z]{2}$`)

// findPostcode looks a postcode up in the fixtures, or else places any well-formed
// one in England or Wales. A few prefixes stand for the service's other outcomes.
func (c *Call) findPostcode(text string) (postcode, *Problem) {
	compact := strings.ToUpper(strings.Join(strings.Fields(text), ""))
	if !wellFormedPostcode.MatchString(compact) {
		return postcode{}, NewProblem(http.StatusBadRequest, "Invalid Postcode", "%q is not a full postcode.", text)
	}
	if given := c.world.GivenPostcode(compact); given != nil {
		found := newPostcode(compact, given.Country, given.Terminated).at(given.Point)
		found.areasIn = given.In
		return found, nil
	}
	country, at := c.world.Scatter(compact)
	switch compact[:2] {
	case "BT":
		return postcode{}, NewProblem(http.StatusUnavailableForLegalReasons, "Postcode Not Served",
			"Postcodes in Northern Ireland are not served.")
	case "ZZ":
		return postcode{}, NewProblem(http.StatusNotFound, "Postcode Not Found", "%s is not in the directory.", compact)
	case "ZY":
		return newPostcode(compact, country, ""), nil
	case "ZT":
		return newPostcode(compact, country, "2020-06").at(at), nil
	}
	return newPostcode(compact, country, "").at(at), nil
}

func newPostcode(compact string, country *world.Country, terminated string) postcode {
	inward := len(compact) - len("1AA")
	p := postcode{
		Postcode: compact[:inward] + " " + compact[inward:], Status: "live", Terminated: terminated,
		Country:        country.GSS,
		postcodeDetail: &postcodeDetail{Introduced: "1980-01", UserType: "small"},
	}
	if terminated != "" {
		p.Status = "terminated"
	}
	return p
}

// at gives the postcode a position.
func (p postcode) at(position orb.Point) postcode {
	written := digits{Lng: new(6), Lat: new(6)}
	p.point = &point{
		Lng: position.Lon(), Lat: position.Lat(), CRS: wgs84.SourceCRS,
		Precision: &precision{DecimalPlaces: written, UncertaintyM: 1, Basis: "positional-quality"},
	}
	p.areasIn = p.point.areasIn
	british := grid.British()
	metres := british.FromWGS84(position)
	p.Centroid = &centroid{
		CRS: british.CRS, Easting: int(math.Round(metres.X())), Northing: int(math.Round(metres.Y())),
	}
	quality := &p.Centroid.PositionalQuality
	quality.Indicator = 1
	quality.Description = "Synthetic"
	quality.AccuracyM = 1
	return p
}

// placedPostcode is findPostcode for the routes that need a position. Each has its own status for a lack of one.
func (c *Call) placedPostcode(text string, status int) (postcode, error) {
	found, p := c.findPostcode(text)
	switch {
	case p != nil:
		return found, p
	case found.point == nil:
		return found, NewProblem(status, "Postcode Not Placed", "%s", unplaced)
	}
	return found, nil
}

const unplaced = "The directory gives this postcode no position."

func (p postcode) compact() string { return strings.ReplaceAll(p.Postcode, " ", "") }

func (p postcode) href() string { return "/v1/postcodes/" + p.compact() }

func (p postcode) in(v view) postcode {
	if v == compactView {
		p.postcodeDetail = nil
		if p.point != nil {
			p.point = &point{Lng: p.point.Lng, Lat: p.point.Lat}
		}
	}
	return p
}

// postcodeOptions reads the scope and the view, which is full unless it is compact.
func (c *Call) postcodeOptions(full view) (scope, view, error) {
	s, scopeErr := c.scope(defaultScope...)
	for i, scoped := range s {
		if scoped.selection.Policy == latestPolicy { // with no date, the service goes by that of the directory
			s[i].selection = releaseSelection{
				Policy: datedPolicy, Date: postcodeEdition, neighbouringRelease: &neighbouringRelease{},
			}
		}
	}
	name, viewErr := c.choice("view", "full", "compact")
	if name == "compact" {
		full = compactView
	}
	return s, full, cmp.Or(scopeErr, viewErr)
}

// postcodeHead is what both postcode routes say about the lookup as a whole.
type postcodeHead struct {
	Date         string         `json:"date"`
	DateBasis    string         `json:"dateBasis,omitempty"`
	BoundaryRule string         `json:"boundaryRule,omitempty"`
	Source       postcodeSource `json:"source"`
	Note         string         `json:"note,omitempty"`
}

func (c *Call) postcodeHead(v view) postcodeHead {
	head := postcodeHead{Date: cmp.Or(c.query.Get("date"), postcodeEdition), Source: postcodeDirectory.in(v)}
	if v != compactView {
		head.DateBasis = "directory-edition"
		head.BoundaryRule = "included"
		head.Note = world.Note
		if c.query.Has("date") {
			head.DateBasis = "requested"
		}
	}
	return head
}

// placement is where a postcode is.
type placement struct {
	Point        *point         `json:"point,omitempty"`
	PointCountry pointCountry   `json:"pointCountry,omitzero"`
	Results      []lookupResult `json:"results,omitzero"`
	Detail       string         `json:"detail,omitempty"`
}

func (c *Call) placePostcode(s scope, p postcode, v view) placement {
	if p.point == nil {
		return placement{Detail: unplaced}
	}
	country, results := c.locate(s, *p.point, p.areasIn, v)
	if v == compactView {
		country = pointCountry{}
	}
	return placement{Point: p.in(v).point, PointCountry: country, Results: results}
}

type placedPostcode struct {
	postcode
	placement
	postcodeHead
}

func (c *Call) getPostcode() (*Reply, error) {
	s, v, err := c.postcodeOptions(fullView)
	if err != nil {
		return nil, err
	}
	found, p := c.findPostcode(c.vars["postcode"])
	if p != nil {
		return nil, p
	}
	where := c.placePostcode(s, found, v)
	where.Results = append([]lookupResult{}, where.Results...)
	return c.ok(placedPostcode{postcode: found.in(v), placement: where, postcodeHead: c.postcodeHead(v)})
}

type postcodeEntry struct {
	Index    int       `json:"index"`
	Input    string    `json:"input"`
	Status   string    `json:"status"`
	Postcode *postcode `json:"postcode,omitempty"`
	placement
}

type postcodeSummary struct {
	Postcodes int `json:"postcodes"`
	Placed    int `json:"placed"`
	NotPlaced int `json:"notPlaced"`
	Invalid   int `json:"invalid"`
	NotFound  int `json:"notFound"`
	NotServed int `json:"notServed"`
	lookupSummary
}

type postcodeBatch struct {
	postcodeHead
	Releases  []lookupResult  `json:"releases"`
	Summary   postcodeSummary `json:"summary"`
	Postcodes []postcodeEntry `json:"postcodes"`
}

func (c *Call) postcodeBatch() (*Reply, error) {
	raw, bodyErr := c.batch("postcodes")
	s, v, optionsErr := c.postcodeOptions(batchView)
	if err := cmp.Or(bodyErr, optionsErr); err != nil {
		return nil, err
	}
	var inputs []string
	for _, input := range raw {
		input = strings.TrimSpace(input)
		if input != "" { // blanks go before numbering, as on the service
			inputs = append(inputs, input)
		}
	}
	if len(inputs) == 0 || len(inputs) > maxBatch {
		return nil, invalidQuery("Send from 1 to %d postcodes.", maxBatch)
	}

	entries, statuses, lookups := make([]postcodeEntry, len(inputs)), map[string]int{}, lookupSummary{}
	for i, input := range inputs {
		e := postcodeEntry{Index: i, Input: input, Status: "placed"}
		if found, p := c.findPostcode(input); p != nil {
			e.Status = postcodeFailures[p.Status]
			e.Detail = p.Detail
		} else {
			e.Postcode = new(found.in(v))
			e.placement = c.placePostcode(s, found, v)
		}
		if e.Postcode != nil && e.Point == nil {
			e.Status = "not-placed"
		}
		entries[i] = e
		statuses[e.Status]++
		lookups.add(e.Results)
	}
	releases := s.releases(fullView)
	if v == compactView {
		releases = s.releases(v)
	}
	return c.ok(postcodeBatch{
		postcodeHead: c.postcodeHead(v),
		Releases:     releases,
		Summary: postcodeSummary{
			Postcodes: len(inputs), Placed: statuses["placed"], NotPlaced: statuses["not-placed"],
			Invalid: statuses["invalid"], NotFound: statuses["not-found"], NotServed: statuses["not-served"],
			lookupSummary: lookups,
		},
		Postcodes: entries,
	})
}

// postcodeFailures maps the status of a failed lookup to that of its entry in a batch.
var postcodeFailures = map[int]string{
	http.StatusBadRequest:                 "invalid",
	http.StatusNotFound:                   "not-found",
	http.StatusUnavailableForLegalReasons: "not-served",
}
