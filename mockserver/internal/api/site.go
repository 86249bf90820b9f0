package api

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const htmlType = "text/html; charset=utf-8"

const docsHead = `<!doctype html>
<html lang="en-GB">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>` + serviceName + `</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; }
  body { max-width: 56rem; margin: 0 auto; padding: 1rem; font: 15px/1.5 system-ui, sans-serif; }
  nav { display: flex; flex-wrap: wrap; gap: .25rem 1rem; }
  h2 { margin-top: 2rem; }
  code { font: 13px ui-monospace, monospace; overflow-wrap: anywhere; }
  dt { padding-top: .5rem; border-top: 1px solid light-dark(#dfe3e9, #323945); }
  dt code { font-weight: bold; }
  dd { margin: 0 0 .5rem; }
  small { color: light-dark(#5d6878, #9aa5b5); }
  small code { margin-right: .5em; }
</style>
<h1>` + serviceName + `</h1>
<p>` + world.Note + ` <a href="openapi.yaml">The OpenAPI document</a> describes each answer.
<p>Under each route are its query parameters. <b>Bold</b> ones are required, and those with [] can be repeated.
`

// docs lists the routes by subject.
func (c *Call) docs() (*Reply, error) {
	page := []byte(docsHead + "<nav>\n")
	for i, s := range subjects {
		page = fmt.Appendf(page, "<a href=\"#subject-%d\">%s</a>\n", i+1, s.name)
	}
	page = append(page, "</nav>\n"...)
	for i, s := range subjects {
		page = fmt.Appendf(page, "<h2 id=\"subject-%d\">%s</h2>\n<dl>\n", i+1, s.name)
		for _, r := range s.routes {
			about := r.about + "."
			if c.tierLimit == 0 && (r.cost > 0 || r.geographies > 0) {
				about += " It costs " + r.costText() + "."
			}
			page = fmt.Appendf(page, "<dt id=%q><code>%s /v1%s</code>\n<dd>%s<br><small>%s</small>\n",
				r.id, r.method(), r.pattern, html.EscapeString(about), r.parametersHTML())
		}
		page = append(page, "</dl>\n"...)
	}
	return &Reply{Body: content.New(htmlType, append(page, "</html>\n"...))}, nil
}

func (r *Route) parametersHTML() string {
	items := each(r.parameters, func(p parameter) string {
		text := p.name
		if p.required {
			text = "<b>" + text + "</b>"
		}
		if p.repeats {
			text += "[]"
		}
		if p.values != nil {
			text += "=" + strings.Join(p.values, "|")
		}
		return "<code>" + text + "</code>"
	})
	if r.dims {
		items = append(items, "<code>dimensions[…]</code>")
	}
	return strings.Join(items, " ")
}

// costText says what the route costs in the Atlas profile.
func (r *Route) costText() string {
	text := "1 token"
	if r.cost > 1 {
		text = fmt.Sprint(r.cost, " tokens")
	}
	if r.geographies > 0 {
		text += " for each geography"
	}
	return text
}

var documents = strings.Fields(`analysis-geography-validation corrections geography-health geography-inventory
	measure-compatibility relationship-candidates relationship-repairs validation-report`)

func (c *Call) document() (*Reply, error) {
	id := c.vars["id"]
	measure, ok := strings.CutPrefix(id, "measure-")
	if !slices.Contains(documents, id) && (!ok || c.world.FindMeasure(measure) == nil) {
		return nil, notFound("There is no document %q.", id)
	}
	return c.siteFile()
}

type emptyFile struct {
	SchemaVersion int    `json:"schemaVersion"`
	ID            string `json:"id"`
	Note          string `json:"note"`
}

// siteFile stands in for a build report or a file of the Atlas's website, whose shapes are not promised.
func (c *Call) siteFile() (*Reply, error) {
	file := emptyFile{SchemaVersion: 1, ID: c.vars["id"], Note: "The mock leaves this file empty."}
	return &Reply{Body: content.New(content.JSON, content.EncodeJSON(file))}, nil
}
