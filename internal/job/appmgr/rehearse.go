package appmgr

import (
	"context"
	"errors"
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

var errRehearsal = errors.New("the job was only rehearsed")

// Rehearse does all that Run does before the first event, and so refuses whatever that would. It
// shows the started services to look, and then stops them as after a failure, so that they leave no output.
func (j *Job) Rehearse(ctx context.Context, look func(mgr interfaces.IApplicationMgr, services []interfaces.IComponent) error) error {
	endless := context.WithoutCancel(ctx)
	j.signal = ctx
	if j.app.Start(endless) != nil {
		return guard.Refuse(j.mgr.Err())
	}
	services := make([]interfaces.IComponent, len(j.components.Shared))
	for i, in := range j.components.Shared {
		services[i] = in.Component
	}
	err := look(j.mgr, services)
	_ = j.mgr.fail(errRehearsal)
	_ = j.app.Stop(endless) // a component may object to having seen no event
	return guard.Refuse(err)
}

// CheckInput opens the job's source of events and closes it again, to see whether it has what the
// algorithms read. It initialises only that source and what it uses. The job cannot be run afterwards.
//
// A job that asks in so many words for all input, and names none, is one to be given its input
// later. It passes, and needed lists what that input must hold.
func (j *Job) CheckInput() (needed []interfaces.Column, err error) {
	loop := j.components.Named("EventLoopMgr")
	checker, ok := loop.Component.(wiring.InputChecker)
	if !ok {
		return nil, nil
	}
	sources := map[*resolve.Instance]bool{}
	var add func(in *resolve.Instance)
	add = func(in *resolve.Instance) {
		if !sources[in] {
			sources[in] = true
			for _, d := range in.Uses {
				add(d.Target)
			}
		}
	}
	for _, d := range loop.Uses {
		if d.Field.Wants == reflect.TypeFor[interfaces.IEventSelector]() {
			add(d.Target)
		}
	}
	for _, in := range j.order {
		if !sources[in] {
			continue
		}
		if err := j.take(in, interfaces.InitializeStep); err != nil {
			return nil, errors.Join(in.Blame(err)...)
		}
		defer func() { err = errors.Join(err, errors.Join(in.Blame(j.take(in, interfaces.FinalizeStep))...)) }()
	}
	_, explicit := j.components.Setting(j.components.Manager, "EvtMax")
	err = guard.Isolate(func() (err error) {
		needed, err = checker.CheckInput(explicit && j.mgr.EvtMax < 0)
		return err
	})
	return needed, err
}
