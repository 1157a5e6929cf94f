package timeline

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

// Timing an operation costs two more calls to the driver. So outside a trace a stream times the first
// timedAtFirst operations of each name, and then a random one in samplePeriod.
const (
	timedAtFirst = 32
	samplePeriod = 32
)

// Device follows one GPU or host device.
type Device struct {
	recorder *Recorder
	info     DeviceInfo
	streams  []*Stream // guarded by the recorder's mu
}

// DeviceInfo names a device.
type DeviceInfo struct {
	// Label is as in the summary: gpu0, or host0 for a device that imitates a GPU on goroutines.
	Label, Name string
	GPU         bool
}

// NewDevice returns nil unless a trace or device totals are wanted.
func (r *Recorder) NewDevice(info DeviceInfo) *Device {
	if r == nil || r.options.Spans == 0 && !r.options.DeviceTotals {
		return nil
	}
	d := &Device{recorder: r, info: info}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.devices = append(r.devices, d)
	return d
}

// Stream follows one stream of a device.
type Stream struct {
	recorder *Recorder

	mu     sync.Mutex
	spans  []streamSpan
	totals map[workKey]*total
}

// Work is a kernel launch or a copy.
type Work struct {
	Name  string
	Copy  bool
	Bytes int64
}

type workKey struct {
	name string
	copy bool
}

// streamSpan is some work or, if it has tasks, a batch.
type streamSpan struct {
	Work
	begin, end time.Duration
	tasks      int
}

// total counts the work of one name. Each timing stands for weight operations.
type total struct {
	count, bytes, weight int64
	weighted             time.Duration
}

// NewStream adds a stream; nil for a nil device.
func (d *Device) NewStream() *Stream {
	if d == nil {
		return nil
	}
	s := &Stream{recorder: d.recorder, totals: map[workKey]*total{}}
	d.recorder.mu.Lock()
	defer d.recorder.mu.Unlock()
	d.streams = append(d.streams, s)
	return s
}

// Now reads the clock that Timed and Batch go by.
func (s *Stream) Now() time.Duration { return s.recorder.now() }

// Tracing reports whether spans are being kept.
func (s *Stream) Tracing() bool { return s.recorder.tracing.Load() }

// Count notes work that is about to be enqueued. It returns how many operations a timing of this one
// would stand for, or 0 if none is wanted.
func (s *Stream) Count(w Work) (weight int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.totals[workKey{w.Name, w.Copy}]
	if t == nil {
		t = new(total)
		s.totals[workKey{w.Name, w.Copy}] = t
	}
	t.count, t.bytes = t.count+1, t.bytes+w.Bytes
	switch sampled := s.recorder.options.DeviceTotals; {
	case s.Tracing() || sampled && t.count <= timedAtFirst:
		return 1
	case sampled && rand.N(samplePeriod) == 0:
		return samplePeriod
	}
	return 0
}

// Timed gives the time on the device of work that Count asked for.
func (s *Stream) Timed(w Work, weight int64, begin, end time.Duration) {
	keep := s.Tracing() && s.recorder.admit()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.totals[workKey{w.Name, w.Copy}]
	t.weight, t.weighted = t.weight+weight, t.weighted+time.Duration(weight)*(end-begin)
	if keep {
		s.spans = append(s.spans, streamSpan{Work: w, begin: begin, end: end})
	}
}

// Batch notes for how long some tasks of one kernel held the stream.
func (s *Stream) Batch(name string, tasks int, begin, end time.Duration) {
	if s.Tracing() && s.recorder.admit() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.spans = append(s.spans, streamSpan{Work{Name: name}, begin, end, tasks})
	}
}

// DeviceUse is what a device has done.
type DeviceUse struct {
	DeviceInfo
	// Streams counts those that had work.
	Streams int
	// Work comes longest first.
	Work []WorkTotal
}

// WorkTotal sums the work of one name. Count and Bytes are exact, and Time is estimated from a sample.
type WorkTotal struct {
	Work
	Count int64
	Time  time.Duration
}

// Devices returns the totals of every device that the job opened.
func (r *Recorder) Devices() (uses []DeviceUse) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.devices {
		use, sums := DeviceUse{DeviceInfo: d.info}, map[workKey]total{}
		for _, s := range d.streams {
			s.mu.Lock()
			use.Streams += min(1, len(s.totals))
			for key, t := range s.totals {
				sum := sums[key]
				sums[key] = total{sum.count + t.count, sum.bytes + t.bytes, sum.weight + t.weight, sum.weighted + t.weighted}
			}
			s.mu.Unlock()
		}
		for key, t := range sums {
			mean := float64(t.weighted) / float64(max(1, t.weight))
			use.Work = append(use.Work, WorkTotal{Work{key.name, key.copy, t.bytes}, t.count, time.Duration(mean * float64(t.count))})
		}
		slices.SortFunc(use.Work, func(a, b WorkTotal) int { return cmp.Or(cmp.Compare(b.Time, a.Time), strings.Compare(a.Name, b.Name)) })
		uses = append(uses, use)
	}
	return uses
}
