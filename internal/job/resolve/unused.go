package resolve

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/suggest"
)

// reportUnused refuses the options of components that the job does not have.
func (r *resolver) reportUnused() {
	var used []*Instance
	for _, in := range slices.Concat(r.Shared, r.Algorithms) {
		used = append(used, in.WithTools()...)
	}
	for _, c := range r.options.Components() {
		if len(r.errs) > MaxErrors {
			return
		}
		if r.seen[strings.ToLower(c.Name)] {
			continue
		}
		if hint := propertyHint(c.Name, c.Settings, used); hint != "" {
			r.errorf(c.Origin, "%s", hint)
		} else {
			r.errorf(c.Origin, "options for %q, a component that the job never uses%s", c.Name, componentHint(c.Name, used))
		}
	}
}

// propertyHint explains a name such as Alg.Hist.X, which leads into a struct or map; otherwise it is empty.
func propertyHint(name string, settings []joboptions.Setting, used []*Instance) string {
	for _, in := range used {
		rest, ok := cutOwner(name, in)
		if !ok || len(settings) == 0 {
			continue
		}
		path := append(strings.Split(rest, "."), settings[0].Name)
		fields, _ := properties.Of(in.Type) // its error is reported already
		if f, ok := properties.Find(fields, path[0]); ok && takesMap(f.Type) {
			return fmt.Sprintf("%s.%s is a property, not a component; give it a value such as {%s: ...%s",
				in.Name, f.Name, strings.Join(path[1:], ": {"), strings.Repeat("}", len(path)-1))
		}
	}
	return ""
}

func takesMap(t reflect.Type) bool {
	return t.Kind() == reflect.Map || t.Kind() == reflect.Struct && len(joboptions.SettableFields(t)) > 0
}

// componentHint offers the instance that was meant. A tool is often called by the field that holds
// it, or without its owner's name.
func componentHint(name string, used []*Instance) string {
	var names []string
	for _, in := range used {
		names = append(names, in.Name)
		field, owned := cutOwner(name, in)
		for _, d := range in.Uses {
			own, _ := cutOwner(d.Target.Name, in)
			if owned && strings.EqualFold(field, d.Field.Name) || d.Target.Private && strings.EqualFold(own, name) {
				return fmt.Sprintf("; did you mean %q?", d.Target.Name)
			}
		}
	}
	return cmp.Or(suggest.Nearest(name, names), "; list it in TopAlg, Members or ExtSvc, or remove them")
}

// cutOwner returns what follows an instance's name and a dot.
func cutOwner(name string, in *Instance) (rest string, ok bool) {
	if n := len(in.Name) + 1; len(name) > n && strings.EqualFold(name[:n], in.Name+".") {
		return name[n:], true
	}
	return "", false
}
