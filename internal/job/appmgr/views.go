package appmgr

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

func init() { core.Declare("EventViews", func() *eventViews { return &eventViews{MinPassed: 1} }) }

// eventViews is the component EventViews. It does no work: the scheduler follows its properties.
type eventViews struct {
	core.Algorithm `doc:"runs a sequence in a view for each element of a list"`

	ForEach   string `doc:"key of the list: a slice, array or input column"`
	As        string `doc:"key under which each view has its element"`
	Run       string `doc:"sequence or algorithm to run in each view, as Type/Name"`
	MinPassed int    `doc:"pass if so many views do"`
}

var _ resolve.ViewMaker = (*eventViews)(nil)

func (v *eventViews) Views() (run string, views plan.Views) {
	return v.Run, plan.Views{ForEach: v.ForEach, As: v.As, MinPassed: v.MinPassed}
}

func (v *eventViews) Validate() error {
	var errs []error
	if v.ForEach == "" || v.As == "" || v.Run == "" {
		errs = append(errs, errors.New("set ForEach to the key of a list, As to a key for its element, and Run to what runs in each view"))
	}
	if v.MinPassed < 0 {
		errs = append(errs, fmt.Errorf("MinPassed is %d; want 0 or more", v.MinPassed))
	}
	if v.Blocking || v.Cardinality != 0 || len(v.NeededResources) > 0 {
		errs = append(errs, errors.New("set Blocking, Cardinality and NeededResources for the algorithms that run in its views"))
	}
	return errors.Join(errs...)
}

func (*eventViews) Execute(*core.Event) error { return errors.New("views are made by the scheduler") }

// checkViewServices refuses views in a job whose scheduler or store has been replaced.
func (j *Job) checkViewServices() (errs []error) {
	if len(j.mgr.graph.Makers) == 0 {
		return nil
	}
	for _, in := range j.components.Shared {
		_, schedules := in.Component.(interfaces.IScheduler)
		_, stores := in.Component.(interfaces.IEventDataSvc)
		_, runsViews := in.Component.(wiring.ViewRunner)
		_, storesViews := in.Component.(wiring.ViewStore)
		if schedules && !runsViews || stores && !storesViews {
			errs = append(errs, fmt.Errorf("a job with event views needs the standard scheduler and event store, and %s is a %s", in.Name, in.Type.Name))
		}
	}
	return errs
}
