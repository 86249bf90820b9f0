package api

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/paulmach/orb"
)

// A schema is a JSON Schema. The zero value allows anything.
type schema struct {
	Ref                  string             `yaml:"$ref,omitempty"`
	Type                 string             `yaml:"type,omitempty"`
	Enum                 []string           `yaml:"enum,omitempty,flow"`
	AnyOf                []*schema          `yaml:"anyOf,omitempty"`
	Items                *schema            `yaml:"items,omitempty"`
	MinItems             int                `yaml:"minItems,omitempty"`
	MaxItems             int                `yaml:"maxItems,omitempty"`
	Required             []string           `yaml:"required,omitempty,flow"`
	Properties           map[string]*schema `yaml:"properties,omitempty"`
	AdditionalProperties *schema            `yaml:"additionalProperties,omitempty"`
}

// A shape is a value whose Go type describes some JSON, or an [anyOf].
type shape any

// anyOf is the shape of JSON that fits one or more of several shapes.
type anyOf []shape

var anyObject shape = map[string]any{}

// interfaceShapes says what is put in those fields of answers that have an interface type.
var interfaceShapes = map[string]shape{
	"Geometry.Coordinates":   anyOf{orb.Polygon{}, orb.MultiPolygon{}},
	"placeSearch.Candidates": anyOf{[]candidate{}, []postcodeCandidate{}},
	"breakdownEntry.Data": anyOf{
		placeValue{}, postcodeValue{}, aggregate{}, publishedSeries{}, convertedSeries{}, restatedSeries{},
		analysisHead{},
	},
}

// A schemaSet holds the schemas of named structs, which others refer to.
//
// It does not use a library's reflection, because the answers embed pointers,
// whose members are optional, and never send null for a list.
type schemaSet struct {
	schemas map[string]*schema
	types   map[string]reflect.Type
}

func (set schemaSet) of(s shape) *schema {
	if shapes, ok := s.(anyOf); ok {
		return &schema{AnyOf: each(shapes, set.of)}
	}
	return set.ofType(reflect.TypeOf(s))
}

// ofType describes what encoding/json makes of a value that is not nil.
func (set schemaSet) ofType(t reflect.Type) *schema {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]():
		return &schema{}
	case t.Kind() == reflect.Pointer:
		return set.ofType(t.Elem())
	case t.Kind() == reflect.String:
		return &schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return &schema{Type: "boolean"}
	case zero.CanInt() || zero.CanUint():
		return &schema{Type: "integer"}
	case zero.CanFloat():
		return &schema{Type: "number"}
	case t.Kind() == reflect.Slice:
		return &schema{Type: "array", Items: set.ofType(t.Elem())}
	case t.Kind() == reflect.Array:
		return &schema{Type: "array", Items: set.ofType(t.Elem()), MinItems: t.Len(), MaxItems: t.Len()}
	case t.Kind() == reflect.Map:
		return &schema{Type: "object", AdditionalProperties: set.ofType(t.Elem())}
	case t.Name() == "":
		return set.object(t)
	}
	name := schemaName(t)
	for set.types[name] != nil && set.types[name] != t { // two packages have a type of this name
		name += "2"
	}
	if set.types[name] == nil {
		set.types[name] = t
		set.schemas[name] = set.object(t)
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

var lastTypeArgument = regexp.MustCompile(`^(\w+)\[.*\.(\w+?)(?:Properties)?\]$`)

// schemaName gives areaEntry the name AreaEntry, and Feature[string, areaProperties] the name AreaFeature.
func schemaName(t reflect.Type) string {
	name := lastTypeArgument.ReplaceAllString(t.Name(), "$2$1")
	return strings.ToUpper(name[:1]) + name[1:]
}

// object describes a struct. As in encoding/json, a member hides any of its name that is embedded deeper.
func (set schemaSet) object(t reflect.Type) *schema {
	type part struct {
		reflect.Type
		optional bool // it is reached through a pointer
	}
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for parts := []part{{Type: t}}; len(parts) > 0; parts = parts[1:] {
		p := parts[0]
		for field := range p.Fields() {
			tag, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			name, isPointer := cmp.Or(tag, field.Name), field.Type.Kind() == reflect.Pointer
			switch {
			case field.Anonymous && tag == "" && isPointer:
				parts = append(parts, part{Type: field.Type.Elem(), optional: true})
			case field.Anonymous && tag == "":
				parts = append(parts, part{Type: field.Type, optional: p.optional})
			case (field.IsExported() || field.Anonymous) && tag != "-" && object.Properties[name] == nil:
				omitted := strings.Contains(options, "omit")
				member := set.ofType(field.Type)
				if known := interfaceShapes[p.Name()+"."+field.Name]; known != nil {
					member = set.of(known)
				}
				if isPointer && !omitted {
					member = &schema{AnyOf: []*schema{member, {Type: "null"}}}
				}
				object.Properties[name] = member
				if !omitted && !p.optional {
					object.Required = append(object.Required, name)
				}
			}
		}
	}
	slices.Sort(object.Required)
	return object
}
