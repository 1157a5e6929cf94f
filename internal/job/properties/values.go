package properties

import (
	"fmt"
	"reflect"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

// Defaults returns a new component of a type, with the default keys in its handles.
func Defaults(t wiring.Type) reflect.Value {
	v := reflect.ValueOf(t.New()).Elem()
	SetDefaultKeys(v)
	return v
}

// DefaultSettings gives the default of each of a type's fields, in their order.
func DefaultSettings(t wiring.Type) ([]joboptions.Setting, error) {
	return Settings(t, func(string) (joboptions.Value, bool) { return joboptions.Value{}, false })
}

// Settings spells out every field of a type: what lookUp finds for it, or else its default.
func Settings(t wiring.Type, lookUp func(property string) (joboptions.Value, bool)) ([]joboptions.Setting, error) {
	fields, err := Of(t)
	if err != nil {
		return nil, err
	}
	if _, err := t.Construct(); err != nil {
		return nil, err
	}
	resolved, check := Defaults(t), Defaults(t)
	settings := make([]joboptions.Setting, len(fields))
	for i, f := range fields {
		v, set := lookUp(f.Name)
		switch {
		case f.Wants == nil:
			v, err = Canonical(v, set, resolved.FieldByIndex(f.Index), check.FieldByIndex(f.Index))
		case !set:
			v, err = joboptions.ValueOf(f.Default(), joboptions.Origin{})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		settings[i] = joboptions.Setting{Name: f.Name, Value: v}
	}
	return settings, nil
}

// Canonical spells a property in one way, so that 1e3 and 1000 are the same setting. field and check
// hold its default. A type that cannot be written out in full keeps the job's own spelling.
func Canonical(typed joboptions.Value, set bool, field, check reflect.Value) (joboptions.Value, error) {
	if set {
		if err := typed.Decode(field); err != nil {
			return typed, err
		}
	}
	v, err := joboptions.ValueOf(field.Interface(), typed.Origin())
	if !set {
		return v, err
	}
	if err != nil || v.Decode(check) != nil || !Same(field, check) {
		return typed, nil
	}
	return v, nil
}

// Same is deep equality in which an empty list or map equals none, and NaN itself.
func Same(a, b reflect.Value) bool {
	return reflect.DeepEqual(a.Interface(), b.Interface()) || fmt.Sprint(a) == fmt.Sprint(b)
}
