package catalog

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

type object = map[string]any

// Schema returns a JSON Schema for job files. A key that is a type's name, or that of one of the
// instances, takes that type's properties; any other key takes those of any type.
//
// It accepts every valid job: a name in another letter case passes, though its value is not checked.
// A type that cannot be described is reported to faulty, and takes any properties.
//
// Libraries that derive a schema from Go types describe what encoding/json accepts. A property also takes
// units, variables and one value for a list, so its schema is written here.
func Schema(instances []resolve.Resolved, faulty func(error)) ([]byte, error) {
	definitions := object{}
	components := object{
		"$schema": object{"type": "string"},
		"Include": object{"description": "job files to read first", "type": []string{"string", "array", "null"}, "items": object{"type": "string"}},
	}
	anyType := []any{object{"type": "null"}}
	ref := func(t wiring.Type) object { return object{"$ref": "#/definitions/" + t.Name} }
	for _, t := range wiring.Types() {
		components[t.Name] = ref(t)
		entry, err := Describe(t)
		if err != nil {
			faulty(fmt.Errorf("the type %s is left unchecked: %w", t.Name, err))
			definitions[t.Name] = object{}
			continue
		}
		definitions[t.Name] = entry.schema()
		anyType = append(anyType, ref(t))
	}
	for _, in := range instances {
		components[in.Name] = ref(in.Type)
	}
	return json.MarshalIndent(object{
		"$schema":              "http://json-schema.org/draft-07/schema#",
		"title":                "athrun job options",
		"type":                 "object",
		"properties":           components,
		"patternProperties":    object{`\.`: true, "^" + anyCase("include") + "$": true}, // Name.Property, or a tool
		"additionalProperties": object{"anyOf": anyType},
		"definitions":          definitions,
	}, "", "  ")
}

func (e Entry) schema() object {
	properties := object{}
	for _, f := range e.Fields {
		s := valueSchema(f.Type, nil)
		s["description"] = strings.TrimSuffix(f.TypeName+": "+f.Doc, ": ")
		if value := []byte(f.Value.String()); json.Valid(value) {
			s["default"] = json.RawMessage(value)
		}
		properties[f.Name] = s
	}
	s := recordSchema(properties)
	s["description"] = strings.TrimSuffix(fmt.Sprintf("%s %s: %s", e.Kind, e.Name, Summary(e.Type)), ": ")
	return s
}

// recordSchema allows only the given keys, in any letter case, and with an operator or a property
// of the tool that they name after them.
func recordSchema(properties object) object {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		names = append(names, anyCase(name))
	}
	return object{
		"type":                 []string{"object", "null"},
		"properties":           properties,
		"patternProperties":    object{`^(` + strings.Join(names, "|") + `) *[-+]?=?$|\.`: true},
		"additionalProperties": false,
	}
}

func anyCase(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		if upper, lower := unicode.ToUpper(r), unicode.ToLower(r); upper != lower {
			fmt.Fprintf(&pattern, "[%c%c]", upper, lower)
		} else {
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return pattern.String()
}

// valueSchema mirrors joboptions.Value.Decode. outer holds the types that t is part of.
func valueSchema(t reflect.Type, outer []reflect.Type) object {
	if slices.Contains(outer, t) {
		return object{}
	}
	outer = append(outer, t)
	scalar := object{"type": []string{"string", "number", "boolean"}}
	// Text must look like the value, with perhaps a unit, or hold a variable.
	orText := func(kind, pattern string) object {
		return object{"type": []string{kind, "string"}, "pattern": `^\s*(` + pattern + `)|\$`}
	}
	asText := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case kind == reflect.Struct && len(joboptions.SettableFields(t)) > 0:
		properties := object{}
		for _, f := range joboptions.SettableFields(t) {
			properties[f.Name] = valueSchema(f.Type, outer)
		}
		if asText {
			return object{"anyOf": []object{recordSchema(properties), scalar}}
		}
		return recordSchema(properties)
	case asText, kind == reflect.String, kind == reflect.Interface:
		return scalar
	case kind == reflect.Bool:
		return orText("boolean", anyCase("true")+"|"+anyCase("false"))
	case zero.CanFloat(), t == reflect.TypeFor[time.Duration]():
		return orText("number", `[-+.]*(\d|`+anyCase("inf")+"|"+anyCase("nan")+")")
	case zero.CanInt(), zero.CanUint():
		return orText("integer", `[-+.]*\d`)
	case t == reflect.TypeFor[joboptions.Groups]():
		return object{"anyOf": []object{valueSchema(reflect.MapOf(t.Key(), t.Elem()), outer), valueSchema(t.Elem(), outer)}}
	case kind == reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": valueSchema(t.Elem(), outer)}
	case kind == reflect.Pointer:
		return object{"anyOf": []object{valueSchema(t.Elem(), outer), {"type": "null"}}}
	}
	item := valueSchema(t.Elem(), outer)
	return object{"anyOf": []object{{"type": []string{"array", "null"}, "items": item}, item}}
}
