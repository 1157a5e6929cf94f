package engine

import (
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/internal/engine/placement"
)

const (
	// fullDevice is a size of arrays in flight that keeps a device and its bus busy. More would only have
	// to be allocated, and would fall out of the caches.
	fullDevice = 256 << 20
	// pipelineEvents keep a device's copies and kernels going while every worker is on another event.
	pipelineEvents = 4
	// A device whose flights last longFlight has work enough, and more would delay the job's stop.
	longFlight = 50 * time.Millisecond
	// maxHeapGrowth is how much ordinary memory may be spent on further events, whose products a runner
	// does not see.
	maxHeapGrowth = 1 << 30
)

// window finds how many events to keep in flight, unless the job has said. It allows more while most of
// them are waiting for a device, and no more than their size makes useful.
type window struct {
	config *Config // never changes
	// useful is the most events that their size makes useful, or 0 until one has come to a device.
	useful atomic.Int64

	mu sync.Mutex
	// firstHeap is the size of the heap when the window first grew, or 0. It is guarded by mu.
	firstHeap uint64
}

var _ placement.Job = (*window)(nil)

func (w *window) init(config *Config) { w.config = config }

// Threads implements placement.Job.
func (w *window) Threads() int { return w.config.Job.Threads() }

// Slots implements placement.Job.
func (w *window) Slots() int {
	slots, useful := w.config.Job.Slots(), int(w.useful.Load())
	if useful == 0 {
		return slots
	}
	return min(slots, useful)
}

// adjust sets the limit by the load of one device.
func (w *window) adjust(l load) {
	limit, devices := w.config.SlotLimit, len(w.config.Devices)
	if limit == nil || l.eventBytes == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	useful := min(int64(devices)*fullDevice/l.eventBytes, int64(devices)*l.eventsThatFit)
	w.useful.Store(max(int64(w.Threads()+pipelineEvents*devices), useful))
	most, wanted := w.Slots(), max(limit.Get(), limit.Usual())
	if wanted < most && 2*l.chains*devices >= wanted && l.oldest < longFlight && w.heapAllows() {
		wanted += wanted / 4
	}
	limit.Set(min(wanted, most))
}

// heapAllows reports whether the events that have been added so far left room for more. The caller holds mu.
func (w *window) heapAllows() bool {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	heap := sample[0].Value.Uint64()
	if w.firstHeap == 0 {
		w.firstHeap = heap
	}
	return heap < w.firstHeap+maxHeapGrowth
}
