package kernelrunnersvc

import (
	"runtime"
	"slices"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
)

const (
	// waiterPatience is how long a waiter polls its own flight before leaving it to the background.
	waiterPatience = 200 * time.Microsecond
	// yieldPeriod is how often a poller lets other goroutines have its thread.
	yieldPeriod = 50 * time.Microsecond
	// busyFor is how long the engine stays busy after it last had many tasks. Their number swings
	// with each launch, and a submitter that launches for itself holds its worker meanwhile.
	busyFor = 300 * time.Microsecond
	// After drowsyAfter without news, the kernels are long, and napping between polls costs them little.
	drowsyAfter = 5 * time.Millisecond
	nap         = 100 * time.Microsecond
)

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

func clock() time.Duration { return time.Since(origin) }

// watchAll has the progress goroutine attend every flight that nobody does. The caller holds mu.
func (e *engine) watchAll() {
	for _, f := range e.flights {
		if f.attended == nobody {
			f.attended = background
		}
	}
	gpu.Signal(e.wake)
}

// awaited is called by a goroutine that is about to sleep on a task. If its thread is spare it polls
// the task's flight itself, which saves two hand-overs.
func (e *engine) awaited(t *launch.Task, spare bool) {
	if e.busy.Load() {
		return
	}
	e.mu.Lock()
	at := slices.IndexFunc(e.flights, func(f *flight) bool { return f.attended == nobody && slices.Contains(f.batch.Tasks, t) })
	if at < 0 {
		e.mu.Unlock()
		return
	}
	f := e.flights[at]
	if spare {
		f.attended = waiter
		e.mu.Unlock()
		for pace := e.newPacer(waiterPatience); pace.idle() < waiterPatience; {
			if done, err := f.event.Query(); done {
				e.land(f, err)
				return
			}
		}
		e.mu.Lock()
	}
	f.attended = background
	gpu.Signal(e.wake)
	e.mu.Unlock()
}

// pacer keeps a polling loop from starving other goroutines.
type pacer struct {
	since, now, yielded time.Duration
	period              time.Duration
}

func (e *engine) newPacer(period time.Duration) pacer {
	p := pacer{since: clock()}
	// The host device's work is done by goroutines, which need the thread.
	if p.now, p.yielded = p.since, p.since; e.device.Info().GPU {
		p.period = period
	}
	return p
}

// idle returns how long the loop has gone without news.
func (p *pacer) idle() time.Duration {
	if p.now = clock(); p.now-p.yielded >= p.period {
		runtime.Gosched()
		p.yielded = p.now
	}
	return p.now - p.since
}

// progress launches what is waiting and polls the flights left to it. It sleeps when there is neither.
func (e *engine) progress() {
	var watched []*flight
	busyUntil := time.Duration(0)
	for pace := e.newPacer(yieldPeriod); ; {
		e.mu.Lock()
		wasBusy := e.busy.Load()
		if e.flying >= fewTasks && e.service.Completion == poll {
			busyUntil = pace.now + busyFor
		}
		if busy := pace.now < busyUntil; busy != wasBusy {
			e.busy.Store(busy)
		}
		if !e.busy.Load() || e.launches < e.limit {
			e.collect()
		}
		next, closed := e.board(), e.closed
		watched = watched[:0]
		for _, f := range e.flights {
			if f.attended == nobody && (wasBusy || e.busy.Load() || e.target.Device.InDemand()) {
				f.attended = background
			}
			if f.attended == background {
				watched = append(watched, f)
			}
		}
		e.mu.Unlock()

		news := next != nil
		if news {
			e.launch(next, true)
		}
		for _, f := range watched {
			if done, err := f.event.Query(); done {
				e.land(f, err)
				news = true
			}
		}
		switch {
		case closed:
			return
		case news:
			pace = e.newPacer(yieldPeriod)
		case len(watched) == 0 && !e.busy.Load():
			<-e.wake
			pace = e.newPacer(yieldPeriod)
		case pace.idle() > drowsyAfter:
			time.Sleep(nap)
		}
	}
}
