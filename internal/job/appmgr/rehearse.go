package appmgr

import (
	"context"
	"errors"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

var errRehearsal = errors.New("the job was only rehearsed")

// Rehearse does all that Run does before the first event, and so refuses whatever that would. It
// shows the started services to look, and then stops them as after a failure, so that they leave no output.
func (j *Job) Rehearse(ctx context.Context, look func(mgr interfaces.IApplicationMgr, services []interfaces.IComponent) error) error {
	endless := context.WithoutCancel(ctx)
	if j.app.Start(endless) != nil {
		return guard.Refuse(j.mgr.Err())
	}
	services := make([]interfaces.IComponent, len(j.shared))
	for i, in := range j.shared {
		services[i] = in.component
	}
	err := look(j.mgr, services)
	_ = j.mgr.fail(errRehearsal)
	_ = j.app.Stop(endless) // a component may object to having seen no event
	return guard.Refuse(err)
}
