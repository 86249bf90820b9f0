package mockserver

import "encoding/json"

// Fixtures are a test's own areas, postcodes, figures and answers. They join the
// server's data, so that every route sees them. [ParseFixtures] reads them from JSON.
//
// An entry may refer to the areas of the same fixtures, in any order, and to any
// that the server already has.
type Fixtures struct {
	// Name is what an error from [New] calls them, such as the path of their file.
	Name string `json:"-"`

	Areas        []AreaFixture        `json:"areas,omitempty"`
	Postcodes    []PostcodeFixture    `json:"postcodes,omitempty"`
	Observations []ObservationFixture `json:"observations,omitempty"`
	Crosswalks   []CrosswalkFixture   `json:"crosswalks,omitempty"`
	Responses    []ResponseFixture    `json:"responses,omitempty"`
}

// An AreaFixture adds an area to every release of a geography. If the code is
// in use it renames that area, which keeps the parents and outline not given here.
type AreaFixture struct {
	Geography string   `json:"geography"`
	Code      string   `json:"code"`
	Name      string   `json:"name"`
	Aliases   []string `json:"aliases,omitempty"`
	// Release is the only release to put it in. If the server lacks it, it is added
	// as a copy of the release before it, or as the first of a new geography.
	Release string `json:"release,omitempty"`
	// Parents are the codes of the areas that contain this one, by geography.
	Parents map[string]string `json:"parents,omitempty"`
	// Outline is a GeoJSON Polygon or MultiPolygon. Without one, a new area is a
	// rectangle within its parent, or else in the North Sea.
	Outline json.RawMessage `json:"outline,omitempty"`
}

// A PostcodeFixture says where a postcode is. It needs Areas or Point.
type PostcodeFixture struct {
	Postcode string `json:"postcode"`
	// Areas are the codes of the areas that hold it, by geography. It is in their
	// parents too, and in any other geography it is wherever its point falls,
	// unless that area belongs to another parent.
	Areas map[string]string `json:"areas,omitempty"`
	// Point is its longitude and latitude. By default it is within the smallest of Areas.
	Point []float64 `json:"point,omitempty"`
	// Terminated is the month, such as "2020-06", in which it went out of use.
	Terminated string `json:"terminated,omitempty"`
}

// An ObservationFixture sets figures of one series, geography and period. The
// geography or period may be new to the series. Other areas keep their figures.
type ObservationFixture struct {
	Measure    string            `json:"measure"`
	Dimensions map[string]string `json:"dimensions,omitempty"` // the measure's default series if empty
	Geography  string            `json:"geography"`
	Period     string            `json:"period"`

	Values     map[string]float64 `json:"values,omitempty"`     // by area code
	Categories map[string]string  `json:"categories,omitempty"` // in place of Values, for a categorical measure
	Missing    []string           `json:"missing,omitempty"`    // the codes of areas that are to have no figure

	// CodeYear chooses one of several sources on the geography. By default the
	// figures go in each that has the period, or else in the newest.
	CodeYear int `json:"codeYear,omitempty"`
	// Dataset chooses among series that have the same dimensions.
	Dataset string `json:"dataset,omitempty"`
	// Unit is needed, and used, only to add a measure that the server lacks.
	Unit string `json:"unit,omitempty"`
}

// A CrosswalkFixture replaces the targets of some source areas in the crosswalk
// between two geographies, which it adds if there is none.
type CrosswalkFixture struct {
	From string         `json:"from"`
	To   string         `json:"to"`
	Rows []CrosswalkRow `json:"rows"`
}

// A CrosswalkRow is the share of a source area that lies in a target area. The
// weights of a source add up to at most 1.
type CrosswalkRow struct {
	Source string  `json:"source"`
	Target string  `json:"target"`
	Weight float64 `json:"weight,omitempty"` // 1 by default
}

// A ResponseFixture is a canned answer, given in place of a route's own. Its
// requests still meet the faults, the limiter and the log. Of several that
// match a request, the one loaded last is used.
type ResponseFixture struct {
	Route  string            `json:"route"`            // a path, as in [Fault.Route]
	Method string            `json:"method,omitempty"` // empty matches all, and GET matches HEAD too
	Query  map[string]string `json:"query,omitempty"`  // parameters that a request must have

	Status  int               `json:"status,omitempty"` // 200 by default
	Headers map[string]string `json:"headers,omitempty"`

	// At most one of these is the body. With none, an error is a problem document.
	Data json.RawMessage `json:"data,omitempty"` // JSON to send in the service's envelope
	Body json.RawMessage `json:"body,omitempty"` // JSON to send as it is
	Text string          `json:"text,omitempty"` // anything else; give Content-Type in Headers
}
