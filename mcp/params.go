package mcp

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// param is one tagged field of an argument struct, or of a struct embedded in it:
//
//	arg:"name"                  optional; null and "" mean that it was left out
//	arg:"name,required"
//	arg:"name,required,blank"   "" is a value
//	help:"..."                  its description
//	enum:"a,b"                  values for the schema to offer; whoever uses the value checks it
//
// A pointer field tells a zero from an absence, and a json.RawMessage takes any object. A slice may hold tagged structs.
type param struct {
	name     string
	index    []int
	required bool
	blank    bool
	property property
}

type params []param

// property has one plain type, because some clients refuse anyOf, oneOf and $ref.
type property struct {
	Type        string              `json:"type"`
	Description string              `json:"description,omitempty"`
	Enum        []string            `json:"enum,omitempty"`
	Values      *property           `json:"additionalProperties,omitempty"`
	Items       *property           `json:"items,omitempty"`
	Properties  map[string]property `json:"properties,omitempty"`
}

type schema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
}

var (
	rawObjectType = reflect.TypeFor[json.RawMessage]()
	stringMapType = reflect.TypeFor[map[string]string]()
)

func paramsOf(args reflect.Type) params {
	var all params
	for _, field := range reflect.VisibleFields(args) {
		tag, ok := field.Tag.Lookup("arg")
		if !ok {
			continue
		}
		words := strings.Split(tag, ",")
		p := param{
			name:     words[0],
			index:    field.Index,
			required: slices.Contains(words[1:], "required"),
			blank:    slices.Contains(words[1:], "blank"),
			property: propertyOf(field.Type),
		}
		p.property.Description = field.Tag.Get("help")
		if enum := field.Tag.Get("enum"); enum != "" {
			p.property.Enum = strings.Split(enum, ",")
		}
		all = append(all, p)
	}
	return all
}

func propertyOf(t reflect.Type) property {
	switch t {
	case rawObjectType:
		return property{Type: "object"}
	case stringMapType:
		return property{Type: "object", Values: &property{Type: "string"}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return propertyOf(t.Elem())
	case reflect.Slice:
		return property{Type: "array", Items: new(propertyOf(t.Elem()))}
	case reflect.Struct:
		return property{Type: "object", Properties: paramsOf(t).schema().Properties}
	case reflect.String:
		return property{Type: "string"}
	case reflect.Bool:
		return property{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return property{Type: "integer"}
	case reflect.Float64:
		return property{Type: "number"}
	default:
		panic("no schema for an argument of type " + t.String())
	}
}

func (ps params) schema() schema {
	s := schema{Type: "object", Properties: make(map[string]property, len(ps))}
	for _, p := range ps {
		s.Properties[p.name] = p.property
		if p.required {
			s.Required = append(s.Required, p.name)
		}
	}
	return s
}
