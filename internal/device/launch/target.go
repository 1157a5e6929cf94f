package launch

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/device/gpu"
)

// DefaultMappedBytes is the default of Target.MappedBytes.
const DefaultMappedBytes = 256 << 10

// Launcher is whoever launches a target's tasks. A goroutine that reads an array knows no runner, and
// these are the two things that it has to tell one.
type Launcher interface {
	// Attend is called, without a worker or a lock, by a goroutine that is about to sleep on a staged
	// task. The launcher must see to it that the task's end is noticed. With mayPoll, no other work wants
	// the goroutine's thread, and the launcher may use it for a while.
	Attend(t *Task, mayPoll bool)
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
}

// KernelUse is what a target knows about one kernel. Only its atomic values change.
type KernelUse struct {
	Kernel    *Kernel
	target    *Target
	many, one gpu.Function // one is nil for a block too large for a launch
	mover     gpu.Function
	passes    []gpu.Function // of a built-in kernel
	args      []argumentUse
	_         [64]byte // every submitter reads the above

	// BytesIn and BytesOut have crossed the bus.
	BytesIn, BytesOut atomic.Int64
}

// argumentUse predicts whether the host will read what a kernel writes to one argument: it does if
// it did last time. Then the result comes back with the task, and otherwise stays on the device.
type argumentUse struct {
	kernel   *KernelUse
	readBack atomic.Bool
}

func (a *argumentUse) learn(read bool) {
	if a.readBack.Load() != read {
		a.readBack.Store(read)
	}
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
	entries, err := g.Device.Load(&k.program)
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
		use := &KernelUse{Kernel: k, target: g, many: entries[0], mover: mover[0], args: make([]argumentUse, len(k.Slices))}
		if len(entries) > 1 {
			use.one = entries[1]
		}
		if k.Passes != nil {
			use.one, use.passes = entries[0], entries
		}
		for i := range use.args {
			use.args[i].kernel = use
		}
		known[k.ID] = use
		g.kernels.Store(&known)
	}
	return known[k.ID], nil
}

// outsideRunner is the Launcher of ExecuteOn, whose caller watches the stream itself.
type outsideRunner struct{}

var _ Launcher = outsideRunner{}

func (outsideRunner) Attend(*Task, bool)         {}
func (outsideRunner) CopyFailed(err error) error { return err }

// ExecuteOn is the path of a task outside athrun's own runner: a batch of one, which Finish ends.
func (t *Task) ExecuteOn(stream *gpu.Stream) error {
	target := stream.Device().Attached(func(d *gpu.Device) any {
		return &Target{Device: d, MappedBytes: DefaultMappedBytes, Launcher: outsideRunner{}}
	}).(*Target)
	if err := t.Stage(nil, target, true); err != nil {
		return err
	}
	t.direct = &Batch{Tasks: []*Task{t}}
	return t.direct.Enqueue(stream)
}
