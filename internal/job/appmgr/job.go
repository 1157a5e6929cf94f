package appmgr

import (
	"cmp"
	"context"
	"errors"
	"io"

	"go.uber.org/fx"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/wiring"
)

// Job is a validated job, of which nothing has been initialised.
type Job struct {
	*resolver
	mgr        *manager
	app        *fx.App
	messages   interfaces.IMessageSvc
	order      []*instance // as fx constructed them
	conditions []*conditionCache
	ledgers    []wiring.Ledger
}

// Configure makes and checks a job, with no effect outside it. Its messages will go to log.
func Configure(options *joboptions.Options, log io.Writer) (*Job, error) {
	j := new(Job)
	err := guard.Isolate(func() (err error) {
		if j.resolver, err = resolve(options); j.manager == nil || options.Partial() {
			return cmp.Or(err, errPartial)
		}
		// Even after errors, so that values out of range are reported together with them.
		j.mgr = j.manager.component.(*manager)
		j.mgr.job, j.mgr.log = j, log
		j.mgr.files.Reads(jobfiles.JobFile, options.Files()...)
		if err := j.wire(); err != nil {
			return err
		}
		if err := j.connect(); err != nil {
			return err
		}
		return j.check()
	})
	if err != nil {
		return nil, guard.Refuse(err)
	}
	return j, nil
}

var errPartial = errors.New("the job's options could not all be read")

// Diagnose adds to the errors from loading options whatever else is wrong with them, so that the
// user sees all at once. It returns nil if there were none.
func Diagnose(options *joboptions.Options, loading error) error {
	if loading == nil {
		return nil
	}
	if _, err := Configure(options, io.Discard); !errors.Is(err, errPartial) {
		loading = errors.Join(loading, err)
	}
	return guard.Refuse(loading)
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
	_ = j.mgr.fail(j.dropConditions(func(*conditionEntry) bool { return true }))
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
	loop := j.byName["eventloopmgr"].component.(interfaces.IEventLoopMgr)
	return guard.Isolate(func() error { return loop.Run(ctx) })
}

// flushAccumulators completes the totals, so that a failure is known before any output is made.
func (j *Job) flushAccumulators() {
	for _, ledger := range j.ledgers {
		_ = guard.Isolate(func() error { ledger.Flush(); return nil }) // the ledger reports its own failure
	}
}
