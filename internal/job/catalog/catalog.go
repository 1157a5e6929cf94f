// Package catalog describes the component types of a binary: as text for a terminal, as the
// manual's reference page, and as a JSON Schema for editors.
package catalog

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

// Role is the part that a field plays in a component.
type Role string

// The roles, as headings.
const (
	Input    Role = "Inputs"
	Output   Role = "Outputs"
	Property Role = "Properties"
	Uses     Role = "Services and tools"
	// Common fields come with core.Algorithm, Service or Tool.
	Common Role = "Common properties"
)

// Roles is the order in which they are shown.
var Roles = []Role{Input, Output, Property, Uses, Common}

// Entry describes a component type.
type Entry struct {
	wiring.Type
	Fields []Field
}

// Field is something that a job file can set.
type Field struct {
	properties.Field
	Role Role
	// TypeName is that of the property, the product, or the interface.
	TypeName string
	Doc      string
	Value    joboptions.Value // the default
}

// Find looks a type up, and suggests another if there is none. A namespace may be left out where
// that leaves no doubt.
func Find(name string) (wiring.Type, error) {
	if t, ok := wiring.Lookup(name); ok {
		return t, nil
	}
	var known []string
	var matches []wiring.Type
	for _, t := range wiring.Types() {
		known = append(known, t.Name)
		if strings.HasSuffix(strings.ToLower(t.Name), "::"+strings.ToLower(name)) {
			matches = append(matches, t)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return wiring.Type{}, fmt.Errorf("unknown component type %q%s", name, cmp.Or(suggest.Nearest(name, known), "; 'athrun list' shows them all"))
}

// Package is the import path of the package that defines a type.
func Package(t wiring.Type) string { return t.Go.Elem().PkgPath() }

// Summary is the doc tag of the struct that makes a type a component.
func Summary(t wiring.Type) string {
	for _, f := range reflect.VisibleFields(t.Go.Elem()) {
		if doc := f.Tag.Get("doc"); f.Anonymous && doc != "" && reflect.PointerTo(f.Type).Implements(reflect.TypeFor[core.Component]()) {
			return doc
		}
	}
	return ""
}

// Describe lists a type's fields with their defaults.
func Describe(t wiring.Type) (Entry, error) {
	fields, err := properties.Of(t)
	if err != nil {
		return Entry{}, err
	}
	defaults, err := properties.DefaultSettings(t)
	if err != nil {
		return Entry{}, fmt.Errorf("%s.%w", t.Name, err)
	}
	entry, sample := Entry{Type: t}, properties.Defaults(t)
	for i, f := range fields {
		field := Field{Field: f, Role: Property, TypeName: typeName(f.Type), Doc: f.Tag.Get("doc"), Value: defaults[i].Value}
		if port, many := portOf(f.Type); port.Link != nil {
			field.Role, field.TypeName = Input, typeName(port.Type)
			switch role := port.Role; {
			case port.Gathers:
				field.TypeName += ", from each view"
			case role == wiring.MayRead:
				field.TypeName += ", optional"
			case role == wiring.Writes:
				field.Role = Output
			case role == wiring.WritesCondition:
				field.Role, field.TypeName = Output, field.TypeName+", a condition"
			}
			if many {
				field.TypeName += ", a list of keys"
			}
		} else if f.Wants != nil {
			field.Role = Uses
		} else if len(f.Index) > 1 && inBase(t.Go.Elem(), f.Index) {
			field.Role = Common
		}
		switch h := sample.FieldByIndex(f.Index).Interface().(type) {
		case core.Histogram:
			field.Doc = cmp.Or(field.Doc, h.Title)
		case core.Histogram2D:
			field.Doc = cmp.Or(field.Doc, h.Title)
		}
		entry.Fields = append(entry.Fields, field)
	}
	return entry, nil
}

// portOf describes a handle, or the handles of a list.
func portOf(t reflect.Type) (port wiring.Port, many bool) {
	many = t.Kind() == reflect.Slice || t.Kind() == reflect.Array
	if many {
		t = t.Elem()
	}
	return wiring.PortOf(reflect.New(t).Interface()), many
}

func inBase(t reflect.Type, index []int) bool {
	return t.FieldByIndex(index[:len(index)-1]).Type.PkgPath() == reflect.TypeFor[core.Algorithm]().PkgPath()
}

// importFolders matches what reflect puts before the package's name in a type argument.
var importFolders = regexp.MustCompile(`[\w.~-]+/`)

func typeName(t reflect.Type) string {
	// Users cannot look up a type that is internal; to them it is the text that it is made from.
	if t.Kind() == reflect.Slice && t.Name() == "" {
		return "[]" + typeName(t.Elem())
	}
	if t.Kind() == reflect.String && strings.Contains(t.PkgPath(), "/internal/") {
		return "string"
	}
	if t == reflect.TypeFor[joboptions.Groups]() {
		return "[]string, or a map of them"
	}
	return importFolders.ReplaceAllString(t.String(), "")
}

// With returns the fields that have a role.
func (e Entry) With(role Role) (fields []Field) {
	for _, f := range e.Fields {
		if f.Role == role {
			fields = append(fields, f)
		}
	}
	return fields
}
