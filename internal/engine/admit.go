package engine

import (
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
)

// admission is what an engine has set aside for a task. It ends in enqueue or in withdraw.
type admission uint8

const (
	turnedAway admission = iota
	queuePlace
	queuePlaceAndLaunch
)

// admit carries out a policy's decision for a generated task.
func (e *engine) admit(c *slot.Cursor, rec *record, where placement.Where) admission {
	if where != placement.DeviceIfFree && e.reservePlace() {
		return queuePlace
	}
	if where != placement.Device {
		return e.admitIfFree(rec)
	}
	for room := e.tryReservePlace(); room != nil; room = e.tryReservePlace() {
		awaitRoom(c, room)
	}
	return queuePlace
}

// admitIfFree admits a task that can join others of its kernel, or have a launch of its own at once.
func (e *engine) admitIfFree(rec *record) admission {
	e.mu.Lock()
	defer e.mu.Unlock()
	if g := e.groups[rec]; g != nil && len(g.tasks) > 0 {
		if e.reservePlace() {
			return queuePlace
		}
		return turnedAway
	}
	if e.hasFreeLaunch() && e.reservePlace() {
		e.reservedLaunches++
		return queuePlaceAndLaunch
	}
	// The launches in the way may have ended without anybody having looked.
	e.watchAll()
	return turnedAway
}

// hasFreeLaunch reports whether one more launch could start at once. The caller holds mu.
func (e *engine) hasFreeLaunch() bool {
	return e.launches+len(e.waiting)+e.reservedLaunches < e.maxLaunches && !e.config.Streams.Empty()
}

// reservePlace takes a place in the queue if there is one.
func (e *engine) reservePlace() bool {
	for {
		n := e.queued.Load()
		if n >= int64(e.config.MaxQueuedTasks) {
			return false
		}
		if e.queued.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// tryReservePlace takes a place in the queue, or else returns what to wait for.
func (e *engine) tryReservePlace() (room <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.reservePlace() {
		return nil
	}
	return e.expectRoom()
}

// withdraw gives back the admission of a task that could not be staged.
func (e *engine) withdraw(granted admission) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if granted == queuePlaceAndLaunch {
		e.reservedLaunches--
	}
	e.queued.Add(-1)
	e.announceRoom()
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
			e.tasksInFlight++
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
