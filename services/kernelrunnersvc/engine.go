package kernelrunnersvc

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/gpu"
	"github.com/athrun/athrun/internal/launch"
	"github.com/athrun/athrun/internal/slot"
)

// fewTasks is how many may be on a device before their submitters stop launching for themselves.
// Below it, handing over to the progress goroutine costs more than batching saves.
const fewTasks = 8

// engine drives one device.
type engine struct {
	service *service
	device  *interfaces.Device
	target  launch.Target
	label   string
	limit   int
	// wake tells the progress goroutine that there may be something to do.
	wake       chan struct{}
	goroutines sync.WaitGroup

	mu sync.Mutex
	// room is signalled when a launch ends or the queue shrinks, if anybody is crowding.
	room     sync.Cond
	crowding int
	// waiting holds a group for each kernel with tasks to launch, in order of arrival.
	waiting []*group
	groups  map[*record]*group
	queued  int // tasks waiting, or admitted and about to
	// promised counts admitted tasks that will need a launch of their own, and wanted the
	// hand-written tasks that are waiting for one.
	promised, wanted int
	launches         int // flights that have been taken
	flying           int // tasks in them
	landing          int // flights whose tasks are being finished
	flights          []*flight
	idle             []*flight
	usage            map[*record]*usage
	failure          error
	closed           bool
}

// group is the waiting tasks of one kernel.
type group struct {
	record *record
	tasks  []*launch.Task
	trials []trial
}

func newEngine(s *service, d *interfaces.Device) *engine {
	e := &engine{service: s, device: d, limit: s.NParallelKernels, wake: make(chan struct{}, 1), groups: map[*record]*group{}, usage: map[*record]*usage{}}
	e.target.Device, e.target.MappedBytes, e.target.Insist, e.target.Awaited = (*gpu.Device)(d), s.MaxMappedBytes, s.Placement == onGPU, e.awaited
	e.room.L = &e.mu
	if e.limit < 0 {
		e.limit = math.MaxInt
	}
	if e.label = fmt.Sprint("host", d.Info().ID); d.Info().GPU {
		e.label = fmt.Sprint("gpu", d.Info().ID)
	}
	e.goroutines.Go(e.progress)
	return e
}

// close waits for tasks that were executed outside any event, and ends the engine's goroutines.
func (e *engine) close() (err error) {
	e.mu.Lock()
	for e.launches+e.landing+e.queued > 0 {
		e.crowd(nil)
	}
	e.closed = true
	failed := e.failure != nil
	e.mu.Unlock()
	gpu.Signal(e.wake)
	for _, f := range e.idle {
		err = errors.Join(err, f.close())
	}
	if e.goroutines.Wait(); failed {
		return nil // the job has that error already
	}
	return err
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

// admit gives a task a place in the queue, or reports that it is to run on the CPU.
func (e *engine) admit(c *slot.Cursor, r *record) (admitted bool, promise int, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.service
	for s.Placement == onGPU && e.queued >= s.MaxQueuedTasks && e.failure == nil {
		e.crowd(c)
	}
	switch g := e.groups[r]; {
	case e.failure != nil:
		return false, 0, e.failure
	case e.closed:
		return false, 0, errors.New("the kernel runner has been finalised")
	case e.queued >= s.MaxQueuedTasks:
		return false, 0, nil
	case s.Placement != overflow || g != nil && len(g.tasks) > 0:
	case e.hasLaunch():
		promise = 1
	default:
		// The launches in the way may have ended without anybody having looked.
		e.watchAll()
		return false, 0, nil
	}
	e.queued++
	e.promised += promise
	return true, promise, nil
}

// submit takes a begun task, unless it is to run on the CPU. A task that is taken will be finished.
func (e *engine) submit(c *slot.Cursor, r *record, t *launch.Task, measure trial) (taken bool, err error) {
	admitted, promise, err := e.admit(c, r)
	if admitted {
		err = slot.Guard(func() error { return t.Stage(c, &e.target) })
		measure.staged()
		if err = e.enqueue(r, t, promise, measure, err); err == nil {
			return true, nil
		}
	}
	if err == nil || !e.target.Insist && admitted && errors.Is(err, gpu.ErrOutOfMemory) && !errors.Is(err, interfaces.ErrFatal) {
		return false, nil
	}
	err = e.judge(err)
	t.Finish(err)
	return true, err
}

// enqueue queues an admitted task and may launch it. After an error it only gives up the place.
func (e *engine) enqueue(r *record, t *launch.Task, promise int, measure trial, err error) error {
	e.mu.Lock()
	e.promised -= promise
	if err == nil {
		err = e.failure
	}
	if err != nil {
		e.queued--
		e.madeRoom()
		e.mu.Unlock()
		return err
	}
	g := e.groups[r]
	if g == nil {
		g = &group{record: r}
		e.groups[r] = g
	}
	if len(g.tasks) == 0 {
		e.waiting = append(e.waiting, g)
	}
	if g.tasks = append(g.tasks, t); measure.estimate != nil {
		measure.task = t
		g.trials = append(g.trials, measure)
	}
	var f *flight
	if e.flying < fewTasks && len(e.waiting) == 1 && len(g.tasks) == 1 {
		f = e.board()
	}
	if f == nil && len(g.tasks) == 1 {
		e.watchAll()
	}
	e.mu.Unlock()
	if f != nil {
		e.launch(f, false)
	}
	return nil
}

// board moves the oldest group's tasks to a flight, if one can start. The caller holds mu.
func (e *engine) board() *flight {
	if len(e.waiting) == 0 || e.launches+e.wanted >= e.limit {
		return nil
	}
	holder := e.service.StreamPoolSvc.TryGet(e.device)
	if holder.Empty() {
		return nil
	}
	e.launches++
	f, g := e.flightOn(holder), e.waiting[0]
	n := min(len(g.tasks), e.service.MaxBatchTasks)
	f.record, f.batch.Tasks = g.record, append(f.batch.Tasks, g.tasks[:n]...)
	g.tasks = slices.Delete(g.tasks, 0, n)
	for len(g.trials) > 0 && slices.Contains(f.batch.Tasks, g.trials[0].task) {
		f.trials, g.trials = append(f.trials, g.trials[0]), slices.Delete(g.trials, 0, 1)
	}
	if e.waiting = slices.Delete(e.waiting, 0, 1); len(g.tasks) > 0 {
		e.waiting = append(e.waiting, g)
	}
	e.queued -= n
	e.flying += n
	e.madeRoom()
	return f
}

// takeFlight reserves a launch and a stream for a hand-written task; nil if it is to run on the CPU.
func (e *engine) takeFlight(c *slot.Cursor) (*flight, error) {
	pool, insist := e.service.StreamPoolSvc, e.service.Placement != overflow
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wanted++
	for insist && e.launches >= e.limit && e.failure == nil {
		e.crowd(c)
	}
	e.wanted--
	if e.failure != nil {
		return nil, e.failure
	}
	var holder interfaces.StreamHolder
	if insist || e.hasLaunch() {
		holder = pool.TryGet(e.device)
	}
	if holder.Empty() {
		if e.watchAll(); !insist {
			return nil, nil
		}
	}
	e.launches++
	e.flying++
	if holder.Empty() {
		e.crowding++ // so that new flights are watched, and give their streams back
		e.mu.Unlock()
		holder = pool.Get((*interfaces.Event)(c), e.device)
		e.mu.Lock()
		e.crowding--
	}
	return e.flightOn(holder), nil
}
