package appmgr

import (
	"context"
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/contexts"
	"github.com/athrun/athrun/internal/job/resolve"
)

// hook takes a step for fx. A failure is recorded at once, so that the components that are stopped next know of it.
func (j *Job) hook(in *resolve.Instance, step interfaces.Step) func(context.Context) error {
	return func(context.Context) error {
		taken, err := j.takeAudited(in, step)
		if err == nil {
			return nil
		}
		err = j.mgr.fail(fmt.Errorf("%s (%s): %w", in.Name, step, err))
		undo, needsUndoing := undoing[step]
		if taken && needsUndoing { // only an auditor has failed, but fx will not undo a hook that has
			_ = j.hook(in, undo)(j.signal)
		}
		return err
	}
}

var undoing = map[interfaces.Step]interfaces.Step{interfaces.InitializeStep: interfaces.FinalizeStep, interfaces.StartStep: interfaces.StopStep}

// takeAudited also reports whether the step itself has succeeded.
func (j *Job) takeAudited(in *resolve.Instance, step interfaces.Step) (taken bool, err error) {
	auditor, audits := in.Component.(interfaces.IAuditor)
	if audits && step == interfaces.FinalizeStep {
		j.auditors.Remove(auditor)
	}
	take := func() (bool, error) {
		err := j.take(in, step)
		taken = err == nil
		return taken, err
	}
	if audits || j.auditors == nil {
		_, err = take()
	} else {
		err = j.auditors.Around(interfaces.Audit{Component: in.Name, Step: step}, guard.Isolate, take)
	}
	if audits && step == interfaces.InitializeStep && taken {
		j.auditors.Add(auditor)
	}
	return taken, err
}

// take calls the component's method for a step, if it has one.
func (j *Job) take(in *resolve.Instance, step interfaces.Step) error {
	switch step {
	case interfaces.InitializeStep:
		return call(j.signal, j, in, interfaces.IInitializer.Initialize, interfaces.IContextInitializer.InitializeContext)
	case interfaces.StartStep:
		return call(j.signal, j, in, interfaces.IStarter.Start, interfaces.IContextStarter.StartContext)
	}
	tidying := j.signal
	if tidying.Err() != nil {
		tidying = context.WithoutCancel(tidying)
	}
	if step == interfaces.StopStep {
		return call(tidying, j, in, interfaces.IStopper.Stop, interfaces.IContextStopper.StopContext)
	}
	return call(tidying, j, in, interfaces.IFinalizer.Finalize, interfaces.IContextFinalizer.FinalizeContext)
}

func call[Plain, WithContext any](ctx context.Context, j *Job, in *resolve.Instance, plain func(Plain) error, withContext func(WithContext, context.Context) error) error {
	if component, ok := in.Component.(WithContext); ok {
		return contexts.Call(ctx, j.mgr.StepTimeout, "ApplicationMgr.StepTimeout", func(ctx context.Context) error {
			return guard.Isolate(func() error { return withContext(component, ctx) })
		})
	}
	if component, ok := in.Component.(Plain); ok {
		return guard.Isolate(func() error { return plain(component) })
	}
	return nil
}
