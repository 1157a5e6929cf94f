package appmgr

import (
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/fx"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/audit"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

// injectAndValidate has fx construct the job. Each service and shared tool is a provider, named for it, that
// depends on those it uses; the algorithms are one more. So fx decides the order of validation and
// of the life cycle's hooks, and undoes whatever had succeeded when one fails.
func (j *Job) injectAndValidate() {
	options := []fx.Option{fx.NopLogger}
	var algorithms []*resolve.Instance
	for _, in := range j.components.Algorithms {
		algorithms = append(algorithms, in.Clones...)
	}
	for _, in := range j.components.Shared {
		options = append(options, fx.Provide(fx.Annotated{Name: in.Name, Target: j.provider([]*resolve.Instance{in}, nil)}))
	}
	options = append(options, fx.Provide(j.provider(algorithms, j.auditorsFirst())), fx.Invoke(j.appendStartHooks))
	j.app = fx.New(options...)
}

// auditorsFirst finds the job's auditors, and lists the shared components in the order in which to construct them.
func (j *Job) auditorsFirst() []*resolve.Instance {
	var first, rest []*resolve.Instance
	for _, in := range j.components.Shared {
		_, audits := in.Component.(interfaces.IAuditor)
		if audits && j.auditors == nil {
			j.auditors = new(audit.Auditors)
		}
		if audits || in == j.components.Manager || in == j.components.Named("MessageSvc") {
			first = append(first, in)
		} else {
			rest = append(rest, in)
		}
	}
	return append(first, rest...)
}

// provider returns the constructor of some instances. Its parameter has a named field for each
// component that they use and for each of also, which is why it is made by reflection.
func (j *Job) provider(instances, also []*resolve.Instance) any {
	var parts []*resolve.Instance
	needs := slices.Clone(also)
	for _, in := range instances {
		parts = append(parts, in.WithTools()...)
	}
	for _, part := range parts {
		for _, d := range part.Uses {
			if !d.Target.Private && !slices.Contains(needs, d.Target) {
				needs = append(needs, d.Target)
			}
		}
	}
	component := reflect.TypeFor[interfaces.IComponent]()
	fields := []reflect.StructField{{Name: "In", Type: reflect.TypeFor[fx.In](), Anonymous: true}}
	for i, in := range needs {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Use", i), Type: component, Tag: reflect.StructTag(fmt.Sprintf("name:%q", in.Name))})
	}
	signature := reflect.FuncOf([]reflect.Type{reflect.TypeFor[fx.Lifecycle](), reflect.StructOf(fields)}, []reflect.Type{component}, false)
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		for _, part := range parts {
			for _, d := range part.Uses {
				used := reflect.ValueOf(d.Target.Component)
				if !d.Target.Private {
					used = args[1].Field(1 + slices.Index(needs, d.Target)).Elem()
				}
				inject(part.Value().FieldByIndex(d.Field.Index), used)
			}
			j.construct(args[0].Interface().(fx.Lifecycle), part)
		}
		result := reflect.New(component).Elem()
		if len(instances) > 0 {
			result.Set(reflect.ValueOf(instances[0].Component))
		}
		return []reflect.Value{result}
	}).Interface()
}

func inject(field, used reflect.Value) {
	if field.Kind() == reflect.Slice {
		used = reflect.Append(field, used)
	}
	field.Set(used)
}

// construct validates an injected instance and appends its outer pair of hooks.
func (j *Job) construct(lifecycle fx.Lifecycle, in *resolve.Instance) {
	j.order = append(j.order, in)
	if j.messages != nil {
		j.giveLogger(in)
	}
	in.Incomplete = in.Incomplete || slices.ContainsFunc(in.Uses, func(d resolve.Dependency) bool { return d.Target.Incomplete })
	j.loadFiles(in)
	if v, ok := in.Component.(interfaces.IValidator); ok && !in.Incomplete {
		j.invalid = append(j.invalid, in.Blame(guard.Isolate(v.Validate))...)
	}
	if messages, ok := in.Component.(interfaces.IMessageSvc); ok && in == j.components.Named("MessageSvc") && !in.Incomplete {
		j.messages = messages
		for _, earlier := range j.order {
			j.giveLogger(earlier)
		}
	}
	lifecycle.Append(fx.Hook{OnStart: j.hook(in, interfaces.InitializeStep), OnStop: j.hook(in, interfaces.FinalizeStep)})
}

func (j *Job) giveLogger(in *resolve.Instance) {
	base := wiring.BaseOf(in.Component)
	base.Logger = j.messages.Logger(in.Name, *base.Level)
}

// appendStartHooks comes after every constructor, so that all are initialised before any starts.
func (j *Job) appendStartHooks(lifecycle fx.Lifecycle, _ interfaces.IComponent) {
	lifecycle.Append(fx.Hook{OnStart: j.declareFiles})
	for _, in := range j.order {
		lifecycle.Append(fx.Hook{OnStart: j.hook(in, interfaces.StartStep), OnStop: j.hook(in, interfaces.StopStep)})
	}
}
