package engine

import (
	"slices"

	"github.com/athrun/athrun/internal/device/launch"
)

const (
	// fewChains is how many may be on a device before their submitters stop launching for themselves.
	// Below it, handing over to the progress goroutine costs more than batching saves.
	fewChains = 8
	// fullFlight is a number of threads that fills a device several times over. Beyond it, chains gain
	// nothing from sharing launches, and on separate streams their copies and kernels overlap.
	fullFlight = 1 << 22
)

// group is the waiting chains that begin with one kernel. The engine's mu guards it.
type group struct {
	record *record
	chains []*launch.Chain
}

// Launch implements launch.Launcher.
func (e *engine) Launch(ch *launch.Chain, mayLaunch bool) { e.enqueue(ch, mayLaunch, false) }

// enqueue queues a closed chain. With mayLaunch, it launches it if it is alone. reserved says that
// admitIfFree has kept a launch for it.
func (e *engine) enqueue(ch *launch.Chain, mayLaunch, reserved bool) {
	queued := e.queued.Add(int64(ch.Len()))
	if queued >= int64(e.config.MaxQueuedTasks) {
		e.mayBeFull.Store(true)
	}
	if !reserved {
		// The push comes first: the progress goroutine collects once more after it clears busy.
		e.arrivals.Push(ch)
		if e.busy.Load() {
			return
		}
	}

	e.mu.Lock()
	if reserved {
		e.reservedLaunches--
		e.arrivals.Push(ch)
	}
	e.collect()
	var f *flight
	if mayLaunch && e.chainsInFlight < fewChains && len(e.waiting) == 1 && slices.Equal(e.waiting[0].chains, []*launch.Chain{ch}) {
		f = e.takeBatch()
	}
	if len(e.waiting)+len(e.held) > 0 {
		e.watchAll()
	}
	e.mu.Unlock()

	if f != nil {
		e.launchBatch(f, unwatched)
	}
}

// collect sorts into groups the chains that have arrived or been held, if they are ready. The caller holds mu.
func (e *engine) collect() {
	e.collected = e.arrivals.Drain(append(e.collected[:0], e.held...))
	e.held = e.held[:0]
	var g *group
	for _, ch := range e.collected {
		if !ch.Ready() {
			e.held = append(e.held, ch)
			continue
		}
		rec := e.records.ofKernel(ch.Tasks()[0].Kernel())
		if g == nil || g.record != rec {
			g = e.groupOf(rec)
		}
		if len(g.chains) == 0 {
			e.waiting = append(e.waiting, g)
		}
		g.chains = append(g.chains, ch)
	}
}

// groupOf returns a kernel's group. The caller holds mu.
func (e *engine) groupOf(rec *record) *group {
	g := e.groups[rec]
	if g == nil {
		g = &group{record: rec}
		e.groups[rec] = g
	}
	return g
}

// takeBatch moves the oldest group's chains to a flight, if one can start. Hand-written tasks that are
// waiting go first. The caller holds mu.
func (e *engine) takeBatch() *flight {
	if len(e.waiting) == 0 || e.launches+e.needLaunch >= e.maxLaunches || e.needStream > 0 {
		return nil
	}
	f := e.takeFlight()
	if f == nil {
		return nil
	}
	g := e.waiting[0]
	n, threads := 0, int64(0)
	for n < min(len(g.chains), e.config.MaxBatchChains) && threads < fullFlight {
		threads += g.chains[n].Threads()
		f.tasks += g.chains[n].Len()
		n++
	}
	f.record = g.record
	f.batch.Chains = append(f.batch.Chains, g.chains[:n]...)
	g.chains = slices.Delete(g.chains, 0, n)
	e.waiting = slices.Delete(e.waiting, 0, 1)
	if len(g.chains) > 0 {
		e.waiting = append(e.waiting, g)
	}
	e.queued.Add(int64(-f.tasks))
	e.chainsInFlight += n
	e.announceRoom()
	return f
}
