package resolve

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/wiring"
)

// Instance is one configured object. The clones of an algorithm are instances of the same name.
type Instance struct {
	Name      string
	Type      wiring.Type
	Origin    joboptions.Origin
	Component interfaces.IComponent
	Uses      []Dependency
	// Private marks a tool that belongs to one owner.
	Private bool
	// Incomplete means that something it needs could not be made, so its methods must not be called.
	Incomplete bool

	Clones  []*Instance // of an algorithm, itself first
	Members []*Instance // of a sequence, or the one that runs in views

	settings []joboptions.Setting
	depth    int // of a sequence: the longest chain of sequences from it down
}

// Dependency is a service or tool to inject.
type Dependency struct {
	Field  properties.Field
	Target *Instance
}

// Value is the component's struct.
func (in *Instance) Value() reflect.Value { return reflect.ValueOf(in.Component).Elem() }

func (in *Instance) algorithm() *core.Algorithm {
	return wiring.BaseOf(in.Component).Embedded.(*core.Algorithm)
}

// Handles visits the instance's own handles and accumulators, with paths such as "Component.Field".
func (in *Instance) Handles(visit func(handle any, path string)) {
	properties.EachHandle(in.Value(), func(handle any, path string) { visit(handle, in.Name+path) })
	for i, handle := range wiring.BaseOf(in.Component).Added {
		visit(handle, fmt.Sprintf("%s[%d]", in.Name, i))
	}
}

// lacks reports whether a field has no service or tool, or, for a list, may not have all.
func (in *Instance) lacks(f properties.Field) bool {
	return f.Type.Kind() == reflect.Slice || !slices.ContainsFunc(in.Uses, func(d Dependency) bool { return d.Field.Name == f.Name })
}

// WithTools lists the instance after its private tools, which live and die with it.
func (in *Instance) WithTools() []*Instance {
	var all []*Instance
	for _, d := range in.Uses {
		if d.Target.Private {
			all = append(all, d.Target.WithTools()...)
		}
	}
	return append(all, in)
}

// Blame puts the component's name before each line of a joined error, with where the property that
// it speaks of was set, or else the component.
func (in *Instance) Blame(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []error
		for _, e := range joined.Unwrap() {
			all = append(all, in.Blame(e)...)
		}
		return all
	}
	if err == nil {
		return nil
	}
	return []error{at(in.originOf(err.Error()), fmt.Errorf("%s: %w", in.Name, err))}
}

func (in *Instance) originOf(message string) joboptions.Origin {
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		for _, s := range in.settings {
			if strings.EqualFold(s.Name, word) {
				return s.Value.Origin()
			}
		}
	}
	return in.Origin
}

// At puts before an error where the instance was configured.
func (in *Instance) At(err error) error { return at(in.Origin, err) }

func at(origin joboptions.Origin, err error) error {
	if origin == (joboptions.Origin{}) {
		return err
	}
	return fmt.Errorf("%v: %w", origin, err)
}
