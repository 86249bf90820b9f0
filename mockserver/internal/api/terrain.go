package api

import (
	"net/http"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// The service lists the terrain products that it plans, and has the data for none.

type terrainProduct struct {
	ID               string       `json:"id"`
	Label            string       `json:"label"`
	Kind             string       `json:"kind"`
	Measurement      string       `json:"measurement"`
	Unit             string       `json:"unit"`
	Availability     availability `json:"availability"`
	IntendedCoverage countryList  `json:"intendedCoverage"`
	DependsOn        []string     `json:"dependsOn,omitempty"`
}

func terrainProducts() []terrainProduct {
	const ground = "terrain-elevation"
	product := func(id, label, kind, measurement, unit string, dependsOn ...string) terrainProduct {
		unpublished := availability{Status: "not-published", Reason: "There is no terrain data yet."}
		return terrainProduct{
			ID: id, Label: label, Kind: kind, Measurement: measurement, Unit: unit, Availability: unpublished,
			IntendedCoverage: countryList{world.WholeUK}, DependsOn: dependsOn,
		}
	}
	return []terrainProduct{
		product(ground, "Bare-earth elevation", "raster", "The height of the ground.", "metres"),
		product("surface-elevation", "Surface elevation", "raster",
			"The height of the ground and all that stands on it.", "metres"),
		product("terrain-slope", "Terrain slope", "raster", "How steep the ground is.", "degrees", ground),
		product("terrain-aspect", "Terrain aspect", "raster", "Which way the ground faces.", "degrees", ground),
		product("terrain-contours", "Terrain contours", "vector", "Lines that join ground of one height.", "metres",
			ground),
		product("terrain-hillshade", "Terrain hillshade", "raster", "Shading that shows relief.", "relative intensity",
			ground),
	}
}

type terrainCatalogue struct {
	SchemaVersion           int              `json:"schemaVersion"`
	ContentHash             string           `json:"contentHash"`
	PublicationRequirements emptyList        `json:"publicationRequirements"`
	Products                []terrainProduct `json:"products"`
}

func (c *Call) listTerrain() (*Reply, error) {
	products := terrainProducts()
	return c.ok(terrainCatalogue{
		SchemaVersion: 1,
		ContentHash:   content.HashOf(content.CompactJSON(products)).String(),
		Products:      products,
	})
}

func (c *Call) getTerrain() (*Reply, error) {
	for _, product := range terrainProducts() {
		if product.ID == c.vars["id"] {
			return c.ok(product)
		}
	}
	return nil, notFound("There is no terrain product %q.", c.vars["id"])
}

func (c *Call) elevation() (*Reply, error) {
	if _, ok := decimals(c.query.Get("x"), c.query.Get("y")); !ok {
		return nil, NewProblem(http.StatusBadRequest, "Invalid Terrain Point",
			"x and y must be metres on the British grid.")
	}
	if _, err := c.choice("interpolation", "bilinear", "nearest"); err != nil {
		return nil, NewProblem(http.StatusBadRequest, "Invalid Interpolation",
			"interpolation must be bilinear or nearest.")
	}
	return nil, NewProblem(http.StatusServiceUnavailable, "Terrain Data Unavailable",
		"The service has no terrain data.")
}
