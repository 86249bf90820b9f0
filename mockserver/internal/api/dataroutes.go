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
	{pattern: "/attribution"},
	{pattern: "/data/{measure}", handle: (*Call).listObservations, params: "period place include format units" + sourceParams + pageParams, dims: true, Class: PageClass},
	{pattern: "/data/{measure}/series", handle: (*Call).timeSeries, params: "place datasetId to on" + sourceParams, dims: true},
	{pattern: "/data/{measure}/rankings", handle: (*Call).rankings, params: "period order" + sourceParams + pageParams, dims: true},
	{pattern: "/data/{measure}/value", handle: (*Call).value, params: "place postcode period datasetId from crosswalk path" + sourceParams, dims: true},
	{pattern: "/data/{measure}/change"},
	{pattern: "/data/{measure}/compare"},
	{pattern: "/data/{measure}/convert"},
	{pattern: "/data/{measure}/export", handle: (*Call).downloadSeries, params: "format hash", dims: true, Class: downloadClass},
	{pattern: "/areas/{geography}/{code}/similar"},
	{pattern: "/analysis-geographies"},
	{pattern: "/analysis:plan"},
	{pattern: mapPath + "/join/{measure}", handle: (*Call).mapJoin, params: "period geography codeYear format", dims: true},
	{pattern: "/exports", handle: (*Call).listExports},
	{pattern: "/exports/{id}", handle: (*Call).downloadExport, params: "format", Class: downloadClass},
	{pattern: "/lookups", handle: (*Call).listLookups},
	{pattern: "/lookups/{id}", handle: (*Call).downloadLookup, params: "format", Class: downloadClass},
}
