package timeline

import (
	"context"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
)

// Options say what to record.
type Options struct {
	// Spans is the most spans to keep, from TraceAfter into the event loop; 0 for no trace.
	Spans      int64
	TraceAfter time.Duration
	// Labels marks the samples of a CPU profile with the running algorithm.
	Labels bool
	// DeviceTotals times a sample of the devices' operations throughout the job.
	DeviceTotals bool
	// Watchers follow the event loop.
	Watchers []Watcher
	// ShowsProgress means that a watcher makes the loop's periodic messages redundant.
	ShowsProgress bool
}

// Recorder records one job.
type Recorder struct {
	options Options
	origin  time.Time
	// names and labels are by activity, from EndEvent up. Describe fixes them.
	names  []string
	labels []context.Context

	// from is when the trace began. It is written once, before tracing is set.
	from    time.Duration
	tracing atomic.Bool
	_       [64]byte
	taken   atomic.Int64 // spans
	cut     atomic.Int64 // when the trace became full, or 0
	_       [64]byte

	mu           sync.Mutex
	threads      []*Thread
	devices      []*Device
	workers      int
	began, ended time.Duration // the event loop
}

// New returns a recorder whose clock starts now.
func New(options Options) *Recorder { return &Recorder{options: options, origin: time.Now()} }

// Keeper is the application manager, which has the job's recorder if the job is observed.
type Keeper interface{ Recorder() *Recorder }

// Of returns the recorder of an application manager's job, or nil.
func Of(manager any) *Recorder {
	if m, ok := manager.(Keeper); ok {
		return m.Recorder()
	}
	return nil
}

// now is never 0, which stands for no time.
func (r *Recorder) now() time.Duration { return max(1, time.Since(r.origin)) }

// Describe names the nodes of the job's graph, before it runs.
func (r *Recorder) Describe(nodes []string) {
	r.names = append([]string{"(end event)", "(load event)"}, nodes...)
	if r.options.Labels {
		for _, name := range r.names {
			r.labels = append(r.labels, pprof.WithLabels(context.Background(), pprof.Labels("algorithm", name)))
		}
	}
}

// ShowsProgress reports whether the user sees the loop's progress without messages.
func (r *Recorder) ShowsProgress() bool { return r != nil && r.options.ShowsProgress }

// BeginLoop starts the trace and the watchers. Call its result when the loop has ended.
func (r *Recorder) BeginLoop(loop Loop) (end func()) {
	if r == nil {
		return func() {}
	}
	r.mu.Lock()
	r.workers, r.began = loop.Threads, r.now()
	r.mu.Unlock()
	var stops []func()
	if r.options.Spans > 0 && r.options.TraceAfter > 0 {
		timer := time.AfterFunc(r.options.TraceAfter, r.beginTrace)
		stops = append(stops, func() { timer.Stop() })
	} else if r.options.Spans > 0 {
		r.beginTrace()
	}
	for _, watch := range r.options.Watchers {
		stops = append(stops, watch(loop))
	}
	return func() {
		r.mu.Lock()
		r.ended = r.now()
		r.mu.Unlock()
		for _, stop := range stops {
			stop()
		}
	}
}

func (r *Recorder) beginTrace() {
	r.from = r.now()
	r.tracing.Store(true)
}

// hasRoom reports whether a trace is running or still to come.
func (r *Recorder) hasRoom() bool { return r.options.Spans > 0 && r.cut.Load() == 0 }

// admit takes room for one span. The first refusal ends the trace.
func (r *Recorder) admit() bool {
	n := r.taken.Add(1)
	if n == r.options.Spans+1 {
		r.tracing.Store(false)
		r.cut.Store(int64(r.now()))
	}
	return n <= r.options.Spans
}
