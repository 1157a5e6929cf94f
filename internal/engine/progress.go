package engine

import (
	"runtime"
	"slices"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
)

const (
	// waiterPollsFor is how long a waiter polls its own flight before leaving it to the progress goroutine.
	waiterPollsFor = time.Millisecond
	// yieldPeriod is how often the progress goroutine lets others have its thread, and
	// waiterYieldPeriod how often a waiter does.
	yieldPeriod, waiterYieldPeriod = 50 * time.Microsecond, 200 * time.Microsecond
	// busyFor is how long the engine stays busy after it last had many tasks. Their number swings
	// with each launch, and a submitter that launches for itself holds its worker meanwhile.
	busyFor = 300 * time.Microsecond
	// The engine is rushed while at least rushChains end in each rushPeriod. Waking a thread for each
	// would then take most of the progress goroutine's time.
	rushPeriod, rushChains = 2 * time.Millisecond, 400
	// When nothing has started or ended for slowPollAfter, the kernels are long, and sleeping between
	// polls costs them little.
	slowPollAfter  = 5 * time.Millisecond
	slowPollPeriod = 100 * time.Microsecond
)

// progressState belongs to the progress goroutine.
type progressState struct {
	pace      pacer
	busyUntil time.Duration
	watched   []*flight // to poll in this round
	// ended counts the chains since countedFrom.
	ended       int
	countedFrom time.Duration
}

// progress launches what is waiting and polls the flights left to it. It sleeps when there is neither.
func (e *engine) progress() {
	state := progressState{pace: e.newPacer(yieldPeriod)}
	for {
		next, closed := e.planRound(&state)
		advanced := next != nil
		if advanced {
			e.launchBatch(next, byProgress)
		}
		for _, f := range state.watched {
			if done, err := f.event.Query(); done {
				state.ended += len(f.batch.Chains)
				e.finish(f, err)
				advanced = true
			}
		}
		switch {
		case closed:
			return
		case advanced:
			state.pace.restart()
		case len(state.watched) == 0 && !e.busy.Load():
			<-e.wake
			state.pace.restart()
		default:
			state.pace.tick()
			if state.pace.elapsed() > slowPollAfter {
				time.Sleep(slowPollPeriod)
			}
		}
	}
}

// planRound updates busy and state.watched, and takes the next batch to launch, if there is one.
func (e *engine) planRound(state *progressState) (next *flight, closed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.chainsInFlight >= fewChains && e.config.Completion == Poll {
		state.busyUntil = state.pace.now + busyFor
	}
	wasBusy, busy := e.busy.Load(), state.pace.now < state.busyUntil
	if busy != wasBusy {
		e.busy.Store(busy)
	}
	e.measureRush(state, busy)
	// Draining takes the arrivals' cache line from the submitters, so a busy engine does it only to launch.
	if !busy || e.launches < e.maxLaunches {
		e.collect()
	}
	next = e.takeBatch()

	state.watched = state.watched[:0]
	for _, f := range e.flights {
		if f.watcher == unwatched && (wasBusy || busy || e.target.Device.InDemand()) {
			f.watcher = byProgress
		}
		if f.watcher == byProgress {
			state.watched = append(state.watched, f)
		}
	}
	return next, e.closed
}

// measureRush updates rushed, which is never set without busy.
func (e *engine) measureRush(state *progressState, busy bool) {
	elapsed := state.pace.now - state.countedFrom
	if busy && elapsed < rushPeriod {
		return
	}
	rushed := busy && time.Duration(state.ended)*rushPeriod >= rushChains*elapsed
	if e.rushed.Load() != rushed {
		e.rushed.Store(rushed)
	}
	state.ended, state.countedFrom = 0, state.pace.now
}

// Rushed implements launch.Launcher.
func (e *engine) Rushed() bool { return e.rushed.Load() }

// watchAll has the progress goroutine watch every flight that nobody does. The caller holds mu.
func (e *engine) watchAll() {
	for _, f := range e.flights {
		if f.watcher == unwatched {
			f.watcher = byProgress
		}
	}
	gpu.Signal(e.wake)
}

// Attend implements launch.Launcher. A waiter that may poll watches the chain's flight itself for a
// while, which saves two hand-overs between goroutines.
func (e *engine) Attend(ch *launch.Chain, mayPoll bool) {
	if e.busy.Load() {
		return
	}
	if !mayPoll {
		e.watchFlightOf(ch, byProgress)
		return
	}
	f := e.watchFlightOf(ch, byOneGoroutine)
	if f == nil {
		return
	}
	pace := e.newPacer(waiterYieldPeriod)
	for pace.tick(); pace.elapsed() < waiterPollsFor; pace.tick() {
		if done, err := f.event.Query(); done {
			e.finish(f, err)
			return
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	f.watcher = byProgress
	gpu.Signal(e.wake)
}

// watchFlightOf gives a chain's flight a watcher, and returns it. It returns nil if the chain is in no
// flight, or in one that is watched already.
func (e *engine) watchFlightOf(ch *launch.Chain, w watcher) *flight {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, f := range e.flights {
		if f.watcher == unwatched && slices.Contains(f.batch.Chains, ch) {
			f.watcher = w
			if w == byProgress {
				gpu.Signal(e.wake)
			}
			return f
		}
	}
	return nil
}

// sleepOn is a flight's own goroutine, for the completions other than Poll.
func (e *engine) sleepOn(f *flight) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for range f.started {
		if e.config.Completion == Callback {
			e.finish(f, f.event.WaitSignal(f.signal, timer))
		} else {
			e.finish(f, f.event.Wait())
		}
	}
}

// pacer times a polling loop, and keeps it from starving other goroutines.
type pacer struct {
	began, now, yielded time.Duration
	yieldPeriod         time.Duration
}

func (e *engine) newPacer(yieldPeriod time.Duration) pacer {
	var p pacer
	// The host device's work is done by goroutines, which need the thread at every turn.
	if e.device.Info().GPU {
		p.yieldPeriod = yieldPeriod
	}
	p.restart()
	return p
}

func (p *pacer) restart() {
	now := launch.Clock()
	p.began, p.now, p.yielded = now, now, now
}

// tick reads the clock, and yields the thread if that is due.
func (p *pacer) tick() {
	p.now = launch.Clock()
	if p.now-p.yielded >= p.yieldPeriod {
		runtime.Gosched()
		p.yielded = p.now
	}
}

// elapsed is the time from the last restart to the last tick.
func (p *pacer) elapsed() time.Duration { return p.now - p.began }
