package api

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// openAPI describes the route table: its paths, methods and parameters, but no responses.
func (c *Call) openAPI() (*Reply, error) {
	doc := []byte("openapi: 3.1.0\ninfo: {title: " + serviceName + ", version: 0.1.0}\nservers: [{url: /v1}]\npaths:\n")
	previous := ""
	for _, r := range routes {
		if r.pattern != previous {
			doc, previous = fmt.Appendf(doc, "  %q:\n", r.pattern), r.pattern
		}
		var parameters []string
		for _, variable := range pathVariable.FindAllStringSubmatch(r.pattern, -1) {
			parameters = append(parameters, fmt.Sprintf("{name: %q, in: path, required: true, schema: {type: string}}", variable[1]))
		}
		for name := range strings.FieldsSeq(r.params) {
			parameters = append(parameters, fmt.Sprintf("{name: %q, in: query, schema: {type: string}}", name))
		}
		doc = fmt.Appendf(doc, "    %s:\n      x-rate-limit-cost: %d\n      parameters: [%s]\n", strings.ToLower(r.method()), max(1, r.cost), strings.Join(parameters, ", "))
	}
	return &Reply{Body: content.New("application/yaml", doc)}, nil
}

var pathVariable = regexp.MustCompile(`\{(\w+)\}`)

func (c *Call) docs() (*Reply, error) {
	page := []byte(`<!doctype html><html lang="en"><title>` + serviceName + "</title><h1>" + serviceName + "</h1><p>" + world.Note + "<ul>\n")
	for _, r := range routes {
		page = fmt.Appendf(page, "<li><code>%s /v1%s</code> %s\n", r.method(), html.EscapeString(r.pattern), r.params)
	}
	return &Reply{Body: content.New("text/html; charset=utf-8", append(page, "</ul></html>\n"...))}, nil
}

var documents = strings.Fields(`analysis-geography-validation corrections geography-health geography-inventory
	measure-compatibility relationship-candidates relationship-repairs validation-report`)

func (c *Call) document() (*Reply, error) {
	id := c.vars["id"]
	if measure, ok := strings.CutPrefix(id, "measure-"); !slices.Contains(documents, id) && (!ok || c.world.FindMeasure(measure) == nil) {
		return nil, notFound("There is no document %q.", id)
	}
	return c.siteFile()
}

// siteFile stands in for a build report or a file of the Atlas's website, whose shapes are not promised.
func (c *Call) siteFile() (*Reply, error) {
	return &Reply{Body: content.New(content.JSON, content.EncodeJSON(struct {
		SchemaVersion int    `json:"schemaVersion"`
		ID            string `json:"id"`
		Note          string `json:"note"`
	}{1, c.vars["id"], "The mock leaves this file empty."}))}, nil
}
