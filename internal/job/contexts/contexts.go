// Package contexts gives a context to the steps and executions that ask for one.
package contexts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/athrun/athrun/interfaces"
)

// Call gives f a context that ends with parent, or after a timeout unless that is 0. An error then says
// why it ended; property is what set the timeout.
func Call(parent context.Context, timeout time.Duration, property string, f func(context.Context) error) error {
	ctx, cancel := within(parent, timeout)
	defer cancel()
	err := f(ctx)
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case parent.Err() == nil:
		return fmt.Errorf("it took over %v (%s): %w", timeout, property, err)
	case errors.Is(err, context.Cause(parent)):
		return err
	}
	return fmt.Errorf("%w: %w", context.Cause(parent), err)
}

func within(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(parent)
	}
	return context.WithTimeout(parent, timeout)
}

// Executions is where the contexts of a job's executions come from. Its fields are set before the first event.
type Executions struct {
	Job     context.Context
	Timeout time.Duration
}

// Algorithm returns what the scheduler is to execute for a component.
func (e *Executions) Algorithm(component interfaces.IComponent) interfaces.IAlgorithm {
	if a, ok := component.(interfaces.IContextAlgorithm); ok {
		return &algorithm{a, e}
	}
	return component.(interfaces.IAlgorithm)
}

type algorithm struct {
	interfaces.IContextAlgorithm
	executions *Executions
}

func (a *algorithm) Execute(evt *interfaces.Event) error {
	job := a.executions.Job
	err := Call(job, a.executions.Timeout, "Timeout", func(ctx context.Context) error { return a.ExecuteContext(ctx, evt) })
	if err != nil && job.Err() != nil {
		// The event is not at fault, so MaxFailedEvents must not let a checkpoint pass over it.
		return fmt.Errorf("%w: %w", interfaces.ErrFatal, err)
	}
	return err
}
