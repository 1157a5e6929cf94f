package resolve

import (
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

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

// listed pairs the items of a decoded list with their origins.
func (r *resolver) listed(in *Instance, property string, specs []string) []reference {
	if v, ok := r.Setting(in, property); ok {
		return references(v)
	}
	refs := make([]reference, len(specs))
	for i, spec := range specs {
		refs[i] = reference{spec, in.Origin}
	}
	return refs
}

func (r *resolver) exists(name string) bool {
	_, declared := wiring.Lookup(name)
	return declared || r.typeOf[strings.ToLower(name)] != ""
}

func (r *resolver) isConfigured(name string) bool {
	_, configured := r.options.Component(name)
	return configured && r.exists(name)
}

func (r *resolver) service(ref reference, wants reflect.Type) {
	if in := r.named(ref, nil); in != nil && (in.Type.Kind != wiring.Service || !in.Type.Go.Implements(wants)) {
		r.errorf(ref.origin, "%s cannot serve as %s: its type is the %s %s", in.Name, wants.Name(), in.Type.Kind, in.Type.Name)
	}
}

// named returns the instance that a reference means, making it on first mention; nil after an error.
// A tool is private to owner, unless the reference ends in :PUBLIC.
func (r *resolver) named(ref reference, owner *Instance) *Instance {
	spec, public := strings.CutSuffix(ref.spec, ":PUBLIC")
	typeName, name, explicit := strings.Cut(spec, "/")
	if !explicit {
		name = spec
		if in := r.byName[strings.ToLower(name)]; in != nil {
			typeName = in.Type.Name
		} else if in := r.byName["toolsvc."+strings.ToLower(name)]; in != nil && public {
			typeName = in.Type.Name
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
		name = owner.Name + "." + name
	} else if typ.Kind == wiring.Tool {
		name = "ToolSvc." + name
	}
	if len(r.stack) >= maxNesting {
		r.errorf(ref.origin, "components are nested more than %d deep below %s", maxNesting, r.stack[0].Name)
		return nil
	}
	if private {
		if slices.ContainsFunc(r.stack, func(in *Instance) bool { return in.Private && in.Type.Name == typ.Name && in.Origin == ref.origin }) {
			r.errorf(ref.origin, "the tool %s would own itself without end", name)
			return nil
		}
		return r.build(&Instance{Name: name, Type: typ, Origin: ref.origin, Private: true})
	}
	if in := r.byName[strings.ToLower(name)]; in != nil {
		return r.again(in, typ, ref)
	}
	in := &Instance{Name: name, Type: typ, Origin: ref.origin}
	r.byName[strings.ToLower(name)] = in
	if typ.Kind == wiring.Algorithm {
		r.Algorithms = append(r.Algorithms, in)
	} else {
		r.Shared = append(r.Shared, in)
	}
	return r.build(in)
}

func (r *resolver) unknownType(ref reference, typeName, name string, owner *Instance) {
	hint := r.suggest(typeName, "'athrun list' shows the types in this binary, and 'athrun build' writes ./athrun with yours", func() (known []string) {
		for _, t := range wiring.Types() {
			known = append(known, t.Name)
		}
		for _, in := range r.Shared {
			known = append(known, in.Name)
		}
		return known
	})
	if _, ok := wiring.Lookup("MessageSvc"); !ok {
		hint = `; import _ "github.com/athrun/athrun/services"`
	}
	r.errorf(ref.origin, "unknown component type %q%s", typeName, hint)
	r.seen[strings.ToLower(name)] = true
	if owner != nil {
		r.seen[strings.ToLower(owner.Name+"."+name)] = true
	}
}

// again checks a further mention of an instance.
func (r *resolver) again(in *Instance, typ wiring.Type, ref reference) *Instance {
	if in.Type.Name != typ.Name {
		r.errorf(ref.origin, "%s is a %s here, but a %s at %v", in.Name, typ.Name, in.Type.Name, in.Origin)
		return nil
	}
	if i := slices.Index(r.stack, in); i >= 0 {
		var names []string
		for _, link := range r.stack[i:] {
			names = append(names, link.Name)
		}
		r.errorf(ref.origin, "components contain or use each other in a cycle: %s -> %s; remove one of these links", strings.Join(names, " -> "), in.Name)
		return nil
	}
	return in
}
