// Package wiring is the back of what authors declare with package core: the registry of types, and
// the descriptions through which the application manager connects components, handles and
// accumulators. It keeps those connections out of core's exported names.
package wiring

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/histogram"
)

// Kind is what a component is, by the struct that it embeds.
type Kind string

// The kinds.
const (
	Algorithm Kind = "algorithm"
	Service   Kind = "service"
	Tool      Kind = "tool"
)

// Type is a declared component type.
type Type struct {
	Name string
	Kind Kind
	// Go is a pointer to a struct.
	Go  reflect.Type
	New func() interfaces.IComponent
}

// Construct calls New. If that fails, it returns the type's zero struct with the error.
func (t Type) Construct() (interfaces.IComponent, error) {
	var component interfaces.IComponent
	err := guard.Isolate(func() error {
		component = t.New()
		if v := reflect.ValueOf(component); v.Kind() == reflect.Pointer && v.IsNil() {
			return errors.New("it returned nil")
		}
		return nil
	})
	if err != nil {
		return reflect.New(t.Go.Elem()).Interface().(interfaces.IComponent), fmt.Errorf("the constructor of %s: %w", t.Name, err)
	}
	return component, nil
}

var registry = struct {
	sync.Mutex
	types map[string]Type // by lower-case name
}{types: map[string]Type{}}

// Declare adds a type, and panics if the name is taken.
func Declare(t Type) {
	registry.Lock()
	defer registry.Unlock()
	key := strings.ToLower(t.Name)
	if first, taken := registry.types[key]; taken {
		panic(fmt.Sprintf("athrun: the component type %q is declared twice, as %v and as %v", t.Name, first.Go, t.Go))
	}
	registry.types[key] = t
}

// Lookup finds a type by name, in any letter case.
func Lookup(name string) (Type, bool) {
	registry.Lock()
	defer registry.Unlock()
	t, ok := registry.types[strings.ToLower(name)]
	return t, ok
}

// Types lists the declared types by name.
func Types() []Type {
	registry.Lock()
	defer registry.Unlock()
	return slices.SortedFunc(maps.Values(registry.types), func(a, b Type) int { return strings.Compare(a.Name, b.Name) })
}

// Base is the framework's part of a component.
type Base struct {
	Name   string
	Logger zerolog.Logger
	// Level points to the component's OutputLevel, and Embedded to its core.Algorithm, Service or Tool.
	Level    *interfaces.Level
	Embedded any
	// Added holds pointers to the handles and accumulators that the component added in Validate.
	Added []any
	// Given names the properties that the job has set.
	Given []string
}

// Role is what a handle does with its key.
type Role int

// The roles.
const (
	Reads Role = iota
	MayRead
	Writes
	WritesCondition
)

// TheInput stands for the producer of an input column in messages.
const TheInput = "the input"

// Link is a handle's connection to the store.
type Link struct {
	Key string
	// Cell is one more than the index of the product's cell, so that 0 is unconnected.
	Cell int
	// Producers names whoever should write the product, for messages.
	Producers string
	// Claim is the index of a cell holding an atomic.Uint64 that the producers of a key race for,
	// if there are several; otherwise 0.
	Claim int
	// Interval is the index of the cell that holds a condition's *Interval.
	Interval int
	// Subslots is the index of the cell that lists the views from which the product is gathered.
	Subslots int
}

// Interval is an inclusive range of run<<32 | luminosity block.
type Interval struct{ First, Last uint64 }

// Port describes a handle.
type Port struct {
	*Link
	Role    Role
	Type    reflect.Type
	NewCell func() any
	// Copy assigns one cell's value to another.
	Copy func(to, from any)
	// Accept prepares a reader for a product of another type, and reports whether it can read it.
	Accept func(product reflect.Type) bool
	// Variations is set for a handle that varies its key, or that writes a weight factor to it.
	Variations *analysis.Declaration
	// Gathers marks a handle that reads its key in each of some views.
	Gathers bool
}

// Account connects an accumulator handle. It joins the account of first, its twin in another clone,
// or else opens one under the default name.
type Account func(first Ledger, name string, owner *Owner) (Ledger, error)

// Owner is what the accumulators of one component, its clones and its private tools have in common.
type Owner struct {
	Layout *slot.Layout
	Book   *histogram.Book
	// Shared means that algorithms of one event may add at once.
	Shared bool
	// Analysis is nil unless the job has samples, weights or variations. Node is then the owner's, or -1 if it is Shared.
	Analysis *analysis.Table
	Node     int

	journals histogram.Journals
}

// Journals returns those for all the owner's histograms.
func (o *Owner) Journals() histogram.Journals {
	if o.journals.Fills == nil {
		o.journals = o.Book.NextJournals(o.Layout, o.Shared)
	}
	return o.journals
}

// Ledger is the total behind accumulator handles.
type Ledger interface {
	interfaces.IAccumulator
	// Flush adds what the slots still hold. No event may be in flight.
	Flush()
	// AddSums adds the value of each core.Sum in a user's state, under its key in a summary.
	AddSums(to map[string]interfaces.Number)
	// OnFailure sets whom to tell, once, that the total could not take a value and so is wrong for good.
	OnFailure(report func(error))
}
