package kernelrunnersvc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

// countCopies adds up the bytes of the copies that reach a host device.
func countCopies(s *script, bytes *atomic.Int64) {
	s.inject(gpu.Faults{Enqueue: func(op gpu.Op) error {
		if op.Label == gpu.CopyIn || op.Label == gpu.CopyOut {
			bytes.Add(op.Bytes)
		}
		return nil
	}})
}

func TestTasksOnAStreamLeaveTheirArraysOnTheDevice(t *testing.T) {
	const n = 200_000
	r := onHost()
	var moved atomic.Int64
	r.start = func(s *script) error {
		countCopies(s, &moved)
		holder := s.StreamPoolSvc.Get(nil, s.StreamPoolSvc.Opened()[0])
		defer holder.Release()
		in, out := kernel.Make[int64](nil, n), kernel.MakeUnzeroed[int64](nil, n)
		_, err := in.Host(nil)
		for range 10 {
			task := sample.GatherTask(n, out, in, in)
			task.Finished(errors.Join(task.Execute(holder), holder.Stream().Synchronize()), false)
			err = errors.Join(err, task.Wait(nil))
		}
		return errors.Join(err, expect(nil, out.Slice(5, 6), func(int64) int64 { return 0 }))
	}
	r.first = func(*script, *core.Event) error { return nil }
	r.run(t, 1)
	if want := int64(8*n + 8); moved.Load() != want {
		t.Errorf("%d bytes moved; want %d, the input once and one element", moved.Load(), want)
	}
}

func TestOnlyTheRangeInUseMoves(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const events, n = 30, 100_000
		for _, afterWait := range []bool{false, true} {
			r.first = func(s *script, evt *core.Event) error {
				array := kernel.MakeUnzeroed[int64](evt, n)
				task := sample.RampTask(n, array, 0)
				err := s.run(evt, task)
				if afterWait {
					err = errors.Join(err, task.Wait(evt))
				}
				err = errors.Join(err, expect(evt, array.Slice(n-1, n), func(int64) int64 { return n - 1 }))
				// The owner may have changed that element, so it alone goes back.
				return errors.Join(err, s.run(evt, sample.ScaleTask(n, array, 2)))
			}
			s := r.run(t, events)
			if out, in := s.Kernels["sample.Ramp"].BytesOut, s.Kernels[scale].BytesIn; out != 8*events || in != 8*events {
				t.Errorf("%d bytes came back and %d went in; want one element an event", out, in)
			}
		}
	})
}

func TestResultsOfVaryingLengthComeBackWithTheirChain(t *testing.T) {
	const events, n = 40, 100_000
	r := onHost()
	var lateCopies atomic.Int64
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Enqueue: func(op gpu.Op) error {
			if op.Kind == gpu.OpCopy && op.Label == gpu.CopyOut { // a chain's small copies are a launch
				lateCopies.Add(1)
			}
			return nil
		}})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		array := kernel.MakeUnzeroed[int64](evt, n)
		task := sample.RampTask(n, array, 0)
		read := array.Slice(0, []int{100, 3, 40, 1}[evt.Entry()%4])
		return errors.Join(s.run(evt, task), task.Wait(evt), expect(evt, read, func(i int64) int64 { return i }))
	}
	r.run(t, events, "EventDataSvc.EventSlots=1")
	if lateCopies.Load() != 1 {
		t.Errorf("%d events had to wait for a second copy; want only the first", lateCopies.Load())
	}
}

const tableLen, runs, eventsPerRun = 50_000, 12, 10

// tables is a condition algorithm with a slice and a constant for each run.
type tables struct {
	core.Algorithm
	Slice    core.Condition[[]int64]
	Constant core.Condition[map[string]kernel.Array[int64]]
}

func (a *tables) Execute(evt *core.Event) error {
	run, values := evt.ID().Run, make([]int64, tableLen)
	values[0] = int64(run)
	a.Slice.Put(evt, values, core.Runs(run, run))
	a.Constant.Put(evt, map[string]kernel.Array[int64]{"": kernel.Constant(values)}, core.Runs(run, run))
	return nil
}

type zeros struct {
	core.Algorithm
	Positions core.Out[[]int64]
}

func (a *zeros) Execute(evt *core.Event) error {
	a.Positions.Put(evt, make([]int64, 100))
	return nil
}

// lookUp reads both tables, with a new Get for each task.
type lookUp struct {
	core.Algorithm
	Slice, Positions core.In[kernel.Array[int64]]
	Constant         core.In[map[string]kernel.Array[int64]]
	KernelRunnerSvc  interfaces.IKernelRunnerSvc
}

func (a *lookUp) Execute(evt *core.Event) (err error) {
	for _, table := range []kernel.Array[int64]{a.Slice.Get(evt), a.Constant.Get(evt)[""], a.Slice.Get(evt)} {
		out := kernel.MakeUnzeroed[int64](evt, 100)
		err = errors.Join(err, a.KernelRunnerSvc.Execute(evt, sample.GatherTask(100, out, table, a.Positions.Get(evt))),
			expect(evt, out, func(int64) int64 { return int64(evt.ID().Run) }))
	}
	return err
}

// numbered gives eventsPerRun events to each run.
type numbered struct {
	core.Service
	next int64
}

func (*numbered) Open(interfaces.InputRequest) (int64, error) { return -1, nil }

func (s *numbered) Next(context.Context) (interfaces.IEventBlock, error) {
	if s.next == runs {
		return nil, io.EOF
	}
	s.next++
	return runBlock(s.next), nil
}

type runBlock int64

func (runBlock) File() string { return "" }
func (b runBlock) Len() int   { return eventsPerRun }
func (b runBlock) ID(i int) (interfaces.EventID, bool) {
	return interfaces.EventID{Run: uint32(b), Lumi: 1, Event: uint64(i)}, true
}
func (runBlock) Load(int, *interfaces.Event) error { return nil }
func (runBlock) Release()                          {}

func init() {
	core.Declare("Tables", func() *tables { return new(tables) })
	core.Declare("Zeros", func() *zeros { return new(zeros) })
	core.Declare("LookUp", func() *lookUp { return new(lookUp) })
	core.Declare("Numbered", func() *numbered { return new(numbered) })
}

func TestConditionsAreUploadedOnceAndFreedAsTheyExpire(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const tableBytes = 8 * tableLen
	r := onHost()
	r.first = func(s *script, _ *core.Event) error {
		if lent, _, _ := s.device().Memory().Usage(); lent > 8*tableBytes {
			return fmt.Errorf("%d bytes are lent", lent)
		}
		return nil
	}
	s := r.run(t, runs*eventsPerRun, "ApplicationMgr.TopAlg=[First, Tables, Zeros, LookUp]", "ApplicationMgr.EvtSel=Numbered", "EventDataSvc.EventSlots=1")
	if got, want := s.Kernels["sample.Gather"].BytesIn, int64(runs*(2*tableBytes+eventsPerRun*800)); got != want {
		t.Errorf("%d bytes went in; want %d: each table once, and the product once an event", got, want)
	}
}

func TestIdleConstantsMakeRoom(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	r := onHost()
	r.first = func(s *script, evt *core.Event) error {
		table, out := kernel.Constant(make([]int64, blockLen)), kernel.MakeUnzeroed[int64](evt, blockLen)
		return errors.Join(s.run(evt, sample.GatherTask(blockLen, out, table, table)), expect(evt, out, func(int64) int64 { return 0 }))
	}
	r.run(t, 50, blocks(4), "EventDataSvc.EventSlots=1")
	if strings.Contains(r.log.String(), "no room") {
		t.Error(&r.log)
	}
}

func TestTheLogNamesWhatSlowedTheJob(t *testing.T) {
	const n = 1 << 17
	table := make([]int64, n)
	for want, c := range map[string]struct {
		first    func(*script, *core.Event) error
		settings []string
	}{
		"worked in host memory over the bus": {scaleOnce, []string{"StreamPoolSvc.DeviceMemory=1", "KernelRunnerSvc.MaxMappedBytes=0"}},
		"ran on the CPU, as the device had no room": {scaleOnce,
			[]string{"StreamPoolSvc.DeviceMemory=1", "KernelRunnerSvc.MaxMappedBytes=0", "KernelRunnerSvc.Placement=adaptive"}},
		"table crossed the bus in every event": {func(s *script, evt *core.Event) error {
			return s.run(evt, sample.GatherTask(1, kernel.Make[int64](evt, 1), kernel.Wrap(evt, table), kernel.Make[int64](evt, 1)))
		}, nil},
		"as pinned memory had run out": {func(s *script, evt *core.Event) error {
			return s.run(evt, sample.ScaleTask(n, kernel.Wrap(evt, make([]int64, n)), 2))
		}, []string{"StreamPoolSvc.PinnedMemory=1"}},
		"sample.Walk: it ran 83 million indices on the CPU one at a time": {func(s *script, evt *core.Event) error {
			return s.run(evt, sample.WalkTask(8*n, kernel.MakeUnzeroed[int64](evt, 8*n), kernel.Make[int64](evt, 8*n)))
		}, []string{"KernelRunnerSvc.Placement=cpu"}},
		"of values went to the device a second time": {func(s *script, evt *core.Event) error {
			array, err := doublings(s, evt, n, 0)
			_, failed := array.Host(evt)
			return errors.Join(err, failed, s.run(evt, sample.ScaleTask(n, array, 2)))
		}, nil},
	} {
		r := onHost()
		r.first = c.first
		r.run(t, 80, c.settings...)
		if strings.Count(r.log.String(), want) != 1 {
			t.Errorf("want %q once in\n%s", want, &r.log)
		}
	}
}
