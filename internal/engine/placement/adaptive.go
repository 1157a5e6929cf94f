package placement

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/internal/device/launch"
)

const (
	// wideTask is the size from which a route starts out on the device, and a smaller one on the CPU.
	wideTask = 1 << 16
	// switchCost is about what a worker and the engine spend on an event that waits, besides its tasks. A
	// route that takes less on the CPU cannot gain.
	switchCost = 4 * time.Microsecond
	// Routes that are more than rareGap apart share no launches. Each then costs loneCost more: the calls to the
	// driver, and waking the threads that make them.
	rareGap, loneCost = 200 * time.Microsecond, 30 * time.Microsecond
	// unknownBudget is how long a route stays on the CPU while nothing is known of it.
	unknownBudget = 2 * time.Millisecond

	// Every route is timed until there have been settled of them, or if it costs cheapRoute or more. Of the
	// others, one in sampling is.
	settled, sampling = 64, 64
	cheapRoute        = 50 * time.Microsecond

	// The device's first warmUp trials follow each other at once, as they have memory to allocate. After
	// that the pauses between trials double up to longestPause, and are at least trialRarity times their cost.
	warmUp                   = 16
	firstPause, longestPause = 10 * time.Millisecond, 2 * time.Second
	trialRarity              = 200

	// A device whose time is not explained by moving the data, at busBytesPerNanosecond, is computing. One
	// task of such a route may hold a CPU for thousands of times as long, so none is tried for patience routes.
	busBytesPerNanosecond, patience = 4, 4096
)

// adaptive keeps all the tasks of a route on one side, and chooses that by what such routes have cost the job
// in a worker's time. On the CPU that is their run time. On a device it is the time to submit them, plus the
// wait shared out over the events that can be waiting for each worker. The wait has the copies in it, and
// grows with the queue when the device cannot keep up.
//
// Routes count as alike if their first tasks are of one kernel and one power of two in size.
type adaptive struct {
	estimates [64]estimate // by the bit length of the size
}

func newAdaptive(job Job) Policy {
	a := new(adaptive)
	for i := range a.estimates {
		e := &a.estimates[i]
		e.job = job
		e.onDevice.Store(i >= bits.Len(wideTask))
		if e.onDevice.Load() {
			e.nextTrial.Store(never)
		}
	}
	return a
}

func (a *adaptive) Place(task Task) Where {
	if !task.Route.Started() {
		a.estimateFor(task.Threads).start(task)
	}
	if task.Route.NextOnDevice() {
		return DeviceIfFits
	}
	return CPU
}

func (a *adaptive) estimateFor(threads int64) *estimate {
	return &a.estimates[bits.Len64(uint64(threads))]
}

const never = 1<<63 - 1

// estimate is what is known of routes that are alike.
type estimate struct {
	job Job // never changes
	// These are written under mu, and seldom, as all workers read them.
	onDevice atomic.Bool
	sampled  atomic.Bool // whether only some routes are timed
	// nextTrial is when the other side is next tried, by launch.Clock. Whoever starts a trial puts it off.
	nextTrial atomic.Int64

	mu          sync.Mutex
	cpu, device side          // guarded by mu
	pause       time.Duration // guarded by mu; before the next trial
	// gap is the usual time between routes, and lastEnded when one was last measured. mu guards both.
	gap, lastEnded time.Duration
}

var _ launch.Meter = (*estimate)(nil)

// side is the measurements of the CPU or of the device.
type side struct {
	routes int
	cost   time.Duration
	// atLeast means that the last route was abandoned, and would have cost more.
	atLeast bool
}

// add follows a falling cost at once and a rising one slowly, since noise only ever adds time.
func (s *side) add(cost time.Duration, atLeast bool) {
	switch {
	case atLeast:
		cost = max(cost, s.cost)
	case s.routes > 0 && cost > s.cost && !s.atLeast:
		cost = s.cost + (min(cost, 2*s.cost)-s.cost)/4
	}
	s.cost, s.atLeast = max(cost, 1), atLeast
	s.routes++
}

// start chooses the side of a new route, and whether to time it.
func (e *estimate) start(task Task) {
	onDevice := e.onDevice.Load()
	if e.sampled.Load() && task.Serial%sampling != 0 {
		task.Route.Start(onDevice, nil, 0)
		return
	}
	due, now := e.nextTrial.Load(), launch.Clock()
	isTrial := int64(now) >= due && e.nextTrial.CompareAndSwap(due, int64(now+longestPause))
	if isTrial {
		onDevice = !onDevice
	}
	var budget time.Duration
	if !onDevice {
		budget = e.budget(isTrial)
	}
	task.Route.Start(onDevice, e, budget)
}

// budget is how long a route may stay on the CPU, or 0 for no limit. A trial ends as soon as it has lost.
func (e *estimate) budget(isTrial bool) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case isTrial:
		return 2 * e.device.cost
	case e.cpu.routes == 0:
		return unknownBudget
	case e.cpu.atLeast:
		return 2 * max(e.cpu.cost, e.device.cost)
	}
	return 0
}

// Measured implements launch.Meter.
func (e *estimate) Measured(c launch.Cost) {
	threads := e.job.Threads()
	waitShare := c.Wait * time.Duration(threads) / time.Duration(max(threads, e.job.Slots()))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.measureGap()
	if c.OnDevice {
		e.device.add(e.overhead()+c.Submit+c.CPU+waitShare, false)
	} else {
		e.cpu.add(c.CPU, c.Abandoned)
	}
	wasOnDevice := e.onDevice.Load()
	onDevice := e.choose(wasOnDevice)
	chosen := e.cpu
	if onDevice {
		chosen = e.device
	}
	store(&e.onDevice, onDevice)
	store(&e.sampled, chosen.routes >= settled && chosen.cost < cheapRoute)

	switch {
	case onDevice != wasOnDevice || c.OnDevice != onDevice:
		e.planTrial(onDevice)
	case e.nextTrial.Load() != never:
	case onDevice && e.mayTryCPU(waitShare/time.Duration(threads), c.Bytes), !onDevice && e.cpu.cost > switchCost+e.overhead():
		e.nextTrial.Store(0)
	}
}

// measureGap counts a route that has just ended. The caller holds mu.
func (e *estimate) measureGap() {
	now := launch.Clock()
	gap := now - e.lastEnded
	if e.sampled.Load() {
		gap /= sampling
	}
	e.gap += (min(gap, 4*rareGap) - e.gap) / 8
	e.lastEnded = now
}

// overhead is what a route on a device costs besides the times that are measured. The caller holds mu.
func (e *estimate) overhead() time.Duration {
	if e.gap > rareGap {
		return switchCost + loneCost
	}
	return switchCost
}

// choose reports whether the device is the better side. It changes sides only for a clear gain. The caller
// holds mu.
func (e *estimate) choose(onDevice bool) bool {
	switch {
	case e.cpu.routes == 0 || e.device.routes == 0:
		return onDevice
	case onDevice:
		return e.cpu.atLeast || e.cpu.cost >= e.device.cost-e.device.cost/8
	}
	return e.device.cost < e.cpu.cost-e.cpu.cost/8
}

// mayTryCPU reports whether routes that started out on the device can afford a first trial of the CPU. The
// last one took the given time of the device. The caller holds mu.
func (e *estimate) mayTryCPU(deviceTime time.Duration, bytes int64) bool {
	const shortTime = 100 * time.Microsecond
	busBound := deviceTime < shortTime+time.Duration(bytes/busBytesPerNanosecond)
	return e.device.routes >= patience || e.device.routes >= settled && busBound
}

// planTrial sets when the side that is not chosen is next tried. The caller holds mu.
func (e *estimate) planTrial(onDevice bool) {
	switch {
	case !onDevice && e.cpu.cost <= e.overhead(): // or not yet known
		e.nextTrial.Store(never)
		return
	case !onDevice && e.device.routes < warmUp:
		e.nextTrial.Store(0)
		return
	}
	cost := e.device.cost
	if onDevice {
		cost = e.cpu.cost
	}
	e.pause = min(max(2*e.pause, firstPause), longestPause)
	e.nextTrial.Store(int64(launch.Clock() + max(e.pause, trialRarity*cost)))
}

// store writes only a change.
func store(flag *atomic.Bool, value bool) {
	if flag.Load() != value {
		flag.Store(value)
	}
}
