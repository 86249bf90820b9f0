package api

import (
	"bytes"
	"reflect"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const yamlType = "application/yaml"

// files gives the media types of a body, each with its shape if it is JSON.
type files map[string]shape

// The bodies of requests.
type (
	postcodeList struct {
		Postcodes []string `json:"postcodes"`
	}
	pointList struct {
		Points []string `json:"points"`
	}
	rowList struct {
		Rows []postedRow `json:"rows"`
	}
	postedRow struct {
		Area   string `json:"area"`
		Parent string `json:"parent,omitempty"`
		Value  any    `json:"value,omitempty"`
	}
)

var rowsBody = files{content.JSON: rowList{}, content.CSV: nil}

// The parts of an OpenAPI document that the mock uses.
type (
	openAPIDocument struct {
		OpenAPI    string                          `yaml:"openapi"`
		Info       map[string]string               `yaml:"info"`
		Servers    []map[string]string             `yaml:"servers"`
		Security   []map[string][]string           `yaml:"security"`
		Tags       []map[string]string             `yaml:"tags"`
		Paths      map[string]map[string]operation `yaml:"paths"`
		Components struct {
			SecuritySchemes map[string]map[string]string `yaml:"securitySchemes,omitempty"`
			Headers         map[string]responseHeader    `yaml:"headers"`
			Responses       map[string]message           `yaml:"responses"`
			Schemas         map[string]*schema           `yaml:"schemas"`
		} `yaml:"components"`
	}
	operation struct {
		ID          string               `yaml:"operationId"`
		Summary     string               `yaml:"summary"`
		Description string               `yaml:"description,omitempty"`
		Tags        []string             `yaml:"tags,flow"`
		Cost        int                  `yaml:"x-rate-limit-cost,omitempty"`
		Parameters  []operationParameter `yaml:"parameters,omitempty"`
		RequestBody *message             `yaml:"requestBody,omitempty"`
		Responses   map[string]message   `yaml:"responses"`
	}
	operationParameter struct {
		Name     string  `yaml:"name"`
		In       string  `yaml:"in"`
		Required bool    `yaml:"required,omitempty"`
		Style    string  `yaml:"style,omitempty"`
		Explode  bool    `yaml:"explode,omitempty"`
		Schema   *schema `yaml:"schema,flow"`
	}
	// A message is a response or the body of a request.
	message struct {
		Ref         string                    `yaml:"$ref,omitempty"`
		Description string                    `yaml:"description,omitempty"`
		Required    bool                      `yaml:"required,omitempty"`
		Headers     map[string]responseHeader `yaml:"headers,omitempty"`
		Content     map[string]mediaType      `yaml:"content,omitempty"`
	}
	responseHeader struct {
		Ref         string  `yaml:"$ref,omitempty"`
		Description string  `yaml:"description,omitempty"`
		Schema      *schema `yaml:"schema,omitempty,flow"`
	}
	mediaType struct {
		Schema *schema `yaml:"schema,omitempty"`
	}
)

var headerMeanings = map[string]string{
	"RateLimit":             `The tokens left, r, and the seconds until the bucket is full, t: "default";r=599;t=1`,
	"RateLimit-Policy":      `The bucket's capacity, q, and the seconds that it takes to fill, w: "default";q=600;w=60`,
	"X-RateLimit-Limit":     "The bucket's capacity",
	"X-RateLimit-Remaining": "The units left",
	"X-RateLimit-Reset":     "The second, since 1970, from which the bucket can pay for the request",
	"Retry-After":           "The seconds to wait before trying again",
	"ETag":                  "Send it back in If-None-Match to get a 304 if nothing has changed",
	"Atlas-Release":         "The id of the release that answered",
	"X-Request-Id":          "The request's own id, or else a new one",
}

const aboutSchemas = "The operation ids and parameters are the service's. The schemas are the mock's, made from the " +
	"types of its answers, and are not the service's own: the service may send more members, or leave some out. "

var (
	atlasDocument  = sync.OnceValue(func() *content.Body { return describeRoutes(false) })
	tieredDocument = sync.OnceValue(func() *content.Body { return describeRoutes(true) })
)

func (c *Call) openAPI() (*Reply, error) {
	if c.tierLimit > 0 {
		return &Reply{Body: tieredDocument()}, nil
	}
	return &Reply{Body: atlasDocument()}, nil
}

// A describer makes the OpenAPI document of one profile.
type describer struct {
	schemaSet
	doc    openAPIDocument
	tiered bool
}

func describeRoutes(tiered bool) *content.Body {
	d := &describer{tiered: tiered}
	d.schemaSet = schemaSet{schemas: map[string]*schema{}, types: map[string]reflect.Type{}}
	d.doc = openAPIDocument{
		OpenAPI: "3.1.0",
		Info:    map[string]string{"title": serviceName, "version": "0.1.0", "description": aboutSchemas + world.Note},
		Servers: []map[string]string{{"url": "/v1"}},
		Paths:   map[string]map[string]operation{},
	}
	components := &d.doc.Components
	components.Schemas = d.schemas
	components.Headers = map[string]responseHeader{}
	problem, retry := d.content(files{content.Problem: Problem{}}), []string{"Retry-After"}
	if tiered {
		retry = append(retry, "X-RateLimit-Reset")
		d.doc.Security = []map[string][]string{{}, {"key": nil}, {"bearer": nil}}
		components.SecuritySchemes = map[string]map[string]string{
			"key":    {"type": "apiKey", "in": "header", "name": "X-API-Key"},
			"bearer": {"type": "http", "scheme": "bearer"},
		}
	}
	components.Responses = map[string]message{
		"NotModified": {Description: "The ETag in If-None-Match is still right", Headers: d.headers("ETag")},
		"Refused":     {Description: "Try again later", Headers: d.headers(retry...), Content: problem},
		"Problem":     {Description: "An RFC 9457 problem document", Headers: d.headers(), Content: problem},
	}
	for _, s := range subjects {
		d.doc.Tags = append(d.doc.Tags, map[string]string{"name": s.name})
		for _, r := range s.routes {
			if d.doc.Paths[r.pattern] == nil {
				d.doc.Paths[r.pattern] = map[string]operation{}
			}
			d.doc.Paths[r.pattern][strings.ToLower(r.method())] = d.operation(r, s.name)
		}
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.doc); err != nil {
		panic(err) // it holds only text and numbers
	}
	return content.New(yamlType, text.Bytes())
}

func (d *describer) operation(r Route, subject string) operation {
	op := operation{ID: r.id, Summary: r.about, Tags: []string{subject}, Responses: d.responses(r)}
	if !d.tiered {
		op.Cost = max(1, r.cost)
		op.Description = "It costs " + r.costText() + "."
	}
	if r.post {
		op.RequestBody = &message{Required: true, Content: d.content(r.body)}
	}
	add := func(in string, p parameter) {
		op.Parameters = append(op.Parameters,
			operationParameter{Name: p.name, In: in, Required: p.required, Schema: p.schema()})
	}
	for _, variable := range pathVariable.FindAllStringSubmatch(r.pattern, -1) {
		add("path", parameter{name: variable[1], required: true})
	}
	for _, p := range r.parameters {
		add("query", p)
	}
	if r.dims {
		op.Parameters = append(op.Parameters, operationParameter{
			Name: "dimensions", In: "query", Style: "deepObject", Explode: true, Schema: d.of(map[string]string{}),
		})
	}
	return op
}

func (d *describer) responses(r Route) map[string]message {
	shared := func(name string) message { return message{Ref: "#/components/responses/" + name} }
	responses := map[string]message{"429": shared("Refused"), "503": shared("Refused"), "default": shared("Problem")}
	ok := message{Description: r.about, Headers: d.headers(), Content: d.content(r.files)}
	if r.data != nil {
		wrapped := d.object(reflect.TypeFor[envelope]())
		wrapped.Properties["data"] = d.of(r.data)
		ok.Content[content.JSON] = mediaType{Schema: wrapped}
	}
	if !r.post {
		ok.Headers, responses["304"] = d.headers("ETag"), shared("NotModified")
	}
	responses["200"] = ok
	if r.Class == TileClass {
		responses["204"] = message{Description: "The tile is empty", Headers: d.headers()}
	}
	for name := range r.files {
		if (&content.Body{MediaType: name}).TakesRanges() {
			responses["206"] = message{
				Description: "The bytes that Range asked for", Headers: ok.Headers,
				Content: d.content(files{name: nil}),
			}
			responses["416"] = message{Description: "The range is beyond the file", Headers: ok.Headers}
		}
	}
	return responses
}

func (d *describer) content(bodies files) map[string]mediaType {
	described := map[string]mediaType{}
	for name, s := range bodies {
		name, _, isText := strings.Cut(name, "; charset")
		switch {
		case s != nil:
			described[name] = mediaType{Schema: d.of(s)}
		case isText || name == yamlType:
			described[name] = mediaType{Schema: d.of("")}
		default:
			described[name] = mediaType{}
		}
	}
	return described
}

// headers returns the headers of every answer, and some more.
func (d *describer) headers(more ...string) map[string]responseHeader {
	names := []string{"RateLimit", "RateLimit-Policy"}
	if d.tiered {
		names = []string{"X-RateLimit-Limit", "X-RateLimit-Remaining"}
	}
	headers := map[string]responseHeader{}
	for _, name := range append(append(names, "Atlas-Release", "X-Request-Id"), more...) {
		value := d.of("")
		if name == "Retry-After" || strings.HasPrefix(name, "X-RateLimit") {
			value = d.of(0)
		}
		d.doc.Components.Headers[name] = responseHeader{Description: headerMeanings[name], Schema: value}
		headers[name] = responseHeader{Ref: "#/components/headers/" + name}
	}
	return headers
}
