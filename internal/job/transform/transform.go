// Package transform is the second step from job options to a running job. It rewrites the plan that package
// resolve made, before package connect gives out cells. Each rewriting has a file, and Apply has their order.
package transform

import (
	"github.com/athrun/athrun/internal/job/audit"
	"github.com/athrun/athrun/internal/job/conditions"
	"github.com/athrun/athrun/internal/job/plan"
)

// Options are the job's settings that the steps heed.
type Options struct {
	// CheckProducts fails an execution that changes one of its inputs.
	CheckProducts bool
	// Auditors are told of every execution. It is nil in a job without any.
	Auditors *audit.Auditors
}

// Apply takes a plan, whose views are wired, through every step. A step that finds errors still leaves a plan that can be
// connected, so that all are reported together. The caller must expire and close the caches.
func Apply(p *plan.Plan, options Options) (conditions.Caches, []error) {
	// Early, so that the handles which it adds are treated like any others.
	errs := addCollectedInputs(p)
	detachOwnVariations(p)
	caches, conditionErrs := cacheConditions(p)
	// Last, so that they cover every node and handle.
	if options.CheckProducts {
		checkProducts(p)
	}
	if options.Auditors != nil {
		auditExecutions(p, options.Auditors)
	}
	return caches, append(errs, conditionErrs...)
}
