package appmgr

import (
	"fmt"
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/joboptions"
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

// blame says where a component was set up, and its name, before each line of a joined error.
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
	return []error{at(in.origin, fmt.Errorf("%s: %w", in.name, err))}
}

func at(origin joboptions.Origin, err error) error {
	if origin == (joboptions.Origin{}) {
		return err
	}
	return fmt.Errorf("%v: %w", origin, err)
}
