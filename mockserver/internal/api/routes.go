package api

import (
	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// Parameters are written as [parseParameters] reads them.
const (
	pageParams    = " limit cursor"
	crsValues     = "=EPSG:4326|EPSG:27700|EPSG:29902"
	pointParams   = " lng lon longitude lat crs" + crsValues + " easting northing gridref accuracy"
	scopeParams   = " geography[] release[] date"
	sourceParams  = " geography codeYear"
	filingParams  = " theme topic module"
	tierParam     = " tier=full|high|medium|low"
	countryParam  = " country=GB-ENG|GB-NIR|GB-SCT|GB-WLS"
	refusedParams = "conversion aggregate"

	areaPath = "/areas/{geography}/{release}/{code}"
	mapPath  = "/map-resources/{geography}/{release}"
)

// A subject is a group of routes, as the documentation shows them.
type subject struct {
	name   string
	routes []Route
}

var (
	subjects []subject
	routes   []Route // every operation of the service; the first that fits a path wins
)

// The table is set here because some of its handlers describe it.
func init() {
	subjects = []subject{
		{name: "Catalogue", routes: catalogueRoutes},
		{name: "Figures", routes: figureRoutes},
		{name: "Bulk files", routes: bulkRoutes},
		{name: "Places and points", routes: placeRoutes},
		{name: "Areas", routes: areaRoutes},
		{name: "Named locations", routes: locationRoutes},
		{name: "Boundaries", routes: boundaryRoutes},
		{name: "Crosswalks", routes: crosswalkRoutes},
		{name: "Maps", routes: mapRoutes},
		{name: "Terrain", routes: terrainRoutes},
		{name: "The service", routes: serviceRoutes},
	}
	for _, s := range subjects {
		for i := range s.routes {
			routes = append(routes, s.routes[i].prepare())
		}
	}
	moved := &Route{pattern: "/geographies", handle: movedTo("/v1/boundaries")}
	routes = append(routes, moved.prepare())
}

var catalogueRoutes = []Route{{
	pattern: "/measures", id: "listMeasures", about: "List or search the measures",
	handle: (*Call).listMeasures, data: []measureEntry{}, params: "q" + filingParams,
}, {
	pattern: "/measures/{measure}", id: "getMeasure", about: "A measure, with its dimensions, sources and periods",
	handle: (*Call).getMeasure, data: measureEntry{},
}, {
	pattern: "/datasets", id: "listDatasets", about: "The publishers' datasets",
	handle: (*Call).listDatasets, data: []datasetEntry{}, params: filingParams,
}, {
	pattern: "/datasets/{id}", id: "getDataset", about: "A dataset",
	handle: (*Call).getDataset, data: datasetEntry{},
}, {
	pattern: "/themes", id: "listThemes", about: "The themes and their topics",
	handle: (*Call).listThemes, data: []themeEntry{},
}, {
	pattern: "/modules", id: "listModules", about: "The bundles that datasets belong to",
	handle: (*Call).listModules, data: []moduleEntry{},
}, {
	pattern: "/attribution", id: "getAttribution", about: "The credits and licences of what you have used",
	handle: (*Call).getAttribution, data: attribution{},
	params: "dataset[] measure[] boundaryRelease[] crosswalk[] datasetId", dims: true,
}}

var figureRoutes = []Route{{
	pattern: "/data/{measure}", id: "getMeasureObservations", about: "Every area's figure for one period",
	handle: (*Call).listObservations, data: observationPage{}, files: files{content.CSV: nil, content.NDJSON: nil},
	params: "period place release include=area format=json|csv|ndjson units=source|canonical" +
		sourceParams + pageParams,
	refuses: refusedParams, dims: true, Class: PageClass,
}, {
	pattern: "/data/{measure}/value", id: "getMeasureValueForPlace", about: "The figure for a name, code or postcode",
	handle: (*Call).value, data: anyOf{placeValue{}, postcodeValue{}, aggregate{}, seriesBreakdown{}},
	params:  "place postcode period datasetId from crosswalk path" + sourceParams,
	refuses: refusedParams + " release", dims: true,
}, {
	pattern: "/data/{measure}/series", id: "getSourceExactMeasureSeries", about: "One area's figures through time",
	handle: (*Call).timeSeries,
	data:   anyOf{publishedSeries{}, convertedSeries{}, restatedSeries{}, analysisHead{}, seriesBreakdown{}},
	params: "place! datasetId to on" + sourceParams, refuses: refusedParams + " release", dims: true,
}, {
	pattern: "/data/{measure}/rankings", id: "getSourceExactMeasureRankings", about: "Areas in order of their figure",
	handle: (*Call).rankings, data: rankingPage{},
	params: "period order=desc|asc" + sourceParams + pageParams, refuses: refusedParams + " release", dims: true,
}, {
	pattern: "/data/{measure}/change", id: "getSourceExactMeasureChange", about: "Areas in order of their change",
	handle: (*Call).change, data: changePage{},
	params:  "startPeriod endPeriod by=absolute|relative order=desc|asc place" + sourceParams + pageParams,
	refuses: refusedParams + " release", dims: true,
}, {
	pattern: "/data/{measure}/compare", id: "compareSourceExactMeasureAreas", about: "The difference between two areas",
	handle: (*Call).compareAreas, data: areaComparison{},
	params: "baselinePlace! comparisonPlace! period" + sourceParams, refuses: refusedParams + " release", dims: true,
}, {
	pattern: "/data/{measure}/convert", id: "convertSourceExactMeasure", about: "Counts moved onto other areas",
	handle: (*Call).convertMeasure, data: conversionPage{},
	params: "period! geography! codeYear! crosswalk path" + pageParams, refuses: "release", dims: true,
}, {
	pattern: "/areas/{geography}/{code}/similar", id: "findSimilarAreas", about: "The areas with the closest figures",
	handle: (*Call).similarAreas, data: similarAreas{},
	params: "measures! period! limit method=zscore-euclidean|rank-euclidean",
}, {
	pattern: "/analysis-geographies", id: "listAnalysisGeographies", about: "The conversions that a series may use",
	handle: (*Call).listAnalyses, data: analysisList{}, params: "measure datasetId", dims: true,
}, {
	pattern: "/analysis:plan", id: "planAnalysis", about: "What such a conversion would do",
	handle: (*Call).planAnalysis, data: anyOf{analysisPlan{}, analysisHead{}},
	params: "measure! period! to! geography! codeYear! datasetId", dims: true,
}}

var bulkRoutes = []Route{{
	pattern: "/exports", id: "listBulkExports", about: "The index of exports, with their hashes",
	handle: (*Call).listExports, data: exportIndex{},
}, {
	pattern: "/exports/{id}", id: "downloadBulkExport", about: "One series on one geography, as a file",
	handle: (*Call).downloadExport, files: files{content.JSON: anyObject, content.CSV: nil, content.Parquet: nil},
	params: "format=json|csv|parquet", Class: downloadClass,
}, {
	pattern: "/data/{measure}/export", id: "downloadMeasure", about: "A whole measure as a file",
	handle: (*Call).downloadSeries, files: files{content.Parquet: nil, content.CSV: nil},
	params: "format=parquet|csv hash", Class: downloadClass,
}, {
	pattern: "/lookups", id: "listBulkLookups", about: "The index of reference tables",
	handle: (*Call).listLookups, data: lookupIndex{},
}, {
	pattern: "/lookups/{id}", id: "downloadBulkLookup", about: "A reference table",
	handle: (*Call).downloadLookup, files: files{content.CSV: nil, content.NDJSON: nil},
	params: "format=csv|ndjson", Class: downloadClass,
}}

var placeRoutes = []Route{{
	pattern: "/places", id: "resolvePlaces", about: "Search by name, code or postcode",
	handle: (*Call).searchPlaces, data: anyOf{placeSearch{}, areaSearch{}},
	params: "q! limit asOf geography release date" + countryParam,
}, {
	pattern: "/postcodes/{postcode}", id: "resolvePostcode", about: "Where a postcode is, and the areas that hold it",
	handle: (*Call).getPostcode, data: placedPostcode{}, params: "view=full|compact" + scopeParams, geographies: 3,
}, {
	pattern: "/postcodes:batch", id: "resolvePostcodes", about: "Where up to 100 postcodes are",
	handle: (*Call).postcodeBatch, body: files{content.JSON: postcodeList{}}, data: postcodeBatch{},
	params: "view=full|compact" + scopeParams, cost: 5, geographies: 3,
}, {
	pattern: "/areas:contains", id: "findContainingAreas", about: "The areas that hold a point",
	handle: (*Call).contains, data: containingAreas{}, params: "postcode" + pointParams + scopeParams, geographies: 3,
}, {
	pattern: "/areas:containsBatch", id: "findContainingAreasForPoints", about: "The areas that hold up to 100 points",
	handle: (*Call).containsBatch, body: files{content.JSON: pointList{}}, data: pointBatch{},
	params: "crs" + crsValues + " accuracy" + scopeParams, cost: 10, geographies: 1,
}, {
	pattern: "/areas:near", id: "findNearestAreas", about: "The areas nearest to a point",
	handle: (*Call).near, data: nearestAreas{}, params: "limit within" + pointParams + scopeParams, cost: 5,
}, {
	pattern: "/areas:intersects", id: "findAreasIntersectingBox", about: "The areas that meet a box",
	handle: (*Call).intersects, data: intersectionPage{},
	params: "bbox! geography! release" + tierParam + pageParams, cost: 10, Class: PageClass,
}, {
	pattern: "/coordinates:convert", id: "convertCoordinate", about: "A point in another reference system",
	handle: (*Call).convertCoordinates, data: convertedPoint{},
	params: "to" + crsValues + " gridrefDigits" + pointParams,
}}

var areaRoutes = []Route{{
	pattern: "/areas", id: "listAreas", about: "List the areas",
	handle: (*Call).listAreas, data: []areaEntry{}, params: "geography release" + pageParams, Class: PageClass,
}, {
	pattern: "/areas:validate", id: "validateAreaValues", about: "Check up to 500 codes or names",
	handle: (*Call).validateAreas, data: areaValidation{}, files: files{content.CSV: nil},
	params: "value[]! parent[] geography release format=json|csv", cost: 10,
}, {
	pattern: "/areas:validate", id: "validateAreaValuesPosted", about: "Check up to 250,000 codes or names",
	handle: (*Call).validateAreas, body: files{content.JSON: anyOf{column{}, rowList{}}, content.CSV: nil},
	data: areaValidation{}, params: "geography release", cost: 10,
}, {
	pattern: areaPath, id: "getArea", about: "An area",
	handle: ofArea((*Call).getArea), data: areaDetail{}, params: "include measure[] crosswalk[] datasetId", dims: true,
}, {
	pattern: areaPath + "/geometry", id: "getAreaGeometry", about: "An area's outline",
	handle: ofArea((*Call).areaGeometry), data: world.Feature[string, areaProperties]{}, params: tierParam,
}, {
	pattern: areaPath + "/parents", id: "getAreaParents", about: "The areas that an area lies in",
	handle: ofArea((*Call).areaParents), data: parentList{}, params: "depth",
}, {
	pattern: areaPath + "/children", id: "getAreaChildren", about: "The areas that lie in an area",
	handle: ofArea((*Call).areaChildren), data: childList{}, params: "depth childGeography",
}, {
	pattern: areaPath + "/children/geometry", id: "getAreaChildrenGeometry", about: "Its children's outlines",
	handle: ofArea((*Call).childGeometry), data: childFeatures{}, params: "childGeography" + tierParam, cost: 10,
}, {
	pattern: areaPath + "/relationships", id: "getAreaRelationships", about: "An area's links in every crosswalk",
	handle: ofArea((*Call).areaRelationships), data: relatives{},
}, {
	pattern: areaPath + "/history", id: "getAreaHistory", about: "The areas before and after an area",
	handle: ofArea((*Call).areaHistory), data: areaHistory{}, params: "depth",
}, {
	pattern: areaPath + "/neighbours", id: "getAreaNeighbours", about: "The areas that touch an area",
	handle: ofArea((*Call).areaNeighbours), data: neighbourList{}, params: "touches=edge|any", cost: 5,
}, {
	pattern: areaPath + "/overlap", id: "getAreaOverlap", about: "The ground that two areas share",
	handle: ofArea((*Call).areaOverlap), data: pairOverlap{}, params: "place!", cost: 5,
}}

var locationRoutes = []Route{{
	pattern: "/locations", id: "listNamedLocations", about: "Named groups of areas, such as counties",
	handle: (*Call).listLocations, data: []locationEntry{}, params: "q asOf" + pageParams,
}, {
	pattern: "/locations/alternatives", id: "getNamedLocationAlternatives", about: "The locations that share a name",
	handle: (*Call).locationAlternatives, data: alternativeList{}, params: "q!",
}, {
	pattern: "/locations/{id}", id: "getNamedLocation", about: "A location",
	handle: ofLocation((*Call).getLocation), data: locationDetail{}, params: "asOf include",
}, {
	pattern: "/locations/{id}/comparison", id: "compareNamedLocationMembership", about: "How its members have changed",
	handle: ofLocation((*Call).compareMembership), data: membershipChange{}, params: "from! to!",
}, {
	pattern: "/locations/{id}/geometry", id: "getNamedLocationGeometry", about: "A location's outline",
	handle: ofLocation((*Call).locationGeometry), data: world.Feature[string, locationProperties]{},
}, {
	pattern: "/locations/{id}/members", id: "getNamedLocationMembers", about: "A location's areas in one release",
	handle: ofLocation((*Call).locationMembers), data: anyOf{directMembers{}, indirectMembers{}},
	params: "release! geography via asOf",
}, {
	pattern: "/locations/{id}/parents", id: "getNamedLocationParents", about: "The areas that a location falls in",
	handle: ofLocation((*Call).locationParents), data: locationParentList{}, params: "geography! release! via",
}}

var boundaryRoutes = []Route{{
	pattern: "/boundaries", id: "listBoundaries", about: "The geographies",
	handle: (*Call).listBoundaries, data: []geographyEntry{},
}, {
	pattern: "/boundary-releases", id: "listBoundaryReleases", about: "Every release of every geography",
	handle: (*Call).listReleases, data: []releaseEntry{},
}, {
	pattern: "/boundary-releases/{geography}/{release}:join", id: "joinRowsToBoundaryRelease",
	about: "Attach your values to a release's areas", handle: (*Call).joinRows, body: rowsBody, data: rowJoin{},
	files: files{world.GeoJSONType: joinedFeatures{}}, params: "format=json|geojson" + tierParam, cost: 10,
}, {
	pattern: "/boundary-releases/{geography}/{release}", id: "getBoundaryRelease", about: "A release and its downloads",
	handle: (*Call).getRelease, data: releaseDetail{},
}, {
	pattern: "/boundary-releases:resolve", id: "resolveBoundaryReleaseForDate", about: "The release for a date",
	handle: (*Call).resolveRelease, data: resolvedRelease{}, params: "geography! date!" + countryParam,
}, {
	pattern: "/boundary-releases:compare", id: "compareBoundaryReleases", about: "How two releases differ",
	handle: (*Call).compareReleases, data: releaseComparison{}, params: "geography! from! to! limit",
}}

var crosswalkRoutes = []Route{{
	pattern: "/crosswalks", id: "listCrosswalks", about: "The mappings of codes between releases",
	handle: (*Call).listCrosswalks, data: []listedCrosswalk{},
}, {
	pattern: "/crosswalks/{id}:convert", id: "convertSuppliedCounts", about: "Move your counts through a crosswalk",
	handle: (*Call).convertRows, body: rowsBody, data: countConversion{},
	params: "semantics!=count weighting=area|population", cost: 10,
}, {
	pattern: "/crosswalks/{id}", id: "getCrosswalk", about: "A crosswalk's ends and method",
	handle: (*Call).getCrosswalk, data: crosswalkDetail{},
}, {
	pattern: "/crosswalks/{id}/records", id: "listCrosswalkRecords", about: "A crosswalk's rows",
	handle: (*Call).crosswalkRecords, data: []world.CrosswalkRecord{}, params: "source" + pageParams, Class: PageClass,
}, {
	pattern: "/translations", id: "translateAreaCode", about: "One code in another release",
	handle: (*Call).translations, data: translationList{},
	params: "from! code! to! purpose=membership|identity|apportion",
}, {
	pattern: "/relationships", id: "queryRelationships", about: "Ways to convert, or the areas that have links",
	handle: (*Call).relationships, data: anyOf{pathTargets{}, pathList{}, pathPlan{}, relationshipCoverage{}},
	params: "from to purpose operation measure datasetId geography release relation limit", dims: true,
}}

var mapRoutes = []Route{{
	pattern: "/map-resources", id: "listMapResources", about: "The releases that have tiles",
	handle: (*Call).listMapResources, data: []mapEntry{},
}, {
	pattern: mapPath + ".pmtiles", id: "getMapResourceArchive", about: "All of a release's tiles in one file",
	handle: (*Call).mapArchive, files: files{content.PMTiles: nil}, Class: downloadClass,
}, {
	pattern: mapPath, id: "getMapResource", about: "A release's zooms, files and hashes",
	handle: (*Call).getMapResource, data: mapDetail{},
}, {
	pattern: mapPath + "/tiles.json", id: "getMapResourceTileJson", about: "A release's TileJSON",
	handle: (*Call).tileJSON, data: tileSet{},
}, {
	pattern: mapPath + "/tiles/{z}/{x}/{y}.mvt", id: "getMapResourceTile", about: "A tile",
	handle: (*Call).tile, files: files{content.Tile: nil}, Class: TileClass,
}, {
	pattern: mapPath + "/features", id: "getMapResourceFeatures", about: "All of a release's outlines in one file",
	handle: (*Call).mapFeatures, files: files{content.Parquet: nil, world.GeoJSONType: anyObject},
	params: "tier!=full|high|medium|low format=geoparquet|geojson", Class: downloadClass,
}, {
	pattern: mapPath + "/join/{measure}", id: "getMapResourceJoin", about: "Figures by the ids of a tile's features",
	handle: (*Call).mapJoin, data: joinTable{}, files: files{content.Parquet: nil},
	params: "period! format=json|parquet" + sourceParams, dims: true,
}}

var terrainRoutes = []Route{{
	pattern: "/terrain", id: "getTerrainCatalogue", about: "The terrain products",
	handle: (*Call).listTerrain, data: terrainCatalogue{},
}, {
	pattern: "/terrain/{id}", id: "getTerrainProduct", about: "A terrain product",
	handle: (*Call).getTerrain, data: terrainProduct{},
}, {
	pattern: "/terrain/elevation/point", id: "getTerrainElevationPoint", about: "The ground's height; always a 503",
	handle: (*Call).elevation, data: anyObject, params: "x! y! interpolation=bilinear|nearest version",
}}

var serviceRoutes = []Route{{
	pattern: "/", id: "getRoot", about: "The service's name and main links",
	handle: (*Call).root, data: serviceRoot{},
}, {
	pattern: "/atlas-release", id: "getAtlasRelease", about: "The release that is being served",
	handle: (*Call).atlasRelease, data: atlasRelease{},
}, {
	pattern: "/openapi.yaml", id: "getOpenapiDescription", about: "The routes, as an OpenAPI document",
	handle: (*Call).openAPI, files: files{yamlType: nil},
}, {
	pattern: "/docs", id: "getDocumentation", about: "The routes, as a web page",
	handle: (*Call).docs, files: files{htmlType: nil},
}, {
	pattern: "/documents/{id}.json", id: "getEvidenceDocument", about: "A build report; empty in the mock",
	handle: (*Call).document, files: files{content.JSON: emptyFile{}},
}, {
	pattern: "/atlas-lookups/{id}.json", id: "getAtlasLookup", about: "A lookup of the website; empty in the mock",
	handle: (*Call).siteFile, files: files{content.JSON: emptyFile{}},
}, {
	pattern: "/atlas-pages/{id}.json", id: "getAtlasPage", about: "A page of the website; empty in the mock",
	handle: (*Call).siteFile, files: files{content.JSON: emptyFile{}},
}}
