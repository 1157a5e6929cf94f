package appmgr

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

// Limits on a job's shape.
const (
	maxNesting     = 200
	maxCardinality = 4096
	maxErrors      = 100
)

const standardSelector = "EventSelector"

// optionalServices run in every job of a binary that has them.
var optionalServices = []string{"HistogramSvc"}

// resolver makes the components that a job's options call for, and collects what is wrong with them.
type resolver struct {
	options *joboptions.Options
	// typeOf holds the Type of every Type/Name in the job's lists, so that a bare Name may come first.
	typeOf map[string]string
	byName map[string]*instance // by lower-case name, as are typeOf and seen; private tools aside
	seen   map[string]bool      // names whose options are accounted for
	stack  []*instance

	manager    *instance
	shared     []*instance // services and shared tools, in order of mention
	algorithms []*instance // and sequences
	top        []*instance
	errs       []error
}

func resolve(options *joboptions.Options) (*resolver, error) {
	r := &resolver{options: options, typeOf: map[string]string{}, byName: map[string]*instance{}, seen: map[string]bool{}}
	for _, c := range options.Components() {
		for _, s := range c.Settings {
			if slices.Contains([]string{"topalg", "extsvc", "evtsel", "members"}, strings.ToLower(s.Name)) {
				for _, ref := range references(s.Value) {
					if typeName, name, ok := strings.Cut(ref.spec, "/"); ok && r.typeOf[strings.ToLower(name)] == "" {
						r.typeOf[strings.ToLower(name)] = typeName
					}
				}
			}
		}
	}
	if r.manager = r.named(reference{spec: managerName + "/" + managerName}, nil); r.manager == nil {
		return nil, errors.Join(r.errs...)
	}
	m := r.manager.component.(*manager)
	r.service(reference{spec: "MessageSvc"}, reflect.TypeFor[interfaces.IMessageSvc]())
	for _, ref := range r.listed(r.manager, "ExtSvc", m.ExtSvc) {
		r.service(ref, reflect.TypeFor[interfaces.IService]())
	}
	r.service(reference{spec: "EventLoopMgr"}, reflect.TypeFor[interfaces.IEventLoopMgr]())
	r.service(reference{spec: "IncidentSvc"}, reflect.TypeFor[interfaces.IIncidentSvc]())
	for _, name := range optionalServices {
		if r.exists(name) {
			r.service(reference{spec: name}, reflect.TypeFor[interfaces.IService]())
		}
	}
	r.top = r.algorithmsOf(r.listed(r.manager, "TopAlg", m.TopAlg))
	if !options.Partial() {
		r.reportUnused()
	}
	return r, r.err()
}

// err joins the errors, each once: clones repeat theirs.
func (r *resolver) err() error {
	var distinct []error
	said := map[string]bool{}
	for _, err := range r.errs {
		if !said[err.Error()] {
			said[err.Error()] = true
			distinct = append(distinct, err)
		}
	}
	if len(distinct) > maxErrors {
		distinct = append(distinct[:maxErrors], fmt.Errorf("and %d more errors", len(distinct)-maxErrors))
	}
	return errors.Join(distinct...)
}

func (r *resolver) errorf(origin joboptions.Origin, format string, args ...any) {
	r.errs = append(r.errs, at(origin, fmt.Errorf(format, args...)))
}

// suggest offers a known word, or else the advice. It spares the search for errors that are only counted.
func (r *resolver) suggest(word, advice string, known func() []string) string {
	if len(r.errs) > maxErrors {
		return ""
	}
	return cmp.Or(suggest.Nearest(word, known()), "; "+advice)
}

// reference is a mention of a component: Type/Name, or one word that is a name or else both.
type reference struct {
	spec   string
	origin joboptions.Origin
}

func references(v joboptions.Value) (refs []reference) {
	for _, item := range v.Items() {
		ref := reference{origin: item.Origin()}
		if item.Decode(reflect.ValueOf(&ref.spec).Elem()) == nil {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (r *resolver) setting(in *instance, property string) (joboptions.Value, bool) {
	return r.options.Get(in.name, property)
}

// listed pairs the items of a decoded list with their origins.
func (r *resolver) listed(in *instance, property string, specs []string) []reference {
	if v, ok := r.setting(in, property); ok {
		return references(v)
	}
	refs := make([]reference, len(specs))
	for i, spec := range specs {
		refs[i] = reference{spec, in.origin}
	}
	return refs
}

func (r *resolver) exists(name string) bool {
	_, declared := wiring.Lookup(name)
	return declared || r.typeOf[strings.ToLower(name)] != ""
}

func (r *resolver) service(ref reference, wants reflect.Type) {
	if in := r.named(ref, nil); in != nil && (in.typ.Kind != wiring.Service || !in.typ.Go.Implements(wants)) {
		r.errorf(ref.origin, "%s cannot serve as %s: its type is the %s %s", in.name, wants.Name(), in.typ.Kind, in.typ.Name)
	}
}

// named returns the instance that a reference means, making it on first mention; nil after an error.
// A tool is private to owner, unless the reference ends in :PUBLIC.
func (r *resolver) named(ref reference, owner *instance) *instance {
	spec, public := strings.CutSuffix(ref.spec, ":PUBLIC")
	typeName, name, explicit := strings.Cut(spec, "/")
	if !explicit {
		name = spec
		if in := r.byName[strings.ToLower(name)]; in != nil {
			typeName = in.typ.Name
		} else if in := r.byName["toolsvc."+strings.ToLower(name)]; in != nil && public {
			typeName = in.typ.Name
		} else if listed := r.typeOf[strings.ToLower(name)]; listed != "" {
			typeName = listed
		}
	}
	if name == "" || typeName == "" || strings.ContainsAny(name, "/ \t\n") {
		r.errorf(ref.origin, "%q does not name a component; want Type/Name or Type", ref.spec)
		return nil
	}
	typ, ok := wiring.Lookup(typeName)
	if !ok {
		r.unknownType(ref, typeName, name, owner)
		return nil
	}
	private := typ.Kind == wiring.Tool && !public && owner != nil
	if private {
		name = owner.name + "." + name
	} else if typ.Kind == wiring.Tool {
		name = "ToolSvc." + name
	}
	if len(r.stack) >= maxNesting {
		r.errorf(ref.origin, "components are nested more than %d deep below %s", maxNesting, r.stack[0].name)
		return nil
	}
	if private {
		if slices.ContainsFunc(r.stack, func(in *instance) bool { return in.private && in.typ.Name == typ.Name && in.origin == ref.origin }) {
			r.errorf(ref.origin, "the tool %s would own itself without end", name)
			return nil
		}
		return r.build(&instance{name: name, typ: typ, origin: ref.origin, private: true})
	}
	if in := r.byName[strings.ToLower(name)]; in != nil {
		return r.again(in, typ, ref)
	}
	in := &instance{name: name, typ: typ, origin: ref.origin}
	r.byName[strings.ToLower(name)] = in
	if typ.Kind == wiring.Algorithm {
		r.algorithms = append(r.algorithms, in)
	} else {
		r.shared = append(r.shared, in)
	}
	return r.build(in)
}

func (r *resolver) unknownType(ref reference, typeName, name string, owner *instance) {
	hint := r.suggest(typeName, "'athrun list' shows the types in this binary, and 'athrun build' writes ./athrun with yours", func() (known []string) {
		for _, t := range wiring.Types() {
			known = append(known, t.Name)
		}
		for _, in := range r.shared {
			known = append(known, in.name)
		}
		return known
	})
	if _, ok := wiring.Lookup("MessageSvc"); !ok {
		hint = `; import _ "github.com/athrun/athrun/services"`
	}
	r.errorf(ref.origin, "unknown component type %q%s", typeName, hint)
	r.seen[strings.ToLower(name)] = true
	if owner != nil {
		r.seen[strings.ToLower(owner.name+"."+name)] = true
	}
}

// again checks a further mention of an instance.
func (r *resolver) again(in *instance, typ wiring.Type, ref reference) *instance {
	if in.typ.Name != typ.Name {
		r.errorf(ref.origin, "%s is a %s here, but a %s at %v", in.name, typ.Name, in.typ.Name, in.origin)
		return nil
	}
	if i := slices.Index(r.stack, in); i >= 0 {
		var names []string
		for _, link := range r.stack[i:] {
			names = append(names, link.name)
		}
		r.errorf(ref.origin, "components contain or use each other in a cycle: %s -> %s; remove one of these links", strings.Join(names, " -> "), in.name)
		return nil
	}
	return in
}

// build makes an instance's object, sets its properties and resolves what it names in turn.
func (r *resolver) build(in *instance) *instance {
	r.stack = append(r.stack, in)
	defer func() { r.stack = r.stack[:len(r.stack)-1] }()
	r.seen[strings.ToLower(in.name)] = true
	var constructing error
	in.component, constructing = in.typ.Construct()
	wiring.BaseOf(in.component).Name = in.name
	fields, err := Fields(in.typ)
	if err := errors.Join(constructing, err); err != nil {
		r.errs, in.incomplete = append(r.errs, in.blame(err)...), true
		return in
	}
	setDefaultKeys(in.value())
	r.setProperties(in, fields)
	for _, f := range fields {
		if f.Wants != nil {
			before := len(r.errs)
			r.resolveField(in, f)
			in.incomplete = in.incomplete || len(r.errs) > before && in.lacks(f)
		}
	}
	if s, ok := in.component.(*sequencer); ok {
		in.members = r.algorithmsOf(r.listed(in, "Members", s.Members))
		for _, member := range in.members {
			in.depth = max(in.depth, member.depth+1)
		}
		if in.depth == maxNesting {
			r.errorf(in.origin, "sequences are nested more than %d deep below %s", maxNesting, in.name)
		}
	}
	return in
}

func (r *resolver) setProperties(in *instance, fields []Field) {
	options, ok := r.options.Component(in.name)
	if ok && !in.private {
		in.origin = options.Origin
	}
	in.settings = options.Settings
	for _, s := range options.Settings {
		f, ok := findField(fields, s.Name)
		if !ok {
			hint := r.suggest(s.Name, "'athrun describe "+in.typ.Name+"' shows those it has", func() (names []string) {
				for _, f := range fields {
					names = append(names, f.Name)
				}
				return names
			})
			r.errorf(s.Value.Origin(), "%s has no property %q%s", in.name, s.Name, hint)
			continue
		}
		into := in.value().FieldByIndex(f.Index)
		if f.Wants != nil && f.Type.Kind() == reflect.Slice {
			into = reflect.ValueOf(new([]string)).Elem()
		} else if f.Wants != nil {
			into = reflect.ValueOf(new(string)).Elem()
		}
		if err := guard.Isolate(func() error { return s.Value.Decode(into) }); err != nil {
			r.errorf(s.Value.Origin(), "%s.%s: %w", in.name, f.Name, err)
			in.incomplete = in.incomplete || f.Wants != nil
		}
	}
}

// resolveField finds the services or tools for a field of interface type.
func (r *resolver) resolveField(in *instance, f Field) {
	var refs []reference
	if v, set := r.setting(in, f.Name); set {
		refs = references(v)
	} else if spec := f.Default(); spec == standardSelector {
		selector := r.listed(r.manager, "EvtSel", []string{r.manager.component.(*manager).EvtSel})
		if len(selector) == 1 && !meansNoInput(selector[0].spec) && (selector[0].spec != standardSelector || r.exists(spec)) {
			refs = selector
		}
	} else if _, tagged := f.Tag.Lookup("use"); spec != "" && !tagged && !r.exists(spec) {
		r.errorf(in.origin, "%s.%s must name a service or tool that is an %v", in.name, f.Name, f.Wants)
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
		case target.typ.Kind == wiring.Algorithm || !target.typ.Go.Implements(f.Wants):
			r.errorf(ref.origin, "%s.%s needs a service or tool that is an %v, which the %s %s is not", in.name, f.Name, f.Wants, target.typ.Kind, ref.spec)
		default:
			in.uses = append(in.uses, dependency{f, target})
		}
	}
}

// meansNoInput knows Gaudi's word for a job without a source of events.
func meansNoInput(evtSel string) bool { return evtSel == "" || evtSel == "NONE" }

func (r *resolver) algorithmsOf(refs []reference) (list []*instance) {
	for _, ref := range refs {
		in := r.named(ref, nil)
		if in == nil {
			continue
		}
		if in.typ.Kind != wiring.Algorithm {
			r.errorf(ref.origin, "%s is a %s, not an algorithm", ref.spec, in.typ.Kind)
			continue
		}
		list = append(list, in)
		if in.clones != nil {
			continue
		}
		in.clones = []*instance{in}
		cardinality := algorithmOf(in).Cardinality
		if cardinality < 0 || cardinality > maxCardinality {
			r.errorf(in.origin, "%s.Cardinality is %d; want 0 to %d", in.name, cardinality, maxCardinality)
			continue
		}
		for len(in.clones) < cardinality && in.members == nil {
			in.clones = append(in.clones, r.build(&instance{name: in.name, typ: in.typ, origin: in.origin}))
		}
	}
	return list
}

func algorithmOf(in *instance) *core.Algorithm {
	return wiring.BaseOf(in.component).Embedded.(*core.Algorithm)
}
