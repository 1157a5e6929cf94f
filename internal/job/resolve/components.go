package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/wiring"
)

// Components are all that a job consists of.
type Components struct {
	Manager    *Instance
	Shared     []*Instance // services and shared tools, in order of mention
	Algorithms []*Instance // and sequences
	Top        []*Instance // the entries of TopAlg

	options *joboptions.Options
	byName  map[string]*Instance // by lower-case name; private tools aside
}

// Root is the component from whose lists all others are reached.
type Root interface{ Contents() Contents }

// Contents are a Root's mentions of other components.
type Contents struct {
	TopAlg, ExtSvc []string
	EvtSel         string
}

// Sequencer is an algorithm that only stands for its members.
type Sequencer interface{ Sequence() Sequence }

// Sequence names a Sequencer's members, and says how they run.
type Sequence struct {
	Members []string
	Mode    interfaces.Sequence // its own Members are not set
}

// ViewMaker is an algorithm that stands for the views in which another runs.
type ViewMaker interface {
	Views() (run string, views plan.Views)
}

// Named returns the service, shared tool or algorithm of a name, or nil.
func (c *Components) Named(name string) *Instance { return c.byName[strings.ToLower(name)] }

// Setting returns what the job's options give for a property, if anything.
func (c *Components) Setting(in *Instance, property string) (joboptions.Value, bool) {
	return c.options.Get(in.Name, property)
}

// Resolved is a component of a job, with every property as it was before Validate.
type Resolved struct {
	Name string
	Type wiring.Type
	// Settings has the zero Origin where a property keeps its default.
	Settings []joboptions.Setting
}

// Resolved lists the job's components: the manager, the other services, then the algorithms, each
// after its private tools.
func (c *Components) Resolved() ([]Resolved, error) {
	var all []Resolved
	for _, owner := range slices.Concat(c.Shared, c.Algorithms) {
		for _, in := range owner.WithTools() {
			settings, err := properties.Settings(in.Type, func(property string) (joboptions.Value, bool) { return c.Setting(in, property) })
			if err != nil {
				return nil, fmt.Errorf("%s.%w", in.Name, err)
			}
			all = append(all, Resolved{in.Name, in.Type, settings})
		}
	}
	return all, nil
}
