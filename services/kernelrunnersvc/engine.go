package kernelrunnersvc

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// fewTasks is how many may be on a device before their submitters stop launching for themselves.
// Below it, handing over to the progress goroutine costs more than batching saves.
const fewTasks = 8

// engine drives one device.
type engine struct {
	service *service
	device  *interfaces.Device
	target  launch.Target
	limit   int
	// lastResort is for when others hold all the pool's streams: they may be waiting for a task.
	lastResort *interfaces.Stream
	// wake tells the progress goroutine that there may be something to do.
	wake       chan struct{}
	goroutines sync.WaitGroup

	// busy is set, under mu, while the progress goroutine is polling with many tasks about. It then
	// collects arrivals and attends every flight unasked, so submitters and waiters need not take mu.
	busy    atomic.Bool
	failure atomic.Pointer[error]
	_       [64]byte

	// queued counts the tasks that have been admitted and are not yet in a flight.
	queued   atomic.Int64
	arrivals launch.Stack
	_        [64]byte

	mu sync.Mutex
	// room is signalled when a launch ends or the queue shrinks, if anybody is crowding.
	room     sync.Cond
	crowding int
	// waiting holds a group for each kernel with collected tasks, in order of arrival.
	waiting   []*group
	groups    map[*record]*group
	collected []*launch.Task // scratch
	trials    []trial        // of tasks not yet in a flight
	// promised counts admitted tasks that will need a launch of their own, and wanted the
	// hand-written tasks that are waiting for one.
	promised, wanted int
	launches         int // flights that have been taken
	flying           int // tasks in them
	landing          int // flights whose tasks are being finished
	flights          []*flight
	idle             []*flight
	usage            map[*record]*usage
	streamless       int // hand-written tasks that are waiting only for a stream
	closed           bool

	label string // the device's; never changes
}

// group is the waiting tasks of one kernel.
type group struct {
	record *record
	tasks  []*launch.Task
}

func newEngine(s *service, d *interfaces.Device) (*engine, error) {
	lastResort, err := d.NewStream()
	if err != nil {
		return nil, err
	}
	e := &engine{service: s, device: d, limit: s.NParallelKernels, lastResort: lastResort, wake: make(chan struct{}, 1), groups: map[*record]*group{}, usage: map[*record]*usage{}}
	e.target.Device, e.target.MappedBytes, e.target.Insist, e.target.Awaited = twin.Device(d), s.MaxMappedBytes, s.Placement == onGPU, e.awaited
	e.target.Failed = func(err error) error { return e.judge(err) }
	e.target.Device.NotifyDemand(e.wake)
	e.room.L = &e.mu
	if e.limit < 0 {
		e.limit = math.MaxInt
	}
	e.label = e.target.Device.Info().Label()
	e.goroutines.Go(e.progress)
	return e, nil
}

// close waits for tasks that were executed outside any event, and ends the engine's goroutines.
func (e *engine) close() (err error) {
	e.mu.Lock()
	for e.launches+e.landing > 0 || e.queued.Load() > 0 {
		e.crowd(nil)
	}
	e.closed = true
	e.mu.Unlock()
	gpu.Signal(e.wake)
	for _, f := range e.idle {
		err = errors.Join(err, f.close())
	}
	e.goroutines.Wait()
	err = errors.Join(err, e.lastResort.Close())
	if e.failed() != nil && e.service.ApplicationMgr.Err() != nil {
		return nil // the job has failed already, and the log has the fault
	}
	return cmp.Or(e.failed(), err)
}

// crowd waits for a change, without a worker. The caller holds mu.
func (e *engine) crowd(c *slot.Cursor) {
	e.watchAll()
	e.crowding++
	held := c.Suspend()
	e.room.Wait()
	e.crowding--
	if held {
		e.mu.Unlock()
		c.Resume(held)
		e.mu.Lock()
	}
}

func (e *engine) madeRoom() {
	if e.crowding > 0 {
		e.room.Broadcast()
	}
}

// hasLaunch reports whether one more launch could start at once. The caller holds mu.
func (e *engine) hasLaunch() bool {
	return e.launches+len(e.waiting)+e.promised < e.limit && !e.service.StreamPoolSvc.Empty()
}

// failed returns the error that ended the use of the device, or nil.
func (e *engine) failed() error {
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// reserve takes a place in the queue if there is one.
func (e *engine) reserve() bool {
	for {
		n := e.queued.Load()
		if n >= int64(e.service.MaxQueuedTasks) {
			return false
		}
		if e.queued.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// admit gives a task a place in the queue, or reports that it is to run on the CPU.
func (e *engine) admit(c *slot.Cursor, r *record) (admitted bool, promise int, err error) {
	placement := e.service.Placement
	if err := e.failed(); err != nil {
		return false, 0, err
	}
	if placement != overflow && e.reserve() {
		return true, 0, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if placement == onGPU {
		for !e.reserve() {
			e.crowd(c)
		}
		return true, 0, nil
	}
	if g := e.groups[r]; g != nil && len(g.tasks) > 0 {
		return e.reserve(), 0, nil
	}
	if e.hasLaunch() && e.reserve() {
		e.promised++
		return true, 1, nil
	}
	// The launches in the way may have ended without anybody having looked.
	e.watchAll()
	return false, 0, nil
}

// submit takes a begun task, unless it is to run on the CPU. A task that is taken will be finished.
func (e *engine) submit(c *slot.Cursor, r *record, t *launch.Task, measure trial) (taken bool, err error) {
	admitted, promise, err := e.admit(c, r)
	if admitted {
		if err = guard.Call(func() error { return t.Stage(c, &e.target) }); err == nil {
			measure.staged()
			e.enqueue(t, promise, measure)
			return true, nil
		}
		e.mu.Lock()
		e.promised -= promise
		e.queued.Add(-1)
		e.madeRoom()
		e.mu.Unlock()
	}
	if err == nil || admitted && !e.target.Insist && errors.Is(err, gpu.ErrOutOfMemory) {
		return false, nil
	}
	err = e.judge(err, t)
	t.Finish(err)
	return true, err
}

// enqueue queues a staged task, and launches it if it is alone.
func (e *engine) enqueue(t *launch.Task, promise int, measure trial) {
	plain := promise == 0 && measure.estimate == nil
	if plain {
		if e.arrivals.Push(t); e.busy.Load() {
			return
		}
	}
	e.mu.Lock()
	if !plain {
		e.promised -= promise
		if measure.task = t; measure.estimate != nil {
			e.trials = append(e.trials, measure)
		}
		e.arrivals.Push(t)
	}
	e.collect()
	var f *flight
	if e.flying < fewTasks && len(e.waiting) == 1 && len(e.waiting[0].tasks) == 1 {
		f = e.board()
	}
	if len(e.waiting) > 0 {
		e.watchAll()
	}
	e.mu.Unlock()
	if f != nil {
		e.launch(f, false)
	}
}

// collect sorts the arrivals into groups. The caller holds mu.
func (e *engine) collect() {
	e.collected = e.arrivals.Drain(e.collected[:0])
	var g *group
	for _, t := range e.collected {
		if r := e.service.records.ofKernel(t.Kernel()); g == nil || g.record != r {
			if g = e.groups[r]; g == nil {
				g = &group{record: r}
				e.groups[r] = g
			}
		}
		if g.tasks = append(g.tasks, t); len(g.tasks) == 1 {
			e.waiting = append(e.waiting, g)
		}
	}
}

// board moves the oldest group's tasks to a flight, if one can start. The caller holds mu.
func (e *engine) board() *flight {
	if len(e.waiting) == 0 || e.launches+e.wanted >= e.limit || e.streamless > 0 {
		return nil
	}
	holder := e.takeStream()
	if holder.Empty() {
		return nil
	}
	e.launches++
	f, g := e.flightOn(holder), e.waiting[0]
	n := min(len(g.tasks), e.service.MaxBatchTasks)
	f.record, f.batch.Tasks = g.record, append(f.batch.Tasks, g.tasks[:n]...)
	g.tasks = slices.Delete(g.tasks, 0, n)
	e.trials = slices.DeleteFunc(e.trials, func(measure trial) bool {
		aboard := slices.Contains(f.batch.Tasks, measure.task)
		if aboard {
			f.trials = append(f.trials, measure)
		}
		return aboard
	})
	if e.waiting = slices.Delete(e.waiting, 0, 1); len(g.tasks) > 0 {
		e.waiting = append(e.waiting, g)
	}
	e.queued.Add(int64(-n))
	e.flying += n
	e.madeRoom()
	return f
}

// takeStream returns a stream for one more launch, if there is one. The caller holds mu.
func (e *engine) takeStream() interfaces.StreamHolder {
	holder := e.service.StreamPoolSvc.TryGet(e.device)
	if holder.Empty() && e.launches == 0 {
		return interfaces.HoldStream(e.lastResort, nil)
	}
	return holder
}

// takeFlight reserves a launch and a stream for a hand-written task; nil if it is to run on the CPU.
func (e *engine) takeFlight(c *slot.Cursor) (*flight, error) {
	insist := e.service.Placement != overflow
	e.mu.Lock()
	defer e.mu.Unlock()
	for waited := false; ; waited = true {
		if waited && len(e.waiting) > 0 {
			e.watchAll() // they have stood back for this task
		}
		if err := e.failed(); err != nil {
			e.watchAll()
			return nil, err
		}
		wanted := &e.wanted
		if insist && e.launches < e.limit || !insist && e.hasLaunch() {
			if holder := e.takeStream(); !holder.Empty() {
				e.launches++
				e.flying++
				return e.flightOn(holder), nil
			}
			wanted = &e.streamless
		}
		if !insist {
			e.watchAll()
			return nil, nil
		}
		*wanted++
		e.crowd(c)
		*wanted--
	}
}
