package appmgr

import (
	"context"
	"errors"
	"io"

	"go.uber.org/fx"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/audit"
	"github.com/athrun/athrun/internal/job/conditions"
	"github.com/athrun/athrun/internal/job/contexts"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

// Job is a validated job, of which nothing has been initialised.
type Job struct {
	components *resolve.Components
	mgr        *manager
	app        *fx.App
	messages   interfaces.IMessageSvc
	order      []*resolve.Instance // as fx constructed them
	conditions conditions.Caches
	ledgers    []wiring.Ledger
	auditors   *audit.Auditors // nil if the job has none
	// signal is the context of Run, which a signal ends.
	signal     context.Context
	executions contexts.Executions
	invalid    []error // from the components' Validate

	dependencies []string // the files that properties name
}

// Run configures a job and runs it. There is a summary whatever happens.
func Run(ctx context.Context, options *joboptions.Options, log io.Writer) (*interfaces.Summary, error) {
	j, err := Configure(options, log)
	if err != nil {
		return NewSummary(err), err
	}
	return j.Run(ctx)
}

// Run takes the job through its life cycle, once. Cancelling ctx ends the event loop in good order.
func (j *Job) Run(ctx context.Context) (*interfaces.Summary, error) {
	// fx gets a context that never ends: with one that does, it leaves hooks running or skips them.
	endless := context.WithoutCancel(ctx)
	j.signal = ctx
	if j.app.Start(endless) != nil {
		return j.summarise(guard.Refuse(j.mgr.Err()))
	}
	defer j.mgr.files.Release()
	if j.mgr.fail(j.mgr.files.Claim(j.mgr.OutputDir)) != nil {
		_ = j.app.Stop(endless)
		return j.summarise(guard.Refuse(j.mgr.Err()))
	}
	if err := j.mgr.fail(j.runLoop(ctx)); errors.Is(err, interfaces.ErrAbandoned) {
		return j.summarise(j.mgr.Err())
	}
	j.flushAccumulators()
	_ = j.mgr.fail(j.conditions.Close())
	_ = j.app.Stop(endless) // the hooks have recorded their errors
	return j.summarise(j.mgr.Err())
}

var errAccumulator = errors.New("the event loop was stopped, because an accumulator has failed")

// runLoop runs the event loop, and ends it early if an accumulator fails. That is no event's failure:
// a value reaches its total long after the event that gave it.
func (j *Job) runLoop(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for _, ledger := range j.ledgers {
		ledger.OnFailure(func(err error) {
			_ = j.mgr.fail(err)
			cancel(errAccumulator)
		})
	}
	j.executions.Job = ctx
	for _, in := range j.components.Shared {
		if scheduler, ok := in.Component.(wiring.TimeLimiter); ok {
			j.executions.Timeout = scheduler.ExecutionTimeout()
		}
	}
	loop := j.components.Named("EventLoopMgr").Component.(interfaces.IEventLoopMgr)
	return guard.Isolate(func() error { return loop.Run(ctx) })
}

// flushAccumulators completes the totals, so that a failure is known before any output is made.
func (j *Job) flushAccumulators() {
	for _, ledger := range j.ledgers {
		_ = guard.Isolate(func() error { ledger.Flush(); return nil }) // the ledger reports its own failure
	}
}

// Observe gives a job that has not run yet a recorder, which its services find with timeline.Of.
func (j *Job) Observe(r *timeline.Recorder) {
	names := make([]string, len(j.mgr.graph.Nodes))
	for i, node := range j.mgr.graph.Nodes {
		names[i] = node.Name
	}
	r.Describe(names)
	j.mgr.recorder = r
}

// Component returns the service or algorithm of a name, or nil.
func (j *Job) Component(name string) interfaces.IComponent {
	if in := j.components.Named(name); in != nil {
		return in.Component
	}
	return nil
}

// Resolved lists the job's components with all their properties.
func (j *Job) Resolved() ([]resolve.Resolved, error) { return j.components.Resolved() }

// Manager returns the job as its services see it.
func (j *Job) Manager() interfaces.IApplicationMgr { return j.mgr }
