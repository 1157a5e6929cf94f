// Package audit tells a job's auditors of its steps and executions.
package audit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

// Auditors are those that have been initialised and not yet finalised. They do not change while events are in flight.
type Auditors struct{ active []interfaces.IAuditor }

// Add is for an auditor that has just been initialised.
func (a *Auditors) Add(auditor interfaces.IAuditor) { a.active = append(a.active, auditor) }

// Remove is for an auditor that is about to be finalised.
func (a *Auditors) Remove(auditor interfaces.IAuditor) {
	a.active = slices.DeleteFunc(a.active, func(other interfaces.IAuditor) bool { return other == auditor })
}

// Around takes a step between the auditors' calls. The step reports whether it has passed, and must not panic.
// protect is guard.Call or guard.Isolate, for calling the auditors.
func (a *Auditors) Around(audit interfaces.Audit, protect func(func() error) error, step func() (passed bool, err error)) error {
	told := 0
	for told < len(a.active) && audit.Err == nil {
		auditor := a.active[told]
		audit.Err = blame(auditor, protect(func() error { return auditor.Before(audit) }))
		if audit.Err == nil {
			told++
		}
	}
	// What was begun is undone whatever an auditor does.
	switch {
	case audit.Err == nil:
		audit.Passed, audit.Err = step()
	case audit.Step == interfaces.StopStep || audit.Step == interfaces.FinalizeStep:
		_, err := step()
		audit.Err = errors.Join(audit.Err, err)
	}
	for _, auditor := range slices.Backward(a.active[:told]) {
		err := blame(auditor, protect(func() error { return auditor.After(audit) }))
		if err != nil {
			audit.Passed, audit.Err = false, errors.Join(audit.Err, err)
		}
	}
	return audit.Err
}

// Execution is Around for an algorithm's execution, which may panic.
func (a *Auditors) Execution(audit interfaces.Audit, execute func() error, rejected func() bool) error {
	return a.Around(audit, guard.Call, func() (bool, error) {
		err := guard.Call(execute)
		return err == nil && !rejected(), err
	})
}

func blame(auditor interfaces.IAuditor, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", auditor.Name(), err)
}
