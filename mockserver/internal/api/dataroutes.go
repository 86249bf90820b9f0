package api

const sourceParams = " geography codeYear conversion aggregate release"

// dataRoutes are the rows of [routes] for the catalogue, the figures and the bulk files.
var dataRoutes = []Route{
	{pattern: "/atlas-release", handle: (*Call).atlasRelease},
	{pattern: "/datasets", handle: (*Call).listDatasets, params: "theme topic module"},
	{pattern: "/datasets/{id}", handle: (*Call).getDataset},
	{pattern: "/measures", handle: (*Call).listMeasures, params: "q theme topic module"},
	{pattern: "/measures/{measure}", handle: (*Call).getMeasure},
	{pattern: "/themes", handle: (*Call).listThemes},
	{pattern: "/modules", handle: (*Call).listModules},
	{pattern: "/attribution", handle: (*Call).getAttribution, params: "dataset measure boundaryRelease crosswalk datasetId", dims: true},
	{pattern: "/data/{measure}", handle: (*Call).listObservations, params: "period place include format units" + sourceParams + pageParams, dims: true, Class: PageClass},
	{pattern: "/data/{measure}/series", handle: (*Call).timeSeries, params: "place datasetId to on" + sourceParams, dims: true},
	{pattern: "/data/{measure}/rankings", handle: (*Call).rankings, params: "period order" + sourceParams + pageParams, dims: true},
	{pattern: "/data/{measure}/value", handle: (*Call).value, params: "place postcode period datasetId from crosswalk path" + sourceParams, dims: true},
	{pattern: "/data/{measure}/change", handle: (*Call).change, params: "startPeriod endPeriod by order place" + sourceParams + pageParams, dims: true},
	{pattern: "/data/{measure}/compare", handle: (*Call).compareAreas, params: "baselinePlace comparisonPlace period" + sourceParams, dims: true},
	{pattern: "/data/{measure}/convert", handle: (*Call).convertMeasure, params: "period geography codeYear crosswalk path release" + pageParams, dims: true},
	{pattern: "/data/{measure}/export", handle: (*Call).downloadSeries, params: "format hash", dims: true, Class: downloadClass},
	{pattern: "/areas/{geography}/{code}/similar", handle: (*Call).similarAreas, params: "measures period limit method"},
	{pattern: "/analysis-geographies", handle: (*Call).listAnalyses, params: "measure datasetId", dims: true},
	{pattern: "/analysis:plan", handle: (*Call).planAnalysis, params: "measure period to geography codeYear datasetId", dims: true},
	{pattern: mapPath + "/join/{measure}", handle: (*Call).mapJoin, params: "period geography codeYear format", dims: true},
	{pattern: "/exports", handle: (*Call).listExports},
	{pattern: "/exports/{id}", handle: (*Call).downloadExport, params: "format", Class: downloadClass},
	{pattern: "/lookups", handle: (*Call).listLookups},
	{pattern: "/lookups/{id}", handle: (*Call).downloadLookup, params: "format", Class: downloadClass},
}
