package api

import (
	"slices"
)

const (
	pageParams  = " limit cursor"
	pointParams = " lng lon longitude lat crs easting northing gridref accuracy"
	scopeParams = " geography release date"
	areaPath    = "/areas/{geography}/{release}/{code}"
	mapPath     = "/map-resources/{geography}/{release}"
)

// routes lists every operation of the service. The first that fits a path wins.
var routes []Route

// The table is set here because some of its handlers describe it.
func init() { routes = slices.Concat(dataRoutes, geographyRoutes) }

var geographyRoutes = []Route{
	// The service's own.
	{pattern: "/", handle: (*Call).root},
	{pattern: "/openapi.yaml", handle: (*Call).openAPI},
	{pattern: "/docs", handle: (*Call).docs},
	{pattern: "/documents/{id}.json", handle: (*Call).document},
	{pattern: "/atlas-lookups/{id}.json", handle: (*Call).siteFile},
	{pattern: "/atlas-pages/{id}.json", handle: (*Call).siteFile},

	// Boundaries.
	{pattern: "/boundaries", handle: (*Call).listBoundaries},
	{pattern: "/geographies", handle: movedTo("/v1/boundaries")},
	{pattern: "/boundary-releases", handle: (*Call).listReleases},
	{pattern: "/boundary-releases/{geography}/{release}:join", post: true, handle: (*Call).joinRows, params: "format tier", cost: 10},
	{pattern: "/boundary-releases/{geography}/{release}", handle: (*Call).getRelease},
	{pattern: "/boundary-releases:resolve", handle: (*Call).resolveRelease, params: "geography date country"},
	{pattern: "/boundary-releases:compare", handle: (*Call).compareReleases, params: "geography from to limit"},

	// Places, postcodes and areas.
	{pattern: "/places", handle: (*Call).searchPlaces, params: "q limit asOf geography release date country"},
	{pattern: "/postcodes/{postcode}", handle: (*Call).getPostcode, params: "view" + scopeParams, geographies: 3},
	{pattern: "/postcodes:batch", post: true, handle: (*Call).postcodeBatch, params: "view" + scopeParams, cost: 5, geographies: 3},
	{pattern: "/areas", handle: (*Call).listAreas, params: "geography release" + pageParams, Class: PageClass},
	{pattern: "/areas:contains", handle: (*Call).contains, params: "postcode" + pointParams + scopeParams, geographies: 3},
	{pattern: "/areas:containsBatch", post: true, handle: (*Call).containsBatch, params: "crs accuracy" + scopeParams, cost: 10, geographies: 1},
	{pattern: "/areas:intersects", handle: (*Call).intersects, params: "bbox geography release tier" + pageParams, cost: 10, Class: PageClass},
	{pattern: areaPath, handle: ofArea((*Call).getArea), params: "include measure crosswalk datasetId", dims: true},
	{pattern: areaPath + "/geometry", handle: ofArea((*Call).areaGeometry), params: "tier"},
	{pattern: areaPath + "/parents", handle: ofArea((*Call).areaParents), params: "depth"},
	{pattern: areaPath + "/children", handle: ofArea((*Call).areaChildren), params: "depth childGeography"},
	{pattern: areaPath + "/children/geometry", handle: ofArea((*Call).childGeometry), params: "tier childGeography", cost: 10},
	{pattern: areaPath + "/relationships", handle: ofArea((*Call).areaRelationships)},
	{pattern: areaPath + "/history", handle: ofArea((*Call).areaHistory), params: "depth"},
	{pattern: areaPath + "/neighbours", handle: ofArea((*Call).areaNeighbours), params: "touches", cost: 5},
	{pattern: areaPath + "/overlap", handle: ofArea((*Call).areaOverlap), params: "place", cost: 5},
	{pattern: "/areas:near", handle: (*Call).near, params: "limit within" + pointParams + scopeParams, cost: 5},
	{pattern: "/areas:validate", handle: (*Call).validateAreas, params: "value parent geography release format", cost: 10},
	{pattern: "/areas:validate", post: true, handle: (*Call).validateAreas, params: "geography release", cost: 10},
	{pattern: "/coordinates:convert", handle: (*Call).convertCoordinates, params: "to gridrefDigits" + pointParams},

	// Named locations.
	{pattern: "/locations", handle: (*Call).listLocations, params: "q asOf" + pageParams},
	{pattern: "/locations/alternatives", handle: (*Call).locationAlternatives, params: "q"},
	{pattern: "/locations/{id}", handle: ofLocation((*Call).getLocation), params: "asOf include"},
	{pattern: "/locations/{id}/comparison", handle: ofLocation((*Call).compareMembership), params: "from to"},
	{pattern: "/locations/{id}/geometry", handle: ofLocation((*Call).locationGeometry)},
	{pattern: "/locations/{id}/members", handle: ofLocation((*Call).locationMembers), params: "release geography via asOf"},
	{pattern: "/locations/{id}/parents", handle: ofLocation((*Call).locationParents), params: "geography release via"},

	// Crosswalks.
	{pattern: "/crosswalks", handle: (*Call).listCrosswalks},
	{pattern: "/crosswalks/{id}:convert", post: true, handle: (*Call).convertRows, params: "semantics weighting", cost: 10},
	{pattern: "/crosswalks/{id}", handle: (*Call).getCrosswalk},
	{pattern: "/crosswalks/{id}/records", handle: (*Call).crosswalkRecords, params: "source" + pageParams, Class: PageClass},
	{pattern: "/translations", handle: (*Call).translations, params: "from code to purpose"},
	{pattern: "/relationships", handle: (*Call).relationships, params: "from to purpose operation measure datasetId geography release relation limit", dims: true},

	// Maps.
	{pattern: "/map-resources", handle: (*Call).listMapResources},
	{pattern: mapPath + ".pmtiles", handle: (*Call).mapArchive, Class: downloadClass},
	{pattern: mapPath, handle: (*Call).getMapResource},
	{pattern: mapPath + "/tiles.json", handle: (*Call).tileJSON},
	{pattern: mapPath + "/tiles/{z}/{x}/{y}.mvt", handle: (*Call).tile, Class: TileClass},
	{pattern: mapPath + "/features", handle: (*Call).mapFeatures, params: "tier format", Class: downloadClass},

	// Terrain.
	{pattern: "/terrain", handle: (*Call).listTerrain},
	{pattern: "/terrain/{id}", handle: (*Call).getTerrain},
	{pattern: "/terrain/elevation/point", handle: (*Call).elevation, params: "x y interpolation version"},
}
