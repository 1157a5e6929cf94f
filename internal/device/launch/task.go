package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// MaxIndices is the size of the largest index space; a fault word has 48 bits for the index.
const MaxIndices = 1 << 48

// Task is one call of a kernel. It is Begun, and then either run by RunCPU and Finished, or Staged, which
// adds it to a Chain. kernel.Task is this type under another name, which is why it exports no field.
//
// Its submitter owns it until it is staged, then its chain, and after the end its event. Other goroutines
// find it through its buffers, under arena.mu, and by then chain and level are fixed.
type Task struct {
	// What a device's engine touches comes first, in as few cache lines as it can.
	kernel *Kernel
	block  unsafe.Pointer
	// staged is set once the task is bound for a device.
	staged *KernelUse
	// bytesIn and bytesOut will cross the bus. They are added up for a whole launch.
	bytesIn, bytesOut int64
	// level is higher than that of every task of its chain that it depends on.
	level int32
	// step is its place in its batch, if that has tasks with limits.
	step int32
	// claimed is whether its buffers list it.
	claimed bool
	// overBus is whether a staged task uses all its arrays in place.
	overBus bool
	args    []View
	// limits are those of its lengths that are not known yet.
	limits []limit
	native *nativeCall // nil unless it is a user's own code
	own    Chain

	record Record
	// chain is own, unless the task has joined another's. err is set before that chain ends.
	chain     *Chain
	err       error
	arena     *Arena // set by Begin
	algorithm slot.Execution
	blamed    slot.Execution // the algorithm whose task made this one fail, if any
	entry     int64
	// readBack is whether the host has read any of its results, or is expected to.
	readBack bool
	uses     []use
	habits   []habit // of staged, by argument
	// route is ownRoute, unless the task follows another's.
	route    *Route
	ownRoute Route
	// direct is the batch of one that ExecuteOn made.
	direct *Batch
}

var _ Pending = (*Task)(nil)

// NewTask returns a task over nx by ny indices, and its parameter block.
func (k *Kernel) NewTask(nx, ny int) (*Task, unsafe.Pointer) {
	t, _ := k.tasks.Get().(*Task)
	if t == nil {
		t = cacheline.New[Task]()
		t.kernel, t.block = k, k.NewBlock()
		t.args, t.uses = cacheline.Slice[View](len(k.Slices)), cacheline.Slice[use](len(k.Slices))[:0]
	}
	t.arena, t.chain, t.route = nil, &t.own, &t.ownRoute
	*t.header() = header{nx: int64(nx), ny: int64(ny)}
	return t, t.block
}

// Bind sets slice argument i.
func (t *Task) Bind(i int, v View) {
	if v.counted() {
		p := v.mustParts()
		v, t.limits = p.whole, append(t.limits, limit{count: p.count, of: i})
	}
	t.args[i] = v
	if watchingTasks.Load() {
		t.noteOutput(i)
	}
}

// Kernel is the task's kernel.
func (t *Task) Kernel() *Kernel { return t.kernel }

// Indices is the size of the index space.
func (t *Task) Indices() int64 { return t.header().nx * t.header().ny }

// Entry is that of the task's event, or -1.
func (t *Task) Entry() int64 { return t.entry }

// Threads is how many threads of a device the task could keep busy.
func (t *Task) Threads() int64 { return t.Indices() * int64(max(1, t.kernel.Group)) }

// Route is that of a begun task: one that it follows, or else its own, which has not been started.
func (t *Task) Route() *Route { return t.route }

// Chain is that of a staged task.
func (t *Task) Chain() *Chain { return t.chain }

// Done reports whether the task has finished.
func (t *Task) Done() bool { return t.chain.latch.Done() }

func (t *Task) header() *header { return (*header)(t.block) }
func (t *Task) params() []byte  { return unsafe.Slice((*byte)(t.block), t.kernel.BlockBytes) }

// ErrResubmitted is the one error of Begin after which the task must not be finished.
var ErrResubmitted = errors.New("the task has already been executed; make a new one")

// Begin joins the task to its event, and checks its arguments.
func (t *Task) Begin(c *slot.Cursor) error {
	if t.arena != nil {
		return ErrResubmitted
	}
	a := ArenaOf(c)
	t.entry = -1
	if c != nil {
		t.entry = c.Slot().Entry
	} else {
		for _, v := range t.args {
			if v.buffer != nil && v.buffer.arena != nil {
				a = v.buffer.arena
			}
		}
	}
	t.arena, t.algorithm = a, c.Execution()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.track(t)
	if err := t.collectUses(c); err != nil {
		return fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
	}
	t.findRoute()
	return nil
}

// findRoute has the task follow the route of its largest array that has one. The caller holds arena.mu.
func (t *Task) findRoute() {
	threads, largest := t.Threads(), int64(0)
	for i := range t.uses {
		u := &t.uses[i]
		r := u.buffer.route
		if r != nil && u.bytes() > largest && threads/maxGrowth <= r.threads {
			t.route, largest = r, u.bytes()
		}
	}
	if largest == 0 {
		t.ownRoute.threads = threads
	}
}

// collectUses checks the arguments, and lists those that are not empty. The caller holds arena.mu.
func (t *Task) collectUses(c *slot.Cursor) error {
	if h := t.header(); h.nx < 0 || h.ny < 0 || h.ny > 0 && h.nx > MaxIndices/h.ny {
		return fmt.Errorf("the index space %d by %d is negative or over 2^48", h.nx, h.ny)
	}
	if len(t.limits) > 0 {
		if err := t.applyKnownLimits(); err != nil {
			return err
		}
		t.uses = slices.Grow(t.uses, len(t.args)+len(t.limits)) // uses point at each other
	}
	for i := range t.args {
		v := &t.args[i]
		b, slice := v.buffer, &t.kernel.Slices[i]
		if b == nil {
			continue
		}
		write := slice.Access&(Write|Atomic) != 0
		switch {
		case b.constant == nil && b.arena != t.arena:
			return fmt.Errorf("%s was not made for this event; use kernel.Constant for what events share", slice.Name)
		case b.generation != v.generation:
			return fmt.Errorf("%s: %w", slice.Name, errStale)
		case b.recorded:
			return fmt.Errorf("%s: %w", slice.Name, errRecorded)
		case write && !b.writableBy(c):
			return fmt.Errorf("it writes %s, which is read-only: a constant, or made by another algorithm", slice.Name)
		}
		t.uses = append(t.uses, use{})
		u := &t.uses[len(t.uses)-1]
		u.task, u.buffer, u.from, u.to, u.arg = t, b, v.offset, v.offset+v.bytes(), i
		u.write, u.streams = write, slice.Access&(Streams|Atomic) == Streams
		u.overwrite = slice.Access&(Scratch|Read) == Scratch || slice.Access&(Covers|Atomic) == Covers && int64(v.n) == t.Indices()
		t.noteAliases()
	}
	if len(t.limits) > 0 {
		return t.useCounts()
	}
	return nil
}

// noteAliases relates the last use to the earlier ones of the same buffer.
func (t *Task) noteAliases() {
	last := &t.uses[len(t.uses)-1]
	for i := range t.uses[:len(t.uses)-1] {
		u := &t.uses[i]
		if u.buffer != last.buffer {
			continue
		}
		last.first = cmp.Or(last.first, u)
		u.streams, last.streams = false, false
		if u.from < last.to && last.from < u.to {
			u.overwrite, last.overwrite = false, false
		}
	}
}

// AwaitInputs waits for the earlier tasks whose arrays a begun task needs.
func (t *Task) AwaitInputs(c *slot.Cursor) {
	for {
		t.arena.mu.Lock()
		blocker, _ := t.blocker()
		t.arena.mu.Unlock()
		if blocker == nil || blocker.awaitEnd(c) != nil {
			return
		}
	}
}

// blocker returns a task that must end before this one can run, or else the error of one that should have
// written its arrays. The caller holds arena.mu.
func (t *Task) blocker() (blocker *Task, err error) {
	for i := range t.uses {
		u := &t.uses[i]
		if u.buffer.constant != nil {
			continue
		}
		extents := u.extents()
		for j := range extents {
			blocker = extents[j].blocker(u.write)
			if blocker != nil {
				return blocker, nil
			}
			if err == nil {
				err = extents[j].writerError()
			}
		}
	}
	return nil, err
}

// claim lists the task with its buffers. The caller holds arena.mu.
func (t *Task) claim(onCPU bool) {
	t.claimed = true
	for i := range t.uses {
		u := &t.uses[i]
		if u.buffer.constant == nil {
			u.claim(onCPU || u.mapped)
		}
	}
}

// fillSpans writes each argument's address into the parameter block.
func (t *Task) fillSpans() {
	spans := t.spans()
	clear(spans)
	for i := range t.uses {
		if u := &t.uses[i]; u.arg < len(spans) {
			spans[u.arg] = span{u.base + gpu.Addr(u.from), int64(t.args[u.arg].n)}
		}
	}
}

func (t *Task) spans() []span { return spansIn(t.block, len(t.args)) }

func spansIn(block unsafe.Pointer, n int) []span {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*span)(unsafe.Add(block, unsafe.Sizeof(header{}))), n)
}

// RunCPU runs the task in the caller, on a worker, after the earlier tasks whose arrays it needs.
func (t *Task) RunCPU(c *slot.Cursor) error { return t.runCPU(c, (*Task).compute) }

func (t *Task) runCPU(c *slot.Cursor, compute func(*Task, *slot.Cursor) error) error {
	if err := t.claimOnHost(c); err != nil {
		return err
	}
	t.fillSpans()
	t.record = Record{}
	record := &t.record
	if t.kernel.Prints != nil {
		record = t.kernel.NewRecord()
	}
	t.header().fault = record.addr()
	taken := c.Occupy()
	defer c.Vacate(taken)
	if err := guard.Call(func() error { return compute(t, c) }); err != nil {
		return fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
	}
	return t.outcome(record)
}

// compute runs the kernel of a task whose block is complete.
func (t *Task) compute(c *slot.Cursor) error {
	switch {
	case t.header().ny == 0:
		return nil
	case t.native != nil:
		return t.runNative()
	}
	return t.runOnWorkers(c)
}

// claimOnHost waits for the task's counts and arrays, and brings them to the host.
func (t *Task) claimOnHost(c *slot.Cursor) error {
	err := t.awaitLimits(c)
	for err == nil && !t.claimed {
		var blocker *Task
		blocker, err = t.tryClaimOnHost(c)
		if blocker != nil {
			err = blocker.awaitEnd(c)
		}
	}
	return err
}

func (t *Task) tryClaimOnHost(c *slot.Cursor) (blocker *Task, err error) {
	pause := workerPause{cursor: c}
	defer pause.end()
	t.arena.mu.Lock()
	defer t.arena.mu.Unlock()
	blocker, err = t.blocker()
	if blocker != nil || err != nil {
		return blocker, err
	}
	for i := range t.uses {
		u := &t.uses[i]
		b := u.buffer
		switch {
		case b.constant != nil:
		case u.overwrite:
			b.allocateHost()
		default:
			if err := b.bringToHost(&pause, u.extents()); err != nil {
				return nil, err
			}
		}
		u.base, u.mapped = gpu.AddrOf(b.host), false
	}
	t.claim(true)
	return nil, nil
}

// Finish ends a task that no launcher has. It may be recycled before Finish returns.
func (t *Task) Finish(err error) {
	switch {
	case t.direct != nil:
		batch := t.direct
		t.direct = nil
		batch.Complete(err)
		batch.Close()
	case t.staged == nil && !t.Done():
		t.err = err
		t.own.latch.Finish(nil)
	}
}

// failWith gives the task the outcome of one that it may have depended on, unless that is nil.
func (t *Task) failWith(culprit *Task) {
	if culprit != nil {
		t.err, t.blamed = culprit.err, cmp.Or(culprit.blamed, culprit.algorithm)
	}
}

// setSkip sets the address of the task's skip word, if its kernel looks at one.
func (t *Task) setSkip(word gpu.Addr) {
	if t.kernel.SkipOffset > 0 {
		*t.kernel.skipIn(t.block) = word
	}
}

// Wait returns the task's outcome, freeing the cursor's worker meanwhile.
func (t *Task) Wait(c *slot.Cursor) error {
	if t.arena == &ended || t.arena == nil && !t.Done() {
		return fmt.Errorf("kernel %s: waiting for a task that has not been executed in this event", t.kernel.Name)
	}
	if t.Done() {
		return t.err
	}
	if HoldsLaunch() {
		return ErrHoldsLaunch
	}
	var closed *Chain
	if t.chain.open.Load() {
		closed = t.arena.closeChain(t.chain)
	}
	return t.launchAndWait(c, closed)
}

// launchAndWait is Wait for a caller that may have closed the task's chain, and then passes it.
func (t *Task) launchAndWait(c *slot.Cursor, closed *Chain) error {
	t.chain.await(c, closed != nil)
	t.chain.prefetch()
	return t.err
}

// awaitEnd is Wait for a task that is only in the way. Its error reaches those who depend on it through
// extent.writerError, so the only error here is that the caller may not wait.
func (t *Task) awaitEnd(c *slot.Cursor) error {
	err := t.Wait(c)
	if t.Done() {
		return nil
	}
	return err
}

// Settle implements Pending.
func (t *Task) Settle(c *slot.Cursor) error {
	err := t.Wait(c)
	if err == nil {
		return nil
	}
	return Blame(cmp.Or(t.blamed, t.algorithm), err)
}

// Blame names the algorithm, and its view, in the error of a task that it submitted.
func Blame(by slot.Execution, err error) error {
	if err == nil || by.Algorithm == nil {
		return err
	}
	return guard.Blame(by.String(), err)
}

// Recycle implements Pending.
func (t *Task) Recycle() {
	if t.staged != nil && t.readBack {
		t.learn()
	}
	if t.habits != nil {
		t.arena.staged[t.kernel.ID], t.habits = 0, nil
	}
	if t.route == &t.ownRoute {
		t.ownRoute.End()
	}
	if t.chain == &t.own {
		t.own.reset()
	}
	t.staged, t.err, t.blamed, t.level, t.claimed, t.readBack = nil, nil, slot.Execution{}, 0, false, false
	clear(t.args)
	if len(t.limits) > 0 || t.native != nil {
		t.limits, t.native = t.limits[:0], nil
	}
	t.arena, t.uses = &ended, t.uses[:0]
	t.kernel.tasks.Put(t)
}
