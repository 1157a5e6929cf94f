package engine

import (
	"fmt"

	"github.com/athrun/athrun/internal/device/launch"
)

// Advice is a reason that a job was slow, with its cure.
type Advice struct {
	Text string
	// FellBack means that tasks did not run as their placement asked.
	FellBack bool
}

// Less than these is not worth the user's time.
const (
	notableBytes   = 64 << 20
	notableIndices = 1 << 26
	notableTasks   = 1000
)

// Advise lists what the runner has seen to slow the job down, once for each kernel and cause.
func (r *Runner) Advise() (advice []Advice) {
	for _, k := range launch.Kernels() {
		advice = append(advice, r.adviseOn(k)...)
	}
	var unpinned int64
	for _, e := range r.engines {
		unpinned += e.target.Unpinned.Load()
	}
	if unpinned >= notableBytes {
		text := fmt.Sprintf("%.0f MB crossed the bus more slowly, as pinned memory had run out. Raise StreamPoolSvc.PinnedMemory", float64(unpinned)/1e6)
		advice = append(advice, Advice{Text: text})
	}
	return advice
}

func (r *Runner) adviseOn(k *launch.Kernel) (advice []Advice) {
	say := func(fellBack bool, format string, args ...any) {
		advice = append(advice, Advice{k.Name + ": " + fmt.Sprintf(format, args...), fellBack})
	}
	const moreMemory = "Raise StreamPoolSvc.DeviceMemory, or make fewer or smaller arrays in an event"
	rec := r.records.ofKernel(k)
	if n := rec.didNotFit.Load(); n > 0 {
		say(true, "%d task(s) ran on the CPU, as the device had no room for their arrays. %s", n, moreMemory)
	}
	_, indices := rec.onCPU()
	if k.Scalar != "" && indices >= notableIndices {
		say(false, "it ran %d million indices on the CPU one at a time, and may be several times faster if it vectorises. What prevents that: %s", indices/1e6, k.Scalar)
	}

	var inPinned, heldBack int64
	traffic := make([]launch.Traffic, len(k.Slices))
	for _, e := range r.engines {
		uses := e.target.Uses()
		if k.ID >= len(uses) || uses[k.ID] == nil {
			continue
		}
		use := uses[k.ID]
		inPinned += use.InPinned.Load()
		heldBack += use.HeldBack.Load()
		for i := range traffic {
			use.AddTraffic(i, &traffic[i])
		}
	}
	if inPinned > 0 {
		say(true, "%d task(s) worked in host memory over the bus, as the device had no room for their arrays. %s", inPinned, moreMemory)
	}
	if heldBack >= notableTasks {
		say(false, "%d task(s) were launched only when the one before had ended, as an earlier athrun generated one of the kernels. Run go generate", heldBack)
	}
	for i, t := range traffic {
		name := k.Slices[i].Name
		if t.Resent >= notableBytes {
			say(false, "%.0f MB of %s went to the device a second time in their event. That follows a Host call by the algorithm that made the array, "+
				"a task on the CPU, or kernel.Wrap. Call Host on a Slice of only what is needed, and use kernel.Make", float64(t.Resent)/1e6, name)
		}
		if t.Repeated >= notableBytes && t.Repeated > t.Uploaded/2 {
			say(false, "%s crossed the bus in every event, %.0f MB in all, and seemed the same each time. If it is, make it once with kernel.Constant", name, float64(t.Uploaded)/1e6)
		}
	}
	return advice
}
