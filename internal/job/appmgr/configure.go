package appmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/connect"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/job/transform"
	"github.com/athrun/athrun/internal/job/views"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/kernel/abi"
)

// Configure makes and checks a job, with no effect outside it. Its messages will go to log.
func Configure(options *joboptions.Options, log io.Writer) (*Job, error) {
	j := &Job{signal: context.Background()}
	if err := guard.Isolate(func() error { return j.configure(options, log) }); err != nil {
		return nil, guard.Refuse(err)
	}
	return j, nil
}

func (j *Job) configure(options *joboptions.Options, log io.Writer) error {
	components, unresolved := resolve.Job(options)
	if options.Partial() {
		return cmp.Or(joinDistinct(unresolved), errPartial)
	}
	j.components = components
	j.mgr = components.Manager.Component.(*manager)
	j.mgr.job, j.mgr.log = j, log
	j.mgr.files.Reads(jobfiles.JobFile, options.Files()...)

	// Even after errors, so that values out of range are reported together with them.
	j.injectAndValidate()
	if err := errors.Join(j.app.Err(), joinDistinct(unresolved, j.invalid)); err != nil {
		return err
	}
	if err := j.buildGraph(); err != nil {
		return err
	}
	return cmp.Or(j.checkPrecedence(), j.checkHistograms())
}

// buildGraph describes the validated algorithms as a plan, transforms that, and connects it.
func (j *Job) buildGraph() error {
	m := j.mgr
	m.layout.Seed, m.layout.ByEntry = m.RandomSeed, m.RandomByEntry

	p, planErrs := j.components.Plan(&j.executions)
	p.InputHasNulls = slices.ContainsFunc(j.components.Shared, func(in *resolve.Instance) bool {
		input, ok := in.Component.(plan.NullableInput)
		return ok && input.MayHaveNulls()
	})
	if adaptErrs := transform.Adapt(p); len(adaptErrs) > 0 { // their readers would only add confusing errors
		return joinDistinct(planErrs, adaptErrs)
	}
	if viewErrs := views.Wire(p); len(viewErrs) > 0 { // its keys would make no sense to the later steps
		return joinDistinct(planErrs, viewErrs)
	}
	caches, transformErrs := transform.Apply(p, transform.Options{CheckProducts: m.CheckProducts || abi.Checking(), Auditors: j.auditors})
	graph, graphErrs := connect.Graph(p, &m.layout)
	m.graph = graph
	if len(planErrs)+len(transformErrs)+len(graphErrs) == 0 {
		graphErrs = j.analyse(p)
	}
	ledgers, ledgerErrs := connect.Accumulators(j.components, &m.layout, m.analysis)
	if err := joinDistinct(planErrs, transformErrs, graphErrs, ledgerErrs, connect.StrayHandles(j.order), j.checkViewServices()); err != nil {
		return err
	}

	if m.analysis != nil {
		ledgers = append(ledgers, m.analysis.CutFlow)
	}
	j.conditions, j.ledgers = caches, ledgers
	for _, ledger := range ledgers {
		m.accumulators = append(m.accumulators, ledger)
	}
	slices.SortFunc(m.accumulators, func(a, b interfaces.IAccumulator) int { return strings.Compare(a.Name(), b.Name()) })
	if len(caches) > 0 {
		j.Component("IncidentSvc").(interfaces.IIncidentSvc).Listen(interfaces.EventsRetired, caches.Expire)
	}
	return nil
}

// checkPrecedence has the job's precedence services judge the graph.
func (j *Job) checkPrecedence() error {
	var errs []error
	for _, in := range j.components.Shared {
		if p, ok := in.Component.(interfaces.IPrecedenceSvc); ok {
			errs = append(errs, guard.Call(p.Check))
		}
	}
	return errors.Join(errs...)
}

// joinDistinct joins errors, each once: clones repeat theirs.
func joinDistinct(lists ...[]error) error {
	var distinct []error
	said := map[string]bool{}
	for _, err := range slices.Concat(lists...) {
		if !said[err.Error()] {
			said[err.Error()] = true
			distinct = append(distinct, err)
		}
	}
	if more := len(distinct) - resolve.MaxErrors; more > 0 {
		distinct = append(distinct[:resolve.MaxErrors], fmt.Errorf("and %d more errors", more))
	}
	return errors.Join(distinct...)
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
