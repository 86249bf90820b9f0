package mockserver

const (
	pageParams   = " limit cursor"
	sourceParams = " geography codeYear conversion aggregate release"
	scopeParams  = " geography release date"
	areaPath     = "/areas/{geography}/{release}/{code}"
	mapPath      = "/map-resources/{geography}/{release}"
)

// routes lists every operation of the service. The first that fits a path wins.
// One with no handler is charged as the service would, and answered with 501.
var routes = []route{
	// Service and catalogue.
	{pattern: "/", handle: (*call).root},
	{pattern: "/atlas-release", handle: (*call).atlasRelease},
	{pattern: "/datasets", handle: (*call).listDatasets, params: "theme topic module"},
	{pattern: "/datasets/{id}", handle: (*call).getDataset},
	{pattern: "/measures", handle: (*call).listMeasures, params: "q theme topic module"},
	{pattern: "/measures/{measure}", handle: (*call).getMeasure},
	{pattern: "/openapi.yaml"},
	{pattern: "/docs"},
	{pattern: "/themes"},
	{pattern: "/modules"},
	{pattern: "/attribution"},
	{pattern: "/documents/{id}.json"},
	{pattern: "/atlas-lookups/{id}.json"},
	{pattern: "/atlas-pages/{id}.json"},

	// Data.
	{pattern: "/data/{measure}", handle: (*call).listObservations, params: "period place include format units" + sourceParams + pageParams, dims: true, class: pageClass},
	{pattern: "/data/{measure}/series", handle: (*call).timeSeries, params: "place datasetId to on" + sourceParams, dims: true},
	{pattern: "/data/{measure}/rankings", handle: (*call).rankings, params: "period order" + sourceParams + pageParams, dims: true},
	{pattern: "/data/{measure}/value", handle: (*call).value, params: "place postcode period datasetId from crosswalk path" + sourceParams, dims: true},
	{pattern: "/data/{measure}/change"},
	{pattern: "/data/{measure}/compare"},
	{pattern: "/data/{measure}/convert"},
	{pattern: "/data/{measure}/export", class: downloadClass},
	{pattern: "/areas/{geography}/{code}/similar"},
	{pattern: "/analysis-geographies"},
	{pattern: "/analysis:plan"},

	// Boundaries.
	{pattern: "/boundaries", handle: (*call).listBoundaries},
	{pattern: "/geographies", handle: movedTo("/v1/boundaries")},
	{pattern: "/boundary-releases", handle: (*call).listReleases},
	{pattern: "/boundary-releases/{geography}/{release}:join", post: true, cost: 10},
	{pattern: "/boundary-releases/{geography}/{release}", handle: (*call).getRelease},
	{pattern: "/boundary-releases:resolve"},
	{pattern: "/boundary-releases:compare"},

	// Places, postcodes and areas.
	{pattern: "/places", handle: (*call).searchPlaces, params: "q limit asOf geography release date country"},
	{pattern: "/postcodes/{postcode}", handle: (*call).getPostcode, params: "view" + scopeParams, geographies: 3},
	{pattern: "/postcodes:batch", post: true, handle: (*call).postcodeBatch, params: "view" + scopeParams, cost: 5, geographies: 3},
	{pattern: "/areas", handle: (*call).listAreas, params: "geography release" + pageParams, class: pageClass},
	{pattern: "/areas:contains", handle: (*call).contains, params: "lng lon longitude lat crs easting northing gridref accuracy postcode" + scopeParams, geographies: 3},
	{pattern: "/areas:containsBatch", post: true, handle: (*call).containsBatch, params: "crs accuracy" + scopeParams, cost: 10, geographies: 1},
	{pattern: "/areas:intersects", handle: (*call).intersects, params: "bbox geography release tier" + pageParams, cost: 10, class: pageClass},
	{pattern: areaPath, handle: (*call).getArea, params: "include measure crosswalk datasetId"},
	{pattern: areaPath + "/geometry", handle: (*call).areaGeometry, params: "tier"},
	{pattern: areaPath + "/parents", handle: (*call).areaParents, params: "depth"},
	{pattern: areaPath + "/children", handle: (*call).areaChildren, params: "depth childGeography"},
	{pattern: areaPath + "/children/geometry", cost: 10},
	{pattern: areaPath + "/relationships"},
	{pattern: areaPath + "/history"},
	{pattern: areaPath + "/neighbours", cost: 5},
	{pattern: areaPath + "/overlap", cost: 5},
	{pattern: "/areas:near", cost: 5},
	{pattern: "/areas:validate", cost: 10},
	{pattern: "/areas:validate", post: true, cost: 10},
	{pattern: "/coordinates:convert"},

	// Named locations.
	{pattern: "/locations"},
	{pattern: "/locations/alternatives"},
	{pattern: "/locations/{id}"},
	{pattern: "/locations/{id}/comparison"},
	{pattern: "/locations/{id}/geometry"},
	{pattern: "/locations/{id}/members"},
	{pattern: "/locations/{id}/parents"},

	// Crosswalks.
	{pattern: "/crosswalks", handle: (*call).listCrosswalks},
	{pattern: "/crosswalks/{id}:convert", post: true, cost: 10},
	{pattern: "/crosswalks/{id}", handle: (*call).getCrosswalk},
	{pattern: "/crosswalks/{id}/records", handle: (*call).crosswalkRecords, params: "source" + pageParams, class: pageClass},
	{pattern: "/translations"},
	{pattern: "/relationships"},

	// Maps.
	{pattern: "/map-resources", handle: (*call).listMapResources},
	{pattern: mapPath + ".pmtiles", handle: (*call).mapArchive, class: downloadClass},
	{pattern: mapPath, handle: (*call).getMapResource},
	{pattern: mapPath + "/tiles.json", handle: (*call).tileJSON},
	{pattern: mapPath + "/tiles/{z}/{x}/{y}.mvt", handle: (*call).tile, class: tileClass},
	{pattern: mapPath + "/features", handle: (*call).mapFeatures, params: "tier format", class: downloadClass},
	{pattern: mapPath + "/join/{measure}", handle: (*call).mapJoin, params: "period geography codeYear format", dims: true},

	// Bulk files and terrain.
	{pattern: "/exports", handle: (*call).listExports},
	{pattern: "/exports/{id}", handle: (*call).downloadExport, params: "format", class: downloadClass},
	{pattern: "/lookups", handle: (*call).listLookups},
	{pattern: "/lookups/{id}", handle: (*call).downloadLookup, params: "format", class: downloadClass},
	{pattern: "/terrain"},
	{pattern: "/terrain/{id}"},
	{pattern: "/terrain/elevation/point"},
}
