package appmgr

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

// instance is one configured object. The clones of an algorithm are instances of the same name.
type instance struct {
	name      string
	typ       wiring.Type
	origin    joboptions.Origin
	component interfaces.IComponent
	uses      []dependency
	// private marks a tool that belongs to one owner.
	private bool
	// incomplete means that something it needs could not be made, so its methods must not be called.
	incomplete bool
	settings   []joboptions.Setting

	clones  []*instance // of an algorithm, itself first
	members []*instance // of a sequence
	depth   int         // of a sequence: the longest chain of sequences from it down
}

// dependency is a service or tool to inject.
type dependency struct {
	field  Field
	target *instance
}

func (in *instance) value() reflect.Value { return reflect.ValueOf(in.component).Elem() }

// lacks reports whether a field has no service or tool, or, for a list, may not have all.
func (in *instance) lacks(f Field) bool {
	return f.Type.Kind() == reflect.Slice || !slices.ContainsFunc(in.uses, func(d dependency) bool { return d.field.Name == f.Name })
}

// withTools lists the instance after its private tools, which live and die with it.
func (in *instance) withTools() []*instance {
	var all []*instance
	for _, d := range in.uses {
		if d.target.private {
			all = append(all, d.target.withTools()...)
		}
	}
	return append(all, in)
}

// blame puts the component's name before each line of a joined error, with where the property that
// it speaks of was set, or else the component.
func (in *instance) blame(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []error
		for _, e := range joined.Unwrap() {
			all = append(all, in.blame(e)...)
		}
		return all
	}
	if err == nil {
		return nil
	}
	return []error{at(in.originOf(err.Error()), fmt.Errorf("%s: %w", in.name, err))}
}

func (in *instance) originOf(message string) joboptions.Origin {
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		for _, s := range in.settings {
			if strings.EqualFold(s.Name, word) {
				return s.Value.Origin()
			}
		}
	}
	return in.origin
}

func at(origin joboptions.Origin, err error) error {
	if origin == (joboptions.Origin{}) {
		return err
	}
	return fmt.Errorf("%v: %w", origin, err)
}
