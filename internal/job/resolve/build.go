package resolve

import (
	"errors"
	"reflect"
	"strings"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/wiring"
)

// build makes an instance's object, sets its properties and resolves what it names in turn.
func (r *resolver) build(in *Instance) *Instance {
	r.stack = append(r.stack, in)
	defer func() { r.stack = r.stack[:len(r.stack)-1] }()
	r.seen[strings.ToLower(in.Name)] = true
	var constructing error
	in.Component, constructing = in.Type.Construct()
	wiring.BaseOf(in.Component).Name = in.Name
	fields, err := properties.Of(in.Type)
	if err := errors.Join(constructing, err); err != nil {
		r.errs = append(r.errs, in.Blame(err)...)
		in.Incomplete = true
		return in
	}
	properties.SetDefaultKeys(in.Value())
	r.setProperties(in, fields)
	for _, f := range fields {
		if f.Wants != nil {
			before := len(r.errs)
			r.resolveField(in, f)
			in.Incomplete = in.Incomplete || len(r.errs) > before && in.lacks(f)
		}
	}
	in.Members = r.algorithmsOf(r.mentionedMembers(in))
	for _, member := range in.Members {
		in.depth = max(in.depth, member.depth+1)
	}
	if in.depth == maxNesting {
		r.errorf(in.Origin, "sequences are nested more than %d deep below %s", maxNesting, in.Name)
	}
	return in
}

func (r *resolver) mentionedMembers(in *Instance) []reference {
	switch c := in.Component.(type) {
	case Sequencer:
		return r.listed(in, "Members", c.Sequence().Members)
	case ViewMaker:
		if run, _ := c.Views(); run != "" {
			return r.listed(in, "Run", []string{run})
		}
	}
	return nil
}

func (r *resolver) setProperties(in *Instance, fields []properties.Field) {
	options, ok := r.options.Component(in.Name)
	if ok && !in.Private {
		in.Origin = options.Origin
	}
	in.settings = options.Settings
	for _, s := range options.Settings {
		f, ok := properties.Find(fields, s.Name)
		if !ok {
			hint := r.suggest(s.Name, "'athrun describe "+in.Type.Name+"' shows those it has", func() (names []string) {
				for _, f := range fields {
					names = append(names, f.Name)
				}
				return names
			})
			r.errorf(s.Value.Origin(), "%s has no property %q%s", in.Name, s.Name, hint)
			continue
		}
		base := wiring.BaseOf(in.Component)
		base.Given = append(base.Given, f.Name)
		into := in.Value().FieldByIndex(f.Index)
		if f.Wants != nil && f.Type.Kind() == reflect.Slice {
			into = reflect.ValueOf(new([]string)).Elem()
		} else if f.Wants != nil {
			into = reflect.ValueOf(new(string)).Elem()
		}
		if err := guard.Isolate(func() error { return s.Value.Decode(into) }); err != nil {
			r.errorf(s.Value.Origin(), "%s.%s: %w", in.Name, f.Name, err)
			in.Incomplete = in.Incomplete || f.Wants != nil
		}
	}
}

// resolveField finds the services or tools for a field of interface type.
func (r *resolver) resolveField(in *Instance, f properties.Field) {
	var refs []reference
	if v, set := r.Setting(in, f.Name); set {
		refs = references(v)
	} else if spec := f.Default(); spec == StandardSelector && r.isConfigured(SampleService) {
		refs = []reference{{spec: SampleService}}
	} else if spec == StandardSelector {
		selector := r.listed(r.Manager, "EvtSel", []string{r.Manager.Component.(Root).Contents().EvtSel})
		if len(selector) == 1 && !meansNoInput(selector[0].spec) && (selector[0].spec != StandardSelector || r.exists(spec)) {
			refs = selector
		}
	} else if _, tagged := f.Tag.Lookup("use"); spec != "" && !tagged && !r.exists(spec) {
		r.errorf(in.Origin, "%s.%s must name a service or tool that is an %v", in.Name, f.Name, f.Wants)
	} else if spec != "" {
		for spec := range strings.SplitSeq(spec, ",") {
			refs = append(refs, reference{spec: spec})
		}
	}
	for _, ref := range refs {
		if ref.spec == "" && f.Default() == "" {
			continue
		}
		target := r.named(ref, in)
		switch {
		case target == nil:
		case target.Type.Kind == wiring.Algorithm || !target.Type.Go.Implements(f.Wants):
			r.errorf(ref.origin, "%s.%s needs a service or tool that is an %v, which the %s %s is not", in.Name, f.Name, f.Wants, target.Type.Kind, ref.spec)
		default:
			in.Uses = append(in.Uses, Dependency{f, target})
		}
	}
}

// meansNoInput knows Gaudi's word for a job without a source of events.
func meansNoInput(evtSel string) bool { return evtSel == "" || evtSel == "NONE" }

func (r *resolver) algorithmsOf(refs []reference) (list []*Instance) {
	for _, ref := range refs {
		in := r.named(ref, nil)
		if in == nil {
			continue
		}
		if in.Type.Kind != wiring.Algorithm {
			r.errorf(ref.origin, "%s is a %s, not an algorithm", ref.spec, in.Type.Kind)
			continue
		}
		list = append(list, in)
		if in.Clones != nil {
			continue
		}
		in.Clones = []*Instance{in}
		cardinality := in.algorithm().Cardinality
		if cardinality < 0 || cardinality > maxCardinality {
			r.errorf(in.Origin, "%s.Cardinality is %d; want 0 to %d", in.Name, cardinality, maxCardinality)
			continue
		}
		for len(in.Clones) < cardinality && in.Members == nil {
			in.Clones = append(in.Clones, r.build(&Instance{Name: in.Name, Type: in.Type, Origin: in.Origin}))
		}
	}
	return list
}
