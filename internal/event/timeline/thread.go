package timeline

import (
	"context"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/athrun/athrun/internal/event/slot"
)

// What a thread can do besides running a node of the graph.
const (
	LoadEvent = -1
	EndEvent  = -2
	idle      = -3
)

const noWorker = -1

// maxBlock is the most spans that a thread makes room for at once.
const maxBlock = 1024

// Thread follows one of the scheduler's goroutines, which alone may call it. Its time is cut into
// spans wherever it changes activity, or takes or gives up a worker.
type Thread struct {
	recorder *Recorder

	mu      sync.Mutex // an abandoned job still runs while its trace is written
	current threadSpan
	// spans is the block being filled. Blocks grow but are never copied, which would show in the trace.
	spans  []threadSpan
	filled [][]threadSpan
}

type threadSpan struct {
	begin, end             time.Duration
	entry                  int64
	activity, worker, slot int32
	// view is one more than the position of the view that it ran in, or 0.
	view int32
}

// NewThread returns the calling goroutine's thread; nil unless a trace or labels are wanted.
func (r *Recorder) NewThread() *Thread {
	if r == nil || r.options.Spans == 0 && !r.options.Labels {
		return nil
	}
	t := &Thread{recorder: r, current: threadSpan{activity: idle, worker: noWorker}}
	t.label(idle) // a goroutine inherits the labels of the one that started it
	r.mu.Lock()
	defer r.mu.Unlock()
	r.threads = append(r.threads, t)
	return t
}

// Enter begins a node's execution, LoadEvent or EndEvent.
func (t *Thread) Enter(activity int32, in *slot.Slot) {
	if t != nil {
		t.change(activity, in)
	}
}

// Leave ends the activity.
func (t *Thread) Leave() {
	if t != nil {
		t.change(idle, nil)
	}
}

// Sit says that the goroutine has become worker number worker.
func (t *Thread) Sit(worker int) {
	if t != nil {
		t.move(worker)
	}
}

// Stand says that it has given that up.
func (t *Thread) Stand() { t.Sit(noWorker) }

func (t *Thread) change(activity int32, in *slot.Slot) {
	t.label(activity)
	if !t.recorder.hasRoom() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lap()
	t.current.activity = activity
	if in != nil {
		t.current.slot, t.current.entry = int32(in.Index), in.Entry
		t.current.view = 0
		if in.Parent != nil {
			t.current.view = int32(in.Position) + 1
		}
	}
}

func (t *Thread) move(worker int) {
	if !t.recorder.hasRoom() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.worker != int32(worker) {
		t.lap()
		t.current.worker = int32(worker)
	}
}

func (t *Thread) label(activity int32) {
	if labels := t.recorder.labels; labels != nil && activity == idle {
		pprof.SetGoroutineLabels(context.Background())
	} else if labels != nil {
		pprof.SetGoroutineLabels(labels[activity-EndEvent])
	}
}

// lap ends the current span and begins the next. The caller holds mu.
func (t *Thread) lap() {
	r, s := t.recorder, &t.current
	if !r.tracing.Load() {
		return
	}
	s.begin, s.end = max(s.begin, r.from), r.now()
	if s.activity != idle && r.admit() {
		if n := len(t.spans); n == cap(t.spans) {
			t.filled, t.spans = append(t.filled, t.spans), make([]threadSpan, 0, min(2*n+16, maxBlock))
		}
		t.spans = append(t.spans, *s)
	}
	s.begin = s.end
}

// appendSpans includes one that has not ended, such as that of an algorithm that is stuck.
func (t *Thread) appendSpans(spans []threadSpan) []threadSpan {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lap()
	for _, block := range t.filled {
		spans = append(spans, block...)
	}
	return append(spans, t.spans...)
}
