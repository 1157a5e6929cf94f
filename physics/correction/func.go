package correction

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/guard"
)

// Func is a correction whose inputs are known only at run time. [Func1] to [Func8] are for the others.
type Func struct {
	File core.File `doc:"the correctionlib file"`
	Name string    `doc:"the correction or compound correction; not needed if the file has only one"`

	set      *set // keeps the file in the cache, for the job's other corrections
	compiled *correction
}

// Load reads the correction. A job calls it for each property of this type.
func (f *Func) Load() (err error) {
	if f.File == "" {
		return errors.New("it names no correction; give it as {File: PATH, Name: CORRECTION}")
	}
	f.set, err = open(f.File)
	if err != nil {
		return err
	}
	f.compiled, err = f.set.find(f.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", f.File, err)
	}
	return nil
}

// Inputs lists the names of the inputs, in the order in which Eval takes them.
func (f *Func) Inputs() (names []string) {
	for _, in := range f.loaded().inputs {
		names = append(names, in.name)
	}
	return names
}

// Eval returns the correction's value. If there is none, it fails the event, as a handle's Get does.
func (f *Func) Eval(args ...Arg) float64 {
	value, err := f.Try(args...)
	if err != nil {
		guard.Fail("%w", err)
	}
	return value
}

// Try is Eval for a caller that deals with the error.
func (f *Func) Try(args ...Arg) (float64, error) {
	err := f.check(args)
	if err != nil {
		return 0, err
	}
	var own [maxInputs]Arg
	return f.compiled.eval(append(own[:0], args...))
}

func (f *Func) loaded() *correction {
	if f.compiled == nil {
		guard.Fail("the correction %q was never loaded; make it an exported field of a component, or call its Load", f.Name)
	}
	return f.compiled
}

// check compares the number and types of the arguments with those of the inputs.
func (f *Func) check(args []Arg) error {
	c := f.loaded()
	if slices.EqualFunc(c.inputs, args, func(in input, arg Arg) bool { return in.kind == arg.kind }) {
		return nil
	}
	var wanted, given []string
	for _, in := range c.inputs {
		wanted = append(wanted, in.name+" "+goTypes[in.kind])
	}
	for _, arg := range args {
		given = append(given, goTypes[arg.kind])
	}
	return fmt.Errorf("correction %q takes (%s), not (%s)", c.name, strings.Join(wanted, ", "), strings.Join(given, ", "))
}

// loadFor is Load, and checks that the correction takes such arguments.
func (f *Func) loadFor(args ...Arg) error {
	if err := f.Load(); err != nil {
		return err
	}
	return f.check(args)
}

// evalChecked is Eval for arguments whose types loadFor has checked. It may change them.
func (f *Func) evalChecked(args ...Arg) float64 {
	value, err := f.loaded().eval(args)
	if err != nil {
		guard.Fail("%w", err)
	}
	return value
}
