package appmgr

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/fx"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/wiring"
)

// wire has fx construct the job. Each service and shared tool is a provider, named for it, that
// depends on those it uses; the algorithms are one more. So fx decides the order of validation and
// of the life cycle's hooks, and undoes whatever had succeeded when one fails.
func (j *Job) wire() error {
	options := []fx.Option{fx.NopLogger}
	var algorithms []*instance
	for _, in := range j.algorithms {
		algorithms = append(algorithms, in.clones...)
	}
	for _, in := range j.shared {
		options = append(options, fx.Provide(fx.Annotated{Name: in.name, Target: j.provider([]*instance{in}, nil)}))
	}
	options = append(options, fx.Provide(j.provider(algorithms, j.shared)), fx.Invoke(j.appendStartHooks))
	j.app = fx.New(options...)
	return errors.Join(j.app.Err(), j.err())
}

// provider returns the constructor of some instances. Its parameter has a named field for each
// component that they use and for each of also, which is why it is made by reflection.
func (j *Job) provider(instances, also []*instance) any {
	var parts []*instance
	needs := slices.Clone(also)
	for _, in := range instances {
		parts = append(parts, in.withTools()...)
	}
	for _, part := range parts {
		for _, d := range part.uses {
			if !d.target.private && !slices.Contains(needs, d.target) {
				needs = append(needs, d.target)
			}
		}
	}
	component := reflect.TypeFor[interfaces.IComponent]()
	fields := []reflect.StructField{{Name: "In", Type: reflect.TypeFor[fx.In](), Anonymous: true}}
	for i, in := range needs {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Use", i), Type: component, Tag: reflect.StructTag(fmt.Sprintf("name:%q", in.name))})
	}
	signature := reflect.FuncOf([]reflect.Type{reflect.TypeFor[fx.Lifecycle](), reflect.StructOf(fields)}, []reflect.Type{component}, false)
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		for _, part := range parts {
			for _, d := range part.uses {
				used := reflect.ValueOf(d.target.component)
				if !d.target.private {
					used = args[1].Field(1 + slices.Index(needs, d.target)).Elem()
				}
				inject(part.value().FieldByIndex(d.field.Index), used)
			}
			j.construct(args[0].Interface().(fx.Lifecycle), part)
		}
		result := reflect.New(component).Elem()
		if len(instances) > 0 {
			result.Set(reflect.ValueOf(instances[0].component))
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
func (j *Job) construct(lifecycle fx.Lifecycle, in *instance) {
	j.order = append(j.order, in)
	if j.messages != nil {
		j.giveLogger(in)
	}
	in.incomplete = in.incomplete || slices.ContainsFunc(in.uses, func(d dependency) bool { return d.target.incomplete })
	if v, ok := in.component.(interfaces.IValidator); ok && !in.incomplete {
		j.errs = append(j.errs, in.blame(guard.Isolate(v.Validate))...)
	}
	if messages, ok := in.component.(interfaces.IMessageSvc); ok && in == j.byName["messagesvc"] && !in.incomplete {
		j.messages = messages
		for _, earlier := range j.order {
			j.giveLogger(earlier)
		}
	}
	appendHook(j, lifecycle, in, "Initialize", interfaces.IInitializer.Initialize, "Finalize", interfaces.IFinalizer.Finalize)
}

func (j *Job) giveLogger(in *instance) {
	base := wiring.BaseOf(in.component)
	base.Logger = j.messages.Logger(in.name, *base.Level)
}

// appendStartHooks comes after every constructor, so that all are initialised before any starts.
func (j *Job) appendStartHooks(lifecycle fx.Lifecycle, _ interfaces.IComponent) {
	for _, in := range j.order {
		appendHook(j, lifecycle, in, "Start", interfaces.IStarter.Start, "Stop", interfaces.IStopper.Stop)
	}
}

func appendHook[Do, Undo any](j *Job, lifecycle fx.Lifecycle, in *instance, doName string, do func(Do) error, undoName string, undo func(Undo) error) {
	hook := fx.Hook{OnStart: step(j, in, doName, do), OnStop: step(j, in, undoName, undo)}
	if hook.OnStart != nil || hook.OnStop != nil {
		lifecycle.Append(hook)
	}
}

// step returns the hook that calls an optional method, or nil. A failure is recorded at once, so
// that the components that are stopped next know of it.
func step[T any](j *Job, in *instance, name string, method func(T) error) func(context.Context) error {
	component, ok := in.component.(T)
	if !ok {
		return nil
	}
	return func(context.Context) error {
		if err := guard.Isolate(func() error { return method(component) }); err != nil {
			return j.mgr.fail(fmt.Errorf("%s (%s): %w", in.name, name, err))
		}
		return nil
	}
}
