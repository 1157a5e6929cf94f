package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/internal/data/inputcatalog"
)

// An engine that has not answered for this long is taken to be gone for good.
const longestSilence = 30 * time.Minute

// pause waits before the next look at the queue. A controller serves a whole site, so the looks
// grow rarer as the job grows longer.
func pause(ctx context.Context, since time.Time, states []shardState) error {
	shortest, longest := 50*time.Millisecond, time.Second
	if slices.ContainsFunc(states, func(st shardState) bool { return st.state.live() && st.submission.Engine != engine.Local }) {
		shortest, longest = time.Second, time.Minute
	}
	return sleep(ctx, min(max(time.Since(since)/10, shortest), longest))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Follow returns when no shard is left in the queue, and submits those again that get lost on the way.
// Its error says which are not done. Cancelling ctx leaves the job running.
func (f *Folder) Follow(ctx context.Context, w io.Writer) error {
	err := f.follow(ctx, printer{w})
	if ctx.Err() != nil {
		return fmt.Errorf("%w; the shards go on, and athrun status, merge and cancel take %s", context.Cause(ctx), f.dir)
	}
	return err
}

func (f *Folder) follow(ctx context.Context, out printer) (err error) {
	began, answered := time.Now(), time.Now()
	var states []shardState
	var said string
	for {
		states, err = f.survey(ctx, states)
		report := progress(states)
		switch {
		case err == nil:
			answered = time.Now()
		case !errors.As(err, new(queueError)) || time.Since(answered) > longestSilence:
			return err
		default:
			report += "; " + err.Error()
		}
		if report != said {
			out.linef("%s %s", time.Now().Format(time.TimeOnly), report)
			said = report
		}
		switch {
		case slices.ContainsFunc(states, shardState.retriable):
			if err := f.locked(ctx, func() error { return f.retryLost(ctx, states, out) }); err != nil {
				return err
			}
		case len(shardsIn(states, state.live)) == 0:
			return f.verdict(states, out)
		}
		if err := pause(ctx, began, states); err != nil {
			return err
		}
	}
}

// progress adds to the tally which shards are held or else, if nothing runs, why.
func progress(states []shardState) string {
	var held []int
	for shard, st := range states {
		if st.task.Held() && st.state != done && st.state != cancelled {
			held = append(held, shard)
		}
	}
	if len(held) > 0 {
		return fmt.Sprintf("%s; %s cannot start (%s)", tally(states), describe(held), states[held[0]].task.Reason)
	}
	var reason string
	for _, st := range states {
		if st.state == running {
			return tally(states)
		} else if st.state == waiting && reason == "" && st.detail != "" {
			reason = " (" + st.detail + ")"
		}
	}
	return tally(states) + reason
}

func (f *Folder) verdict(states []shardState, out printer) error {
	unfinished := shardsIn(states, func(s state) bool { return s != done })
	if len(unfinished) == 0 {
		return nil
	}
	f.printFailures(out, states)
	return fmt.Errorf("%s did not finish (%s); athrun status %s tells more, and the same athrun submit command redoes what is missing", describe(unfinished), tally(states), f.dir)
}

// retryLost looks again, as someone else may have acted before the caller had the lock.
func (f *Folder) retryLost(ctx context.Context, before []shardState, out printer) error {
	states, err := f.survey(ctx, before)
	if err != nil && !errors.As(err, new(queueError)) {
		return err
	}
	var catalog *inputcatalog.Catalog
	if f.plan.Selector != "" {
		if catalog, err = inputcatalog.Read(f.path(catalogName)); err != nil {
			return err
		}
	}
	for _, g := range groupBySubmission(states, shardState.retriable) {
		options, err := os.ReadFile(f.path(g.submission.Folder(), optionsName))
		if err != nil {
			return err
		}
		parts, err := f.divide(ctx, *g.submission, g.shards, indexInputs(catalog), exists(f.path(filesName)))
		if err != nil {
			return err
		}
		for _, part := range parts {
			if err := f.send(ctx, part, options, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// Cancel stops the shards that are not done, and waits a while for them to save their checkpoints.
func (f *Folder) Cancel(ctx context.Context, w io.Writer) error {
	var groups []group
	err := f.locked(ctx, func() error {
		states, err := f.survey(ctx, nil)
		if err != nil && !errors.As(err, new(queueError)) {
			return err
		}
		groups = groupBySubmission(states, func(st shardState) bool {
			return st.state.live() || st.retriable() || st.task.Phase == engine.Stuck
		})
		var errs []error
		for _, g := range groups {
			// The mark keeps workers from starting and followers from retrying, whatever the engine does.
			errs = append(errs, os.WriteFile(f.path(g.submission.Folder(), cancelledName), nil, 0o666), g.submission.engine().Cancel(ctx, g.submission.Array))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return err
	}
	const patience = time.Minute
	var states []shardState
	for began := time.Now(); ; {
		if states, err = f.survey(ctx, states); err != nil {
			return err
		}
		if len(groups) == 0 {
			printer{w}.linef("Nothing to cancel: %s", tally(states))
			return nil
		}
		if len(shardsIn(states, state.live)) == 0 || time.Since(began) > patience {
			printer{w}.linef("Cancelled: %s", tally(states))
			return nil
		}
		if err := pause(ctx, began, states); err != nil {
			return err
		}
	}
}
