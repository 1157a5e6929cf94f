package engine

import (
	"cmp"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
)

// engine drives one device. Submitters, waiters and its own progress goroutine all call it.
type engine struct {
	// newEngine fixes this first group.
	config      *Config
	records     *records
	window      *window
	device      *interfaces.Device
	label       string // the device's
	target      launch.Target
	maxLaunches int
	// ownStream is for when others hold all the pool's streams: they may be waiting for a task.
	ownStream *interfaces.Stream
	// wake tells the progress goroutine that there may be something to do.
	wake       chan struct{}
	sweep      chan struct{}
	closing    chan struct{}
	goroutines sync.WaitGroup

	// busy is set while the progress goroutine is polling with many tasks about. It then collects
	// arrivals and watches every flight unasked, so submitters and waiters need not take mu. Only that
	// goroutine writes it, under mu.
	busy atomic.Bool
	// rushed is written in the same way; see launch.Launcher.
	rushed atomic.Bool
	// sweeping is set while the sweeper goroutine is sure to sweep again, and sweep wakes it.
	sweeping atomic.Bool
	// mayBeFull spares submitters a look at queued, which changes all the time. It is cleared under mu.
	mayBeFull atomic.Bool
	// failure is set once, to the error that ended the use of the device.
	failure atomic.Pointer[error]
	_       [64]byte

	// queued counts the tasks of closed chains that are not yet in a flight. It rises without a
	// lock, and falls under mu.
	queued atomic.Int64
	// arrivals are closed chains. They are pushed without a lock, and drained under mu.
	arrivals launch.Stack
	_        [64]byte

	// mu guards all the fields below, and each flight's watcher.
	mu sync.Mutex
	// room is closed when a flight ends or the queue shrinks. It is nil while nobody waits for that.
	room chan struct{}

	groups    map[*record]*group
	waiting   []*group        // those with chains, in order of arrival
	held      []*launch.Chain // that must let an earlier chain of their event end first
	collected []*launch.Chain // scratch

	reservedLaunches int // for admitted tasks that are still being staged
	needLaunch       int // hand-written tasks that are waiting for a launch
	needStream       int // and those that are waiting only for a stream

	launches       int       // flights that hold a stream
	chainsInFlight int       // chains and hand-written tasks in them
	flights        []*flight // those of them that have been enqueued
	finishing      int       // flights that have ended, and whose tasks are being finished
	idle           []*flight // for reuse

	usage  map[*record]*usage
	closed bool
}

var _ launch.Launcher = (*engine)(nil)

func newEngine(r *Runner, device *interfaces.Device) (*engine, error) {
	config := &r.config
	ownStream, err := device.NewStream()
	if err != nil {
		return nil, err
	}
	e := &engine{
		config:      config,
		records:     &r.records,
		window:      &r.window,
		sweep:       make(chan struct{}, 1),
		closing:     make(chan struct{}),
		device:      device,
		label:       twin.Device(device).Info().Label(),
		maxLaunches: config.MaxLaunches,
		ownStream:   ownStream,
		wake:        make(chan struct{}, 1),
		groups:      map[*record]*group{},
		usage:       map[*record]*usage{},
	}
	if e.maxLaunches < 0 {
		e.maxLaunches = math.MaxInt
	}
	e.target = launch.Target{Device: twin.Device(device), MappedBytes: config.MaxMappedBytes, Launcher: e}
	e.target.Device.NotifyDemand(e.wake)
	e.goroutines.Go(e.progress)
	e.goroutines.Go(e.sweeper)
	return e, nil
}

// close waits for the remaining tasks, and ends the engine's goroutines.
func (e *engine) close() (err error) {
	for room := e.tryClose(); room != nil; room = e.tryClose() {
		<-room
	}
	gpu.Signal(e.wake)
	close(e.closing)
	for _, f := range e.idle {
		err = errors.Join(err, f.close())
	}
	e.goroutines.Wait()
	err = errors.Join(err, e.ownStream.Close())
	if e.failed() != nil && e.config.Job.Err() != nil {
		return nil // the job has failed already, and the log has the fault
	}
	return cmp.Or(e.failed(), err)
}

// tryClose marks the engine closed if it has no tasks, and otherwise returns what to wait for.
func (e *engine) tryClose() (room <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.launches+e.finishing > 0 || e.queued.Load() > 0 {
		return e.expectRoom()
	}
	e.closed = true
	return nil
}

// expectRoom returns a channel that is closed when a flight next ends or the queue shrinks, and sees to
// it that an end is noticed. The caller holds mu.
func (e *engine) expectRoom() <-chan struct{} {
	e.watchAll()
	if e.room == nil {
		e.room = make(chan struct{})
	}
	return e.room
}

// announceRoom wakes those who wait for room. The caller holds mu.
func (e *engine) announceRoom() {
	if e.room != nil {
		close(e.room)
		e.room = nil
	}
}

// awaitRoom waits on a channel from expectRoom, and frees the cursor's worker meanwhile.
func awaitRoom(c *slot.Cursor, room <-chan struct{}) {
	held := c.Suspend()
	<-room
	c.Resume(held)
}
