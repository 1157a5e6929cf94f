package appmgr

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/histogram"
	"github.com/athrun/athrun/internal/wiring"
)

// NewSummary returns the summary of a job that has done nothing.
func NewSummary(err error) *interfaces.Summary {
	s := &interfaces.Summary{
		Algorithms:   map[string]interfaces.AlgorithmSummary{},
		Kernels:      map[string]interfaces.KernelSummary{},
		Histograms:   map[string]interfaces.HistogramSummary{},
		Accumulators: map[string]json.RawMessage{},
		Sums:         map[string]interfaces.Number{},
	}
	if err != nil {
		s.Error = err.Error()
	}
	return s
}

func (j *Job) summarise(err error) (*interfaces.Summary, error) {
	s := NewSummary(nil)
	failed := guard.Call(func() error {
		s = j.mgr.Counts()
		if errors.Is(err, interfaces.ErrAbandoned) {
			return nil
		}
		return AddTotals(s, j.mgr.accumulators)
	})
	if failed != nil {
		err = errors.Join(err, failed)
	}
	if err != nil {
		s.Error = err.Error()
	}
	return s, err
}

// AddTotals puts accumulators in a summary.
func AddTotals(s *interfaces.Summary, accumulators []interfaces.IAccumulator) error {
	for _, a := range accumulators {
		switch a := a.(type) {
		case interfaces.ISplitHistogram:
			for _, part := range a.Split().Parts {
				s.Histograms[part.Name] = summariseHistogram(part.HistogramContents)
			}
		case interfaces.IHistogram:
			s.Histograms[a.Name()] = summariseHistogram(a.Contents())
		case *analysis.CutFlow:
			addYields(s, a)
		default:
			if err := addTotal(s, a); err != nil {
				return fmt.Errorf("saving %s: %w", a.Name(), err)
			}
		}
	}
	return nil
}

func addTotal(s *interfaces.Summary, a interfaces.IAccumulator) error {
	saved, err := a.Save()
	// A float that JSON cannot hold is no reason to fail a job that has ended.
	if bad, ok := errors.AsType[*json.UnsupportedValueError](err); ok && bad.Value.CanFloat() {
		s.Accumulators[a.Name()], err = json.Marshal("not shown: it holds " + bad.Str)
		return err
	}
	if err != nil {
		return err
	}
	s.Accumulators[a.Name()] = saved
	if ledger, ok := a.(wiring.Ledger); ok {
		ledger.AddSums(s.Sums)
	}
	return nil
}

func summariseHistogram(c interfaces.HistogramContents) (s interfaces.HistogramSummary) {
	s.Counts = make([]float64, 0, len(c.SumW))
	if c.SumWV != nil {
		s.Means = make([]float64, 0, len(c.SumW))
	}
	for cell, sum := range c.SumW {
		under, over, rest := false, false, cell
		for _, axis := range c.Axes {
			bin := rest % (axis.Bins + 2)
			rest /= axis.Bins + 2
			under, over = under || bin == 0, over || bin > axis.Bins
		}
		switch {
		case under:
			s.Underflow += sum
		case over:
			s.Overflow += sum
		default:
			s.Counts = append(s.Counts, sum)
			if c.SumWV != nil {
				s.Means = append(s.Means, histogram.Mean(c, cell))
			}
		}
	}
	return s
}

// Counts implements interfaces.IApplicationMgr.
func (m *manager) Counts() *interfaces.Summary {
	s := NewSummary(nil)
	for _, node := range m.graph.Nodes {
		s.Algorithms[node.Name] = interfaces.AlgorithmSummary{}
	}
	for _, in := range m.job.components.Shared {
		reporter, ok := in.Component.(interfaces.IReporter)
		if !ok {
			continue
		}
		if err := guard.Isolate(func() error { reporter.Report(s); return nil }); err != nil {
			guard.Fail("%s (Report): %w", in.Name, err)
		}
	}
	if m.earlier != nil {
		s.Events.Resumed = m.earlier.Events.Read
		own := s.Events
		s.Events.Failures, s.Events.FurtherFailed = nil, nil
		addCounts(s, m.earlier)
		wiring.AddFailures(&s.Events, own)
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
	wiring.AddFailures(&s.Events, more.Events)
	s.LoopSeconds += more.LoopSeconds
	s.Tasks.All += more.Tasks.All
	s.Tasks.GPU += more.Tasks.GPU
	for name, b := range more.Algorithms {
		a := s.Algorithms[name]
		a.Executed, a.Passed = a.Executed+b.Executed, a.Passed+b.Passed
		a.Repeated += b.Repeated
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
