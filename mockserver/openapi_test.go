package mockserver_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/atlasgo/atlas-go/mockserver"
)

// An openAPI is a mock's own description, which checks the requests and answers that pass through it.
type openAPI struct {
	Paths      map[string]map[string]*describedOperation
	Components struct {
		Headers   map[string]struct{ Schema *jsonschema.Schema }
		Responses map[string]describedMessage
		Schemas   map[string]*jsonschema.Schema
	}

	t    *testing.T
	next http.RoundTripper
	// succeeded holds the requests that got a 200, by operation.
	succeeded map[*describedOperation][]*http.Request
}

type describedOperation struct {
	OperationID string
	Parameters  []describedParameter
	RequestBody describedMessage
	Responses   map[string]describedMessage

	path *regexp.Regexp
}

type describedParameter struct {
	Name, In string
	Required bool
	Schema   *jsonschema.Schema
}

type describedMessage struct {
	Ref     string `json:"$ref"`
	Headers map[string]struct{}
	Content map[string]struct{ Schema *jsonschema.Schema }
}

// withOpenAPI returns a mock whose every answer must fit its OpenAPI document, with no member left undescribed.
func (m mock) withOpenAPI() (mock, *openAPI) {
	var tree any
	require.NoError(m.t, yaml.Unmarshal(m.ok("openapi.yaml").body, &tree))
	text, err := json.Marshal(tree)
	require.NoError(m.t, err)
	text = bytes.ReplaceAll(text, []byte("#/components/schemas/"), []byte("#/$defs/"))

	doc := &openAPI{t: m.t, next: m.client.Transport, succeeded: map[*describedOperation][]*http.Request{}}
	require.NoError(m.t, json.Unmarshal(text, doc))
	variable := regexp.MustCompile(`\\\{\w+\\\}`)
	for path, methods := range doc.Paths {
		for _, op := range methods {
			op.path = regexp.MustCompile("^/v1" + variable.ReplaceAllString(regexp.QuoteMeta(path), "[^/]+") + "$")
		}
	}
	m.client = &http.Client{Transport: doc, CheckRedirect: noRedirects}
	return m, doc
}

// find returns the operation whose path fits a request most closely.
func (doc *openAPI) find(req *http.Request) (best *describedOperation) {
	literals := func(op *describedOperation) int { return len(strings.ReplaceAll(op.path.String(), "[^/]+", "")) }
	for _, methods := range doc.Paths {
		op := methods[strings.ToLower(req.Method)]
		if op != nil && op.path.MatchString(req.URL.EscapedPath()) && (best == nil || literals(op) > literals(best)) {
			best = op
		}
	}
	return best
}

func (doc *openAPI) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := doc.next.RoundTrip(req)
	require.NoError(doc.t, err)
	body, err := io.ReadAll(resp.Body)
	require.NoError(doc.t, err)
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))

	op, what := doc.find(req), req.Method+" "+req.URL.RequestURI()
	require.NotNil(doc.t, op, what)
	described, ok := op.Responses[strconv.Itoa(resp.StatusCode)]
	if !ok {
		described = op.Responses["default"]
	}
	if name, shared := strings.CutPrefix(described.Ref, "#/components/responses/"); shared {
		described = doc.Components.Responses[name]
	}
	doc.checkBody(what, described, resp.Header, body)
	for name, header := range doc.Components.Headers {
		if value := resp.Header.Get(name); value != "" {
			assert.Contains(doc.t, described.Headers, name, what)
			doc.checkText(what+": "+name, header.Schema, value)
		}
	}
	if resp.StatusCode == http.StatusOK {
		doc.checkRequest(what, op, req)
		doc.succeeded[op] = append(doc.succeeded[op], req)
	}
	return resp, nil
}

func (doc *openAPI) checkRequest(what string, op *describedOperation, req *http.Request) {
	for _, p := range op.Parameters {
		values := req.URL.Query()[p.Name]
		switch {
		case p.In != "query":
		case values == nil:
			assert.False(doc.t, p.Required, "%s works without %s", what, p.Name)
		case p.Schema.Items == nil:
			assert.Len(doc.t, values, 1, "%s repeats %s", what, p.Name)
			doc.checkText(what+": "+p.Name, p.Schema, values[0])
		}
	}
	if req.Method == http.MethodPost {
		reader, err := req.GetBody()
		require.NoError(doc.t, err)
		body, err := io.ReadAll(reader)
		require.NoError(doc.t, err)
		doc.checkBody("the body of "+what, op.RequestBody, req.Header, body)
	}
}

func (doc *openAPI) checkBody(what string, described describedMessage, header http.Header, body []byte) {
	if len(body) == 0 {
		assert.Empty(doc.t, described.Content, what)
		return
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	require.Contains(doc.t, slices.Collect(maps.Keys(described.Content)), mediaType, what)
	if strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json") {
		doc.checkJSON(what, described.Content[mediaType].Schema, body)
	}
}

// checkText checks a header or a parameter.
func (doc *openAPI) checkText(what string, schema *jsonschema.Schema, text string) {
	if schema.Type == "string" {
		text = strconv.Quote(text)
	}
	doc.checkJSON(what, schema, []byte(text))
}

func (doc *openAPI) checkJSON(what string, schema *jsonschema.Schema, text []byte) {
	root := *schema
	root.Defs = map[string]*jsonschema.Schema{}
	doc.prepare(root.Defs, &root)
	resolved, err := root.Resolve(nil)
	require.NoError(doc.t, err, what)
	var value any
	require.NoError(doc.t, json.Unmarshal(text, &value), what)
	if err := resolved.Validate(value); err != nil {
		message := err.Error()
		doc.t.Errorf("%s does not fit its schema: %s", what, message[max(0, len(message)-1000):])
	}
}

// prepare makes s refuse unknown members, and adds only the named schemas that it needs, as resolving all is slow.
func (doc *openAPI) prepare(defs map[string]*jsonschema.Schema, s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Properties != nil {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	parts := slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf)
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok && defs[name] == nil {
		defs[name] = doc.Components.Schemas[name]
		parts = append(parts, defs[name])
	}
	for _, part := range append(parts, s.Items, s.AdditionalProperties) {
		doc.prepare(defs, part)
	}
}

// checkParameters changes each request that has succeeded, and expects a refusal where the document says so.
func (doc *openAPI) checkParameters(m mock) {
	for op, requests := range doc.succeeded {
		for _, p := range op.Parameters {
			i := slices.IndexFunc(requests, func(req *http.Request) bool { return req.URL.Query().Has(p.Name) })
			if p.In != "query" || i < 0 {
				continue
			}
			with := func(values ...string) *answer {
				target, query := *requests[i].URL, requests[i].URL.Query()
				query[p.Name] = values
				target.RawQuery = query.Encode()
				reader, _ := requests[i].GetBody()
				body, _ := io.ReadAll(reader)
				return m.do(requests[i].Method, target.String(), string(body), "Content-Type", "application/json")
			}
			what := op.OperationID + " " + p.Name
			if p.Required {
				assert.Equal(m.t, http.StatusBadRequest, with().StatusCode, "%s is required", what)
			}
			if p.Schema.Enum != nil {
				_, listed, _ := strings.Cut(strings.TrimSuffix(with("other").text("detail"), "."), "must be one of ")
				assert.ElementsMatch(m.t, p.Schema.Enum, strings.Split(listed, ", "), what)
			}
		}
	}
}

func TestTheOpenAPIDocumentHasEveryOperation(t *testing.T) {
	m, doc := open(t).withOpenAPI()
	page := string(m.ok("docs").body)
	want, got, ids := map[string][]string{}, map[string][]string{}, map[string]string{}
	for _, op := range readOperations(t) {
		want[op.method+" "+op.pattern] = slices.Sorted(slices.Values(op.parameters))
	}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			route := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "{}")
			var names []string
			for _, p := range op.Parameters {
				if p.In == "query" && p.Name != "dimensions" {
					names = append(names, p.Name)
				}
			}
			got[route] = slices.Sorted(slices.Values(names))
			ids[op.OperationID] = route
			assert.Contains(t, page, strings.ToUpper(method)+" /v1"+path+"<")
		}
	}
	assert.Equal(t, want, got)
	assert.Len(t, ids, len(got), "each operation has its own id")
	assert.Equal(t, "GET /data/{}/value", ids["getMeasureValueForPlace"])
	assert.Contains(t, page, ">Figures</h2>")
}

func TestTheOpenAPIDocumentDescribesEachShapeOfAnswer(t *testing.T) {
	m, _ := open(t, unlimited).withOpenAPI()
	for _, target := range []string{
		"places?q=M11AE",
		"postcodes/M11AE",
		"data/population/value?place=E06000001",
		"data/population/series?place=E06000001&geography=localAuthority&codeYear=2023&to=" + sampleWards,
		"relationships?from=" + sampleWards,
		"relationships?from=" + sampleWards + "&to=" + newAuthorities + "&purpose=membership",
		"areas:validate?value=E06000001&value=Nowhere",
		"areas:validate?value=Nowhere",
		"exports/turnout-constituency-2024",
	} {
		m.ok(target)
	}
	assert.Equal(t, "200", m.post("postcodes:batch", `{"postcodes":["M11AE","nonsense"]}`).outcome())
	assert.Equal(t, "200", m.post("boundary-releases/"+newAuthorities+":join",
		`{"rows":[{"area":"E06000001","value":null},{"area":"Nowhere","value":"a"}]}`).outcome())
}

func TestTheOpenAPIDocumentDescribesOtherOutcomes(t *testing.T) {
	for _, profile := range []mockserver.Profile{mockserver.Atlas, mockserver.Tiered} {
		m, doc := open(t, mockserver.WithProfile(profile), mockserver.WithBucket(600, 0.001)).withOpenAPI()
		archive := "map-resources/" + newAuthorities + ".pmtiles"
		assert.Equal(t, "304", m.get("themes", "If-None-Match", "*").outcome())
		assert.Equal(t, "206", m.get(archive, "Range", "bytes=0-9").outcome())
		assert.Equal(t, "416", m.get(archive, "Range", "bytes=999999999-").outcome())
		assert.Equal(t, "204", m.get("map-resources/"+newAuthorities+"/tiles/2/0/0.mvt").outcome())
		assert.Equal(t, "400 unknown_query_parameter", m.get("themes?x=1").outcome())
		assert.Equal(t, "404 area_not_in_release", m.get("areas/"+newAuthorities+"/E99999999").outcome())
		require.NoError(t, m.Drain())
		refusal := m.get("themes")
		assert.Equal(t, "429", refusal.outcome())
		assert.Len(t, doc.Components.Responses["Refused"].Headers,
			map[mockserver.Profile]int{"atlas": 5, "tiered": 6}[profile])
		for name := range doc.Components.Responses["Refused"].Headers {
			assert.NotEmpty(t, refusal.Header.Get(name), name)
		}
	}
}
