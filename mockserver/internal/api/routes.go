package api

import "slices"

const (
	pageParams  = " limit cursor"
	scopeParams = " geography release date"
	areaPath    = "/areas/{geography}/{release}/{code}"
	mapPath     = "/map-resources/{geography}/{release}"
)

// routes lists every operation of the service. The first that fits a path wins.
// One with no handler is charged as the service would, and answered with 501.
var routes = slices.Concat(dataRoutes, []Route{
	// The service's own.
	{pattern: "/", handle: (*Call).root},
	{pattern: "/openapi.yaml"},
	{pattern: "/docs"},
	{pattern: "/documents/{id}.json"},
	{pattern: "/atlas-lookups/{id}.json"},
	{pattern: "/atlas-pages/{id}.json"},

	// Boundaries.
	{pattern: "/boundaries", handle: (*Call).listBoundaries},
	{pattern: "/geographies", handle: movedTo("/v1/boundaries")},
	{pattern: "/boundary-releases", handle: (*Call).listReleases},
	{pattern: "/boundary-releases/{geography}/{release}:join", post: true, cost: 10},
	{pattern: "/boundary-releases/{geography}/{release}", handle: (*Call).getRelease},
	{pattern: "/boundary-releases:resolve"},
	{pattern: "/boundary-releases:compare"},

	// Places, postcodes and areas.
	{pattern: "/places", handle: (*Call).searchPlaces, params: "q limit asOf geography release date country"},
	{pattern: "/postcodes/{postcode}", handle: (*Call).getPostcode, params: "view" + scopeParams, geographies: 3},
	{pattern: "/postcodes:batch", post: true, handle: (*Call).postcodeBatch, params: "view" + scopeParams, cost: 5, geographies: 3},
	{pattern: "/areas", handle: (*Call).listAreas, params: "geography release" + pageParams, Class: PageClass},
	{pattern: "/areas:contains", handle: (*Call).contains, params: "lng lon longitude lat crs easting northing gridref accuracy postcode" + scopeParams, geographies: 3},
	{pattern: "/areas:containsBatch", post: true, handle: (*Call).containsBatch, params: "crs accuracy" + scopeParams, cost: 10, geographies: 1},
	{pattern: "/areas:intersects", handle: (*Call).intersects, params: "bbox geography release tier" + pageParams, cost: 10, Class: PageClass},
	{pattern: areaPath, handle: (*Call).getArea, params: "include measure crosswalk datasetId"},
	{pattern: areaPath + "/geometry", handle: (*Call).areaGeometry, params: "tier"},
	{pattern: areaPath + "/parents", handle: (*Call).areaParents, params: "depth"},
	{pattern: areaPath + "/children", handle: (*Call).areaChildren, params: "depth childGeography"},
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
	{pattern: "/crosswalks", handle: (*Call).listCrosswalks},
	{pattern: "/crosswalks/{id}:convert", post: true, cost: 10},
	{pattern: "/crosswalks/{id}", handle: (*Call).getCrosswalk},
	{pattern: "/crosswalks/{id}/records", handle: (*Call).crosswalkRecords, params: "source" + pageParams, Class: PageClass},
	{pattern: "/translations"},
	{pattern: "/relationships"},

	// Maps.
	{pattern: "/map-resources", handle: (*Call).listMapResources},
	{pattern: mapPath + ".pmtiles", handle: (*Call).mapArchive, Class: downloadClass},
	{pattern: mapPath, handle: (*Call).getMapResource},
	{pattern: mapPath + "/tiles.json", handle: (*Call).tileJSON},
	{pattern: mapPath + "/tiles/{z}/{x}/{y}.mvt", handle: (*Call).tile, Class: TileClass},
	{pattern: mapPath + "/features", handle: (*Call).mapFeatures, params: "tier format", Class: downloadClass},

	// Terrain.
	{pattern: "/terrain"},
	{pattern: "/terrain/{id}"},
	{pattern: "/terrain/elevation/point"},
})
