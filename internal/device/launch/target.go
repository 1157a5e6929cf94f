package launch

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/gpu"
)

// DefaultMappedBytes is the default of Target.MappedBytes.
const DefaultMappedBytes = 256 << 10

// Launcher is whoever launches a target's chains. A goroutine that reads an array knows no runner, and
// this is what it has to tell one.
type Launcher interface {
	// Launch takes a closed chain, which it must put in a Batch once it is Ready. The caller holds no lock.
	// With mayLaunch, no other work wants the caller's thread, and it will call Attend next.
	Launch(ch *Chain, mayLaunch bool)
	// Rushed reports whether chains are ending so often that threads should not sleep in between. Their
	// ends are then noticed unasked.
	Rushed() bool
	// Attend is called, without a worker or a lock, by a goroutine that is about to sleep on a closed
	// chain. The launcher must see to it that the chain's end is noticed. With mayPoll, no other work wants
	// the goroutine's thread, and the launcher may use it for a while.
	Attend(ch *Chain, mayPoll bool)
	// CopyFailed is given the error of a copy that belongs to no task, and returns the one to report.
	// The caller holds an arena's lock.
	CopyFailed(err error) error
}

// Target is a device as one runner uses it. The exported fields are fixed before the first task.
type Target struct {
	Device *gpu.Device
	// MappedBytes is the size up to which a kernel may use an array in place, over the bus.
	MappedBytes int64
	Launcher    Launcher

	mu      sync.Mutex
	kernels atomic.Pointer[[]*KernelUse] // by Kernel.ID; read freely, and replaced under mu
	arenas  []*Arena                     // that have opened a chain; guarded by mu, and only appended to

	// eventBytes is the size of a recent large event's arrays, and deviceBytes that of their device memory.
	eventBytes, deviceBytes peak
	_                       cacheline.Pad
	makeBudget              sync.Once
	unadmitted              *semaphore.Weighted // set by makeBudget
	admissionsEnded         atomic.Int64
	// Unpinned counts the bytes that were copied by the driver's slower path, for want of pinned memory.
	Unpinned atomic.Int64
}

// occurrences is how many of an event's tasks of one kernel are told apart. The rest count as the last.
const occurrences = 8

// KernelUse is what a target knows about one kernel. Only its atomic values change.
type KernelUse struct {
	Kernel    *Kernel
	target    *Target
	many, one gpu.Function // one is nil for a block too large for a launch
	mover     gpu.Function
	passes    []gpu.Function // of a built-in kernel
	habits    [occurrences][]habit
	_         cacheline.Pad // every submitter reads the above

	// BytesIn and BytesOut have crossed the bus.
	BytesIn, BytesOut atomic.Int64
	// InPinned counts the tasks that had to use pinned memory in the place of the device's.
	InPinned atomic.Int64
	// HeldBack counts the tasks that could not join the chain that they depend on; see Chain.mayDependOn.
	HeldBack atomic.Int64
}

// Sweep closes and launches each open chain that has not grown since the last call, so that a device
// works while an algorithm computes or waits for something else. It reports whether any may remain open.
func (g *Target) Sweep() (remain bool) {
	g.mu.Lock()
	arenas := g.arenas
	g.mu.Unlock()
	for _, a := range arenas {
		closed, open := g.sweep(a)
		closed.launch()
		remain = remain || open
	}
	return remain
}

func (g *Target) sweep(a *Arena) (closed *Chain, open bool) {
	if !a.mu.TryLock() {
		return nil, true
	}
	defer a.mu.Unlock()
	ch := a.open
	switch {
	case ch == nil || ch.target != g:
		return nil, false
	case ch.sweptAt != len(ch.tasks):
		ch.sweptAt = len(ch.tasks)
		return nil, true
	}
	ch.close(a)
	return ch, false
}

// include lists an arena for Sweep. The caller holds its lock.
func (g *Target) include(a *Arena) {
	if slices.Contains(a.sweptBy, g) {
		return
	}
	a.sweptBy = append(a.sweptBy, g)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.arenas = append(g.arenas, a)
}

// Uses lists the kernels that have been loaded, by ID; the others are nil.
func (g *Target) Uses() []*KernelUse {
	if known := g.kernels.Load(); known != nil {
		return *known
	}
	return nil
}

func (g *Target) use(k *Kernel) (*KernelUse, error) {
	if known := g.Uses(); k.ID < len(known) && known[k.ID] != nil {
		return known[k.ID], nil
	}
	entries, err := k.load(g.Device)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
	}
	mover, err := g.Device.Load(&moveProgram)
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	known := make([]*KernelUse, max(k.ID+1, len(g.Uses())))
	copy(known, g.Uses())
	if known[k.ID] == nil {
		use := &KernelUse{Kernel: k, target: g, many: entries[0], mover: mover[0]}
		if len(entries) > 1 {
			use.one = entries[1]
		}
		if k.Passes != nil {
			use.one, use.passes = entries[0], entries
		}
		for i := range use.habits {
			use.habits[i] = make([]habit, len(k.Slices)+1) // the last is for counts
		}
		known[k.ID] = use
		g.kernels.Store(&known)
	}
	return known[k.ID], nil
}

// load returns the kernel's entry points. That of a hand-written one is nil.
func (k *Kernel) load(device *gpu.Device) ([]gpu.Function, error) {
	if k.HandWritten {
		return []gpu.Function{nil}, nil
	}
	return device.Load(&k.program)
}

// outsideRunner is the Launcher of ExecuteOn, whose caller watches the stream itself.
type outsideRunner struct{}

var _ Launcher = outsideRunner{}

func (outsideRunner) Rushed() bool               { return false }
func (outsideRunner) Launch(*Chain, bool)        {}
func (outsideRunner) Attend(*Chain, bool)        {}
func (outsideRunner) CopyFailed(err error) error { return err }

// ExecuteOn is the path of a task outside athrun's own runner: a batch of one, which Finish ends.
func (t *Task) ExecuteOn(stream *gpu.Stream) error {
	target := stream.Device().Attached(func(d *gpu.Device) any {
		return &Target{Device: d, MappedBytes: DefaultMappedBytes, Launcher: outsideRunner{}}
	}).(*Target)
	if err := t.Stage(nil, target, Staging{Alone: true, Shortage: UsePinned, direct: true}); err != nil {
		return err
	}
	t.direct = &Batch{Chains: []*Chain{t.chain}, MaxTasks: 1}
	return t.direct.Enqueue(stream)
}
