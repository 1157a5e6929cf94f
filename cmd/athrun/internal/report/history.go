package report

import (
	"slices"
	"time"

	"github.com/athrun/athrun/internal/event/timeline"
)

// The loop is looked at every samplePeriod, and at most maxSamples of those looks are kept.
const (
	samplePeriod = 20 * time.Millisecond
	maxSamples   = 160
)

// History is the event loop's progress over time.
type History struct {
	threads, slots int
	seconds        float64
	samples        []sample
	// One look in every stride+1 is kept.
	stride, skipped int
}

type sample struct {
	seconds float64
	events  int64
}

// Watch is a timeline.Watcher. The history may be read once its result has returned.
func (h *History) Watch(loop timeline.Loop) (stop func()) {
	h.threads, h.slots = loop.Threads, loop.Slots
	began := time.Now()
	stopLooking := loop.Every(samplePeriod, func(elapsed time.Duration, ended int64) { h.add(sample{elapsed.Seconds(), ended}) })
	return func() {
		stopLooking()
		h.seconds = time.Since(began).Seconds()
		// The end replaces the last sample, since a sliver of time would give a wild rate.
		h.samples = append(h.samples[:max(0, len(h.samples)-1)], sample{h.seconds, loop.Ended()})
	}
}

func (h *History) add(s sample) {
	// A look that came late is followed at once by the next.
	hurried := len(h.samples) > 0 && s.seconds-h.samples[len(h.samples)-1].seconds < samplePeriod.Seconds()/2
	h.skipped++
	if h.skipped <= h.stride || hurried {
		return
	}
	h.samples = append(h.samples, s)
	h.skipped = 0
	if len(h.samples) == maxSamples {
		h.samples, h.stride = halve(h.samples), 2*h.stride+1
	}
}

// halve keeps every other sample, and the last.
func halve(samples []sample) (kept []sample) {
	for i := len(samples) - 1; i > 0; i -= 2 {
		kept = append(kept, samples[i])
	}
	slices.Reverse(kept)
	return kept
}
