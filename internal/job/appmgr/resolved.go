package appmgr

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

// Resolved is a component of a job, with every property as it was before Validate.
type Resolved struct {
	Name string
	Type wiring.Type
	// Settings has the zero Origin where a property keeps its default.
	Settings []joboptions.Setting
}

// Resolved lists the job's components: the manager, the other services, then the algorithms, each
// after its private tools.
func (j *Job) Resolved() ([]Resolved, error) {
	var all []Resolved
	for _, owner := range slices.Concat(j.shared, j.algorithms) {
		for _, in := range owner.withTools() {
			settings, err := settingsOf(in.typ, func(property string) (joboptions.Value, bool) { return j.setting(in, property) })
			if err != nil {
				return nil, fmt.Errorf("%s.%w", in.name, err)
			}
			all = append(all, Resolved{in.name, in.typ, settings})
		}
	}
	return all, nil
}

// Defaults returns a new component of a type, with the default keys in its handles.
func Defaults(t wiring.Type) reflect.Value {
	v := reflect.ValueOf(t.New()).Elem()
	setDefaultKeys(v)
	return v
}

// DefaultSettings gives the default of each of a type's Fields, in their order.
func DefaultSettings(t wiring.Type) ([]joboptions.Setting, error) {
	return settingsOf(t, func(string) (joboptions.Value, bool) { return joboptions.Value{}, false })
}

func settingsOf(t wiring.Type, lookUp func(property string) (joboptions.Value, bool)) ([]joboptions.Setting, error) {
	fields, err := Fields(t)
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
			v, err = canonical(v, set, resolved.FieldByIndex(f.Index), check.FieldByIndex(f.Index))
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

// CheckInput opens the job's source of events and closes it again, to see whether it has what the
// algorithms read. It initialises only that source and what it uses. The job cannot be run afterwards.
//
// A job that asks in so many words for all input, and names none, is one to be given its input
// later. It passes, and needed lists what that input must hold.
func (j *Job) CheckInput() (needed []interfaces.Column, err error) {
	loop := j.byName["eventloopmgr"]
	checker, ok := loop.component.(interface {
		CheckInput(mayBeAbsent bool) ([]interfaces.Column, error)
	})
	if !ok {
		return nil, nil
	}
	sources := map[*instance]bool{}
	var add func(in *instance)
	add = func(in *instance) {
		if !sources[in] {
			sources[in] = true
			for _, d := range in.uses {
				add(d.target)
			}
		}
	}
	for _, d := range loop.uses {
		if d.field.Wants == reflect.TypeFor[interfaces.IEventSelector]() {
			add(d.target)
		}
	}
	for _, in := range j.order {
		if !sources[in] {
			continue
		}
		if c, ok := in.component.(interfaces.IInitializer); ok {
			if err := guard.Isolate(c.Initialize); err != nil {
				return nil, errors.Join(in.blame(err)...)
			}
		}
		if c, ok := in.component.(interfaces.IFinalizer); ok {
			defer func() { err = errors.Join(err, errors.Join(in.blame(guard.Isolate(c.Finalize))...)) }()
		}
	}
	_, explicit := j.setting(j.manager, "EvtMax")
	err = guard.Isolate(func() (err error) {
		needed, err = checker.CheckInput(explicit && j.mgr.EvtMax < 0)
		return err
	})
	return needed, err
}
