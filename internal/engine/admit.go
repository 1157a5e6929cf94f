package engine

import (
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
)

// awaitQueue waits while the queue is full. Open chains do not count, so they may overfill it.
func (e *engine) awaitQueue(c *slot.Cursor) {
	for e.mayBeFull.Load() {
		room := e.roomInQueue()
		if room != nil {
			awaitRoom(c, room)
		}
	}
}

func (e *engine) queueIsFull() bool { return e.queued.Load() >= int64(e.config.MaxQueuedTasks) }

// roomInQueue returns what to wait for if the queue is full, and otherwise nil.
func (e *engine) roomInQueue() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.queueIsFull() {
		e.mayBeFull.Store(false)
		return nil
	}
	return e.expectRoom()
}

// admitIfFree admits a task that can join others of its kernel, or have a launch of its own at once. Such a
// launch is reserved until enqueue or cancelReservation.
func (e *engine) admitIfFree(rec *record) (admitted, reserved bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if g := e.groups[rec]; g != nil && len(g.chains) > 0 {
		return !e.queueIsFull(), false
	}
	if e.hasFreeLaunch() && !e.queueIsFull() {
		e.reservedLaunches++
		return true, true
	}
	// The launches in the way may have ended without anybody having looked.
	e.watchAll()
	return false, false
}

// hasFreeLaunch reports whether one more launch could start at once. The caller holds mu.
func (e *engine) hasFreeLaunch() bool {
	return e.launches+len(e.waiting)+e.reservedLaunches < e.maxLaunches && !e.config.Streams.Empty()
}

// cancelReservation gives back the launch of a task that could not be staged.
func (e *engine) cancelReservation() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reservedLaunches--
}

// launchRequest is a hand-written task's request for a flight.
type launchRequest struct {
	mayWait bool
	// countedIn is the engine's needLaunch or needStream while the task is waiting, and otherwise nil.
	countedIn *int
}

// admitHandWritten reserves a launch and a stream. The flight is nil if the task is to run on the CPU.
func (e *engine) admitHandWritten(c *slot.Cursor, where placement.Where) (*flight, error) {
	request := launchRequest{mayWait: where != placement.DeviceIfFree}
	for {
		f, room, err := e.tryAdmitHandWritten(&request)
		if room == nil {
			return f, err
		}
		awaitRoom(c, room)
	}
}

// tryAdmitHandWritten answers a request, or returns what to wait for before asking again.
func (e *engine) tryAdmitHandWritten(request *launchRequest) (f *flight, room <-chan struct{}, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if request.countedIn != nil {
		*request.countedIn--
		request.countedIn = nil
		if len(e.waiting) > 0 {
			e.watchAll() // they have stood back for this task
		}
	}
	if err := e.failed(); err != nil {
		e.watchAll()
		return nil, nil, err
	}
	hasLaunch := e.launches < e.maxLaunches
	if !request.mayWait {
		hasLaunch = e.hasFreeLaunch()
	}
	need := &e.needLaunch
	if hasLaunch {
		f = e.takeFlight()
		if f != nil {
			e.chainsInFlight++
			return f, nil, nil
		}
		need = &e.needStream
	}
	if !request.mayWait {
		e.watchAll()
		return nil, nil, nil
	}
	*need++
	request.countedIn = need
	return nil, e.expectRoom(), nil
}
