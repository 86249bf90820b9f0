package routes

// table has every path of the service. The first row that matches is taken, so
// a literal stands before a placeholder that would also match it.
var table = []Route{
	// The service and its catalogue.
	{Pattern: "/"},
	{Pattern: "/openapi.yaml"},
	{Pattern: "/docs"},
	{Pattern: "/atlas-release"},
	{Pattern: "/datasets"},
	{Pattern: "/datasets/{dataset}"},
	{Pattern: "/measures"},
	{Pattern: "/measures/{measure}"},
	{Pattern: "/themes"},
	{Pattern: "/modules"},
	{Pattern: "/attribution"},
	{Pattern: "/documents/{document}.json"},
	{Pattern: "/atlas-lookups/{lookup}.json"},
	{Pattern: "/atlas-pages/{page}.json"},

	// Figures.
	{Pattern: "/data/{measure}", LargestPage: 500},
	{Pattern: "/data/{measure}/series"},
	{Pattern: "/data/{measure}/rankings", LargestPage: 500},
	{Pattern: "/data/{measure}/value"},
	{Pattern: "/data/{measure}/change", LargestPage: 500},
	{Pattern: "/data/{measure}/compare"},
	{Pattern: "/data/{measure}/convert", LargestPage: 500},
	{Pattern: "/data/{measure}/export", Download: true},
	{Pattern: "/areas/{geography}/{code}/similar"},
	{Pattern: "/analysis-geographies"},
	{Pattern: "/analysis:plan"},

	// Boundaries.
	{Pattern: "/boundaries"},
	{Pattern: "/boundary-releases"},
	{Pattern: "/boundary-releases:resolve"},
	{Pattern: "/boundary-releases:compare"},
	{Pattern: "/boundary-releases/{geography}/{release}:join", tokens: 10},
	{Pattern: "/boundary-releases/{geography}/{release}"},

	// Places, postcodes and areas.
	{Pattern: "/places"},
	{Pattern: "/postcodes/{postcode}", geographies: 3},
	{Pattern: "/postcodes:batch", tokens: 5, geographies: 3},
	{Pattern: "/areas", LargestPage: 500},
	{Pattern: "/areas:contains", geographies: 3},
	{Pattern: "/areas:containsBatch", tokens: 10, geographies: 1},
	{Pattern: "/areas:near", tokens: 5},
	{Pattern: "/areas:intersects", tokens: 10, LargestPage: 1000},
	{Pattern: "/areas:validate", tokens: 10},
	{Pattern: "/areas/{geography}/{release}/{code}"},
	{Pattern: "/areas/{geography}/{release}/{code}/geometry"},
	{Pattern: "/areas/{geography}/{release}/{code}/relationships"},
	{Pattern: "/areas/{geography}/{release}/{code}/parents"},
	{Pattern: "/areas/{geography}/{release}/{code}/children"},
	{Pattern: "/areas/{geography}/{release}/{code}/children/geometry", tokens: 10},
	{Pattern: "/areas/{geography}/{release}/{code}/history"},
	{Pattern: "/areas/{geography}/{release}/{code}/neighbours", tokens: 5},
	{Pattern: "/areas/{geography}/{release}/{code}/overlap", tokens: 5},
	{Pattern: "/coordinates:convert"},

	// Named locations.
	{Pattern: "/locations", LargestPage: 500},
	{Pattern: "/locations/alternatives"},
	{Pattern: "/locations/{location}"},
	{Pattern: "/locations/{location}/comparison"},
	{Pattern: "/locations/{location}/geometry"},
	{Pattern: "/locations/{location}/members"},
	{Pattern: "/locations/{location}/parents"},

	// Crosswalks.
	{Pattern: "/crosswalks"},
	{Pattern: "/crosswalks/{crosswalk}:convert", tokens: 10},
	{Pattern: "/crosswalks/{crosswalk}"},
	{Pattern: "/crosswalks/{crosswalk}/records", LargestPage: 500},
	{Pattern: "/translations"},
	{Pattern: "/relationships"},

	// Maps.
	{Pattern: "/map-resources"},
	{Pattern: "/map-resources/{geography}/{release}.pmtiles", Download: true},
	{Pattern: "/map-resources/{geography}/{release}"},
	{Pattern: "/map-resources/{geography}/{release}/tiles.json"},
	{Pattern: "/map-resources/{geography}/{release}/tiles/{z}/{x}/{y}.mvt"},
	{Pattern: "/map-resources/{geography}/{release}/features", Download: true, Slow: true},
	{Pattern: "/map-resources/{geography}/{release}/join/{measure}"},

	// Bulk files and terrain.
	{Pattern: "/exports"},
	{Pattern: "/exports/{export}", Download: true},
	{Pattern: "/lookups"},
	{Pattern: "/lookups/{lookup}", Download: true},
	{Pattern: "/terrain"},
	{Pattern: "/terrain/{terrain}"},
	{Pattern: "/terrain/elevation/point"},
}
