// Package appmgr is the application manager. It takes job options through the packages resolve, transform
// and connect, has fx run the components' life cycle around the event loop, and sums the job up.
package appmgr

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/twin"
)

func init() {
	core.Declare(resolve.ManagerName, func() *manager {
		return &manager{EvtMax: -1, OutputDir: ".", Device: "auto", EvtSel: resolve.StandardSelector}
	})
	core.Declare("Sequencer", func() *sequencer { return &sequencer{ShortCircuit: true} })
}

// manager is the component ApplicationMgr.
type manager struct {
	core.Service `doc:"says what the job runs, on how many events, and where its outputs go"`

	TopAlg         []string      `doc:"algorithms and sequences, as Type/Name; they all start together"`
	ExtSvc         []string      `doc:"services, as Type/Name, besides those that components ask for"`
	EvtSel         string        `doc:"source of events, as Type/Name; NONE: no input"`
	EvtMax         int64         `doc:"most events to process; -1: all input"`
	SkipEvents     int64         `doc:"events to pass over first"`
	OutputDir      string        `provenance:"-" doc:"folder for all outputs"`
	Device         string        `provenance:"-" doc:"auto: as the kernel runners say; cpu: no task on a GPU; gpu: every task there, or fail"`
	CompareDevices bool          `provenance:"-" doc:"run every kernel task on both a device and the CPU, and fail at the first difference"`
	CheckProducts  bool          `provenance:"-" doc:"fail when an algorithm changes a product that it reads; slow, and always on in checking mode"`
	StepTimeout    time.Duration `provenance:"-" doc:"time after which the context of a step such as InitializeContext ends; 0: never"`
	RandomSeed     uint64        `doc:"key of all random numbers"`
	RandomByEntry  bool          `doc:"key random numbers by entry, for input that repeats its event numbers"`

	job          *Job
	earlier      *interfaces.Summary // from CarryOver
	log          io.Writer
	recorder     *timeline.Recorder // nil unless the job is being observed
	files        jobfiles.Registry
	layout       slot.Layout
	graph        interfaces.Graph
	analysis     *analysis.Table // nil unless the job has samples, weights or variations
	accumulators []interfaces.IAccumulator

	mu  sync.Mutex
	err error // guarded by mu
}

func (m *manager) Validate() error {
	var errs []error
	if m.EvtMax < -1 {
		errs = append(errs, fmt.Errorf("EvtMax is %d; want a number of events, or -1 for all", m.EvtMax))
	}
	if m.StepTimeout < 0 {
		errs = append(errs, fmt.Errorf("StepTimeout is %v; want 0 or more", m.StepTimeout))
	}
	if m.SkipEvents < 0 {
		errs = append(errs, fmt.Errorf("SkipEvents is %d; want 0 or more", m.SkipEvents))
	}
	if !slices.Contains([]string{"auto", "cpu", "gpu"}, m.Device) {
		errs = append(errs, fmt.Errorf("the Device is %q; want auto, cpu or gpu", m.Device))
	}
	if len(m.TopAlg) == 0 {
		errs = append(errs, errors.New("TopAlg lists no algorithm"))
	}
	return errors.Join(errs...)
}

func (m *manager) Settings() interfaces.Settings {
	skip, most := m.wholeRange()
	return interfaces.Settings{EvtMax: most, SkipEvents: skip, OutputDir: m.OutputDir, Device: m.Device, Compare: m.CompareDevices, Log: m.log}
}

var (
	_ jobfiles.Keeper = (*manager)(nil)
	_ timeline.Keeper = (*manager)(nil)
	_ resolve.Root    = (*manager)(nil)
)

func (m *manager) Contents() resolve.Contents {
	return resolve.Contents{TopAlg: m.TopAlg, ExtSvc: m.ExtSvc, EvtSel: m.EvtSel}
}

func (m *manager) Recorder() *timeline.Recorder { return m.recorder }

func (m *manager) Files() *jobfiles.Registry { return &m.files }

func (m *manager) Graph() *interfaces.Graph { return &m.graph }

func (m *manager) Accumulators() []interfaces.IAccumulator { return m.accumulators }

func (m *manager) NewSlot(index int) *interfaces.Event {
	return twin.Event(slot.New(index, &m.layout).Root())
}

func (m *manager) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// fail adds to the job's error, and returns err.
func (m *manager) fail(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err == nil {
		m.err = err
	} else if err != nil {
		m.err = errors.Join(m.err, err)
	}
	return err
}

// sequencer is the component Sequencer. It does no work: the scheduler follows its properties.
type sequencer struct {
	core.Algorithm `doc:"runs its members, and passes or fails an event by their decisions"`

	Members            []string `doc:"algorithms and sequences, as Type/Name"`
	ModeOR             bool     `doc:"pass if any member does, rather than all"`
	Sequential         bool     `doc:"start each member when the one before has decided"`
	ShortCircuit       bool     `doc:"with Sequential, end at the first decisive member"`
	IgnoreFilterPassed bool     `doc:"run every member and pass"`
	Invert             bool     `doc:"flip the decision"`
}

var _ resolve.Sequencer = (*sequencer)(nil)

func (s *sequencer) Sequence() resolve.Sequence {
	return resolve.Sequence{Members: s.Members, Mode: interfaces.Sequence{
		ModeOR: s.ModeOR, Sequential: s.Sequential, ShortCircuit: s.ShortCircuit, IgnoreFilterPassed: s.IgnoreFilterPassed, Invert: s.Invert,
	}}
}

func (*sequencer) Execute(*core.Event) error { return errors.New("a sequence is not executed") }
