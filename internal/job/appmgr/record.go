package appmgr

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

// Options implements interfaces.IApplicationMgr.
func (m *manager) Options() ([]byte, error) {
	instances := slices.Clone(m.job.order)
	slices.SortStableFunc(instances, func(a, b *instance) int { return strings.Compare(a.name, b.name) })
	instances = slices.CompactFunc(instances, func(a, b *instance) bool { return a.name == b.name }) // clones
	resolved := joboptions.New()
	var errs []error
	for _, in := range instances {
		if !leavesResultsAlone(in.component) {
			errs = append(errs, m.job.record(in, resolved))
		}
	}
	text, err := resolved.MarshalJSON()
	return text, errors.Join(append(errs, err)...)
}

// leavesResultsAlone reports whether a service only decides where, when or how loudly work is done.
func leavesResultsAlone(c interfaces.IComponent) bool {
	switch c.(type) {
	case interfaces.IScheduler, interfaces.IEventDataSvc, interfaces.IStreamPoolSvc, interfaces.IKernelRunnerSvc,
		interfaces.IMessageSvc, interfaces.IOutputSvc:
		return true
	}
	return false
}

// record puts an instance's properties as they were before Validate, which may fit them to the machine.
func (j *Job) record(in *instance, into *joboptions.Options) error {
	fields, err := Fields(in.typ)
	if err != nil {
		return err
	}
	fresh := func() reflect.Value {
		v := reflect.ValueOf(in.typ.New()).Elem()
		setDefaultKeys(v)
		return v
	}
	resolved, check := fresh(), fresh()
	for _, f := range fields {
		v, set := j.setting(in, f.Name)
		if f.Tag.Get("provenance") == "-" || !set && f.Wants != nil {
			continue
		}
		if f.Wants == nil {
			if v, err = canonical(v, set, resolved.FieldByIndex(f.Index), check.FieldByIndex(f.Index)); err != nil {
				return fmt.Errorf("%s.%s: %w", in.name, f.Name, err)
			}
		}
		into.Put(in.name, f.Name, v)
	}
	return nil
}

// canonical spells a property in one way, so that 1e3 and 1000 are the same setting. field and check
// hold its default. A type that cannot be written out in full keeps the job's own spelling.
func canonical(typed joboptions.Value, set bool, field, check reflect.Value) (joboptions.Value, error) {
	if set {
		if err := typed.Decode(field); err != nil {
			return typed, err
		}
	}
	v, err := joboptions.ValueOf(field.Interface(), typed.Origin())
	if !set {
		return v, err
	}
	if err != nil || v.Decode(check) != nil || !sameSetting(field, check) {
		return typed, nil
	}
	return v, nil
}

// sameSetting is deep equality in which an empty list or map equals none, and NaN itself.
func sameSetting(a, b reflect.Value) bool {
	return reflect.DeepEqual(a.Interface(), b.Interface()) || fmt.Sprint(a) == fmt.Sprint(b)
}

// collect lets each wiring.Collector choose from what the other handles use.
func (j *Job) collect(bindings []binding) []binding {
	var products []wiring.Product
	for _, b := range bindings {
		if b.Role != wiring.MayRead {
			products = append(products, wiring.Product{Key: b.Key, Type: b.Type, Produced: b.writes(), Condition: b.Role == wiring.WritesCondition})
		}
	}
	for node, in := range j.algorithms {
		if c, ok := in.component.(wiring.Collector); ok {
			ports, err := c.Collect(products)
			j.errs = append(j.errs, in.blame(err)...)
			for _, port := range ports {
				bindings = append(bindings, binding{port, node, in.name})
			}
		}
	}
	slices.SortStableFunc(bindings, func(a, b binding) int { return a.node - b.node })
	return bindings
}

func (j *Job) reserveCells() {
	for _, in := range j.algorithms {
		if c, ok := in.component.(wiring.Collector); ok {
			c.Reserve(&j.mgr.layout)
		}
	}
}

// Counts implements interfaces.IApplicationMgr.
func (m *manager) Counts() *interfaces.Summary {
	s := NewSummary(nil)
	for _, node := range m.graph.Nodes {
		s.Algorithms[node.Name] = interfaces.AlgorithmSummary{}
	}
	for _, in := range m.job.shared {
		reporter, ok := in.component.(interfaces.IReporter)
		if !ok {
			continue
		}
		if err := guard.Isolate(func() error { reporter.Report(s); return nil }); err != nil {
			guard.Fail("%s (Report): %w", in.name, err)
		}
	}
	if m.earlier != nil {
		s.Events.Resumed = m.earlier.Events.Read
		failures := slices.Concat(m.earlier.Events.Failures, s.Events.Failures)
		addCounts(s, m.earlier)
		s.Events.Failures = failures
	}
	return s
}

// CarryOver implements interfaces.IApplicationMgr.
func (m *manager) CarryOver(earlier *interfaces.Summary) {
	if m.earlier == nil {
		m.earlier = NewSummary(nil)
	}
	addCounts(m.earlier, earlier)
}

func addCounts(s, more *interfaces.Summary) {
	s.Events.Read += more.Events.Read
	s.Events.Processed += more.Events.Processed
	s.Events.Failed += more.Events.Failed
	s.Events.Failures = append(s.Events.Failures, more.Events.Failures...)
	s.LoopSeconds += more.LoopSeconds
	s.Tasks.All += more.Tasks.All
	s.Tasks.GPU += more.Tasks.GPU
	for name, b := range more.Algorithms {
		a := s.Algorithms[name]
		a.Executed, a.Passed = a.Executed+b.Executed, a.Passed+b.Passed
		a.Seconds, a.WaitSeconds = a.Seconds+b.Seconds, a.WaitSeconds+b.WaitSeconds
		s.Algorithms[name] = a
	}
	for name, b := range more.Kernels {
		a := s.Kernels[name]
		if a.Tasks == nil {
			a.Tasks = map[string]int64{}
		}
		for place, n := range b.Tasks {
			a.Tasks[place] += n
		}
		if launches := a.Launches + b.Launches; launches > 0 {
			a.MeanBatch = (a.MeanBatch*float64(a.Launches) + b.MeanBatch*float64(b.Launches)) / float64(launches)
			a.Launches = launches
		}
		a.BytesIn, a.BytesOut = a.BytesIn+b.BytesIn, a.BytesOut+b.BytesOut
		s.Kernels[name] = a
	}
}
