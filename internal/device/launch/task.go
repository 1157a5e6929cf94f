package launch

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// MaxIndices is the size of the largest index space; a fault word has 48 bits for the index.
const MaxIndices = 1 << 48

// Task is one call of a kernel. It is Begun, then either run by RunCPU or Staged and added to a
// Batch, and Finished exactly once. kernel.Task is this type under another name, which is why it
// exports no field.
//
// Its submitter owns it until it is queued, then whoever holds its batch, and after Finish its event.
// Other goroutines use only latch and the atomic fields, and read kernel, arena and entry, which are
// fixed from Begin on.
type Task struct {
	// What a device's engine touches comes first, in as few cache lines as it can.
	latch Latch
	// staged is set once the task is bound for a device; other algorithms' waits read it.
	staged atomic.Pointer[KernelUse]
	// awaited is set before anyone sleeps on the task.
	awaited atomic.Bool
	// bytesIn and bytesOut will cross the bus. They are added up for a whole batch.
	bytesIn, bytesOut int64
	below             *Task // in a Stack
	kernel            *Kernel
	block             unsafe.Pointer
	in, out           []move
	// direct is the batch of one that ExecuteOn made.
	direct *Batch

	args      []View
	record    Record
	arena     *Arena // set by Begin
	algorithm *string
	entry     int64
	uses      []use
}

var _ Pending = (*Task)(nil)

// use is what a task does with one buffer, over all the arguments that view it.
type use struct {
	buffer    *Buffer
	arg       int // the first that writes it, or else the first
	write     bool
	overwrite bool // the old contents do not matter
	streams   bool // each index touches only its own element

	mapped bool      // the device uses the host memory in place
	fresh  gpu.Block // device memory reserved but not yet given to the buffer
	addr   gpu.Addr
}

// NewTask returns a task over nx by ny indices, and its parameter block.
func (k *Kernel) NewTask(nx, ny int) (*Task, unsafe.Pointer) {
	t, _ := k.tasks.Get().(*Task)
	if t == nil {
		t = cacheline.New[Task]()
		t.kernel, t.block = k, k.NewBlock()
		t.args, t.uses = cacheline.Slice[View](len(k.Slices)), cacheline.Slice[use](len(k.Slices))[:0]
	}
	t.arena = nil
	*t.header() = header{nx: int64(nx), ny: int64(ny)}
	return t, t.block
}

// Bind sets slice argument i.
func (t *Task) Bind(i int, v View) {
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

// Awaited reports whether anyone is waiting for the task.
func (t *Task) Awaited() bool { return t.awaited.Load() }

// Done reports whether the task has finished.
func (t *Task) Done() bool { return t.latch.Done() }

func (t *Task) header() *header { return (*header)(t.block) }
func (t *Task) params() []byte  { return unsafe.Slice((*byte)(t.block), t.kernel.BlockBytes) }

// ErrResubmitted is the one error of Begin after which the task must not be finished.
var ErrResubmitted = errors.New("the task has already been executed; make a new one")

// Begin joins the task to its event, and waits for the earlier tasks whose arrays it needs.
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
	t.arena, t.algorithm = a, c.Algorithm()
	blocker, err := t.join(c)
	for blocker != nil {
		blocker.awaitEnd(c)
		blocker, err = t.claimAgain()
	}
	return err
}

// join lists the task with its event, and makes the first try at claiming its buffers.
func (t *Task) join(c *slot.Cursor) (blocker *Task, err error) {
	t.arena.mu.Lock()
	defer t.arena.mu.Unlock()
	t.arena.track(t)
	if err := t.collectUses(c); err != nil {
		return nil, fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
	}
	return t.claimBuffers()
}

func (t *Task) claimAgain() (blocker *Task, err error) {
	t.arena.mu.Lock()
	defer t.arena.mu.Unlock()
	return t.claimBuffers()
}

// claimBuffers makes the task the writer or a reader of each of its buffers, or of none if it returns
// a task to wait for or an error. The caller holds arena.mu.
func (t *Task) claimBuffers() (blocker *Task, err error) {
	for i := range t.uses {
		blocker = t.uses[i].buffer.blocker(t.uses[i].write)
		if blocker != nil {
			return blocker, nil
		}
	}
	for _, u := range t.uses {
		if err := u.buffer.writerError(); err != nil {
			return nil, err
		}
	}
	for _, u := range t.uses {
		switch b := u.buffer; {
		case u.write:
			b.writer = t
		case b.constant == nil:
			if t.arena == &loose {
				b.blocker(true) // forgets ended readers, as no event's end will
			}
			b.readers = append(b.readers, t)
		}
	}
	return nil, nil
}

// collectUses checks the arguments, and merges those that view one buffer. The caller holds arena.mu.
func (t *Task) collectUses(c *slot.Cursor) error {
	if h := t.header(); h.nx < 0 || h.ny < 0 || h.ny > 0 && h.nx > MaxIndices/h.ny {
		return fmt.Errorf("the index space %d by %d is negative or over 2^48", h.nx, h.ny)
	}
	for i, v := range t.args {
		b, slice := v.buffer, t.kernel.Slices[i]
		if b == nil {
			continue
		}
		write := slice.Access&(Write|Atomic) != 0
		switch {
		case b.constant == nil && b.arena != t.arena:
			return fmt.Errorf("%s was not made for this event; use kernel.Constant for what events share", slice.Name)
		case b.generation != v.generation:
			return fmt.Errorf("%s: %w", slice.Name, errStale)
		case write && !b.writableBy(c):
			return fmt.Errorf("it writes %s, which is read-only: a constant, or made by another algorithm", slice.Name)
		}
		if b.foreign && b.onDevice && b.writableBy(c) && b.blocker(true) == nil {
			b.onDevice = false // the slice has been its owner's to change
		}
		mine := use{buffer: b, arg: i, write: write, streams: slice.Access&(Streams|Atomic) == Streams}
		mine.overwrite = slice.Access&(Covers|Atomic) == Covers && int64(v.n) == t.Indices() && v.bytes() == b.size
		u := t.useOf(b)
		if u == nil {
			t.uses = append(t.uses, mine)
			continue
		}
		if write && !u.write {
			u.write, u.arg = true, i
		}
		u.streams = u.streams && mine.streams
		u.overwrite = false
	}
	return nil
}

func (t *Task) useOf(b *Buffer) *use {
	for i := range t.uses {
		if t.uses[i].buffer == b {
			return &t.uses[i]
		}
	}
	return nil
}

// fillSpans writes each argument's address, from that of its use, into the parameter block.
func (t *Task) fillSpans() {
	if len(t.args) == 0 {
		return
	}
	spans := unsafe.Slice((*span)(unsafe.Add(t.block, unsafe.Sizeof(header{}))), len(t.args))
	for i, v := range t.args {
		spans[i] = span{}
		if v.buffer != nil {
			spans[i] = span{t.useOf(v.buffer).addr + gpu.Addr(v.offset), int64(v.n)}
		}
	}
}

// RunCPU runs the task in the caller, on a worker.
func (t *Task) RunCPU(c *slot.Cursor) error {
	if err := t.stageOnHost(c); err != nil {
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
	if err := guard.Call(func() error { t.kernel.CPU(t.block); return nil }); err != nil {
		return fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
	}
	return t.outcome(record)
}

// stageOnHost brings the task's arrays to the host.
func (t *Task) stageOnHost(c *slot.Cursor) error {
	pause := workerPause{cursor: c}
	defer pause.end()
	t.arena.mu.Lock()
	defer t.arena.mu.Unlock()
	for i := range t.uses {
		u := &t.uses[i]
		b := u.buffer
		if b.constant == nil {
			if err := b.bringToHost(&pause, u.overwrite); err != nil {
				return err
			}
			if u.write {
				b.onDevice = false
				b.rewritten(nil)
			}
		}
		u.addr = gpu.AddrOf(b.host)
	}
	return nil
}

// Finish ends the task. It may be recycled before Finish returns.
func (t *Task) Finish(err error) {
	if t.direct != nil {
		batch := t.direct
		t.direct = nil
		batch.Complete(err)
		batch.Close()
		return
	}
	for i := range t.out {
		t.out[i].finish(err == nil)
	}
	for i := range t.in {
		t.in[i].finish(false)
	}
	if len(t.in)+len(t.out) > 0 {
		t.in, t.out = t.in[:0], t.out[:0]
	}
	t.latch.Finish(err)
}

// Wait returns the task's outcome, freeing the cursor's worker meanwhile.
func (t *Task) Wait(c *slot.Cursor) error {
	if t.latch.Done() {
		return t.latch.err
	}
	if t.arena == nil || t.arena == &ended {
		return fmt.Errorf("kernel %s: waiting for a task that has not been executed in this event", t.kernel.Name)
	}
	held := c.Suspend()
	t.awaited.Store(true)
	if use := t.staged.Load(); use != nil {
		use.target.Launcher.Attend(t, c.Spare())
	}
	t.latch.sleep(c, held)
	// The engine's core has had the task, which this one will soon recycle and use again.
	cacheline.Claim(unsafe.Pointer(t), unsafe.Offsetof(t.record))
	cacheline.Claim(t.block, unsafe.Sizeof(header{})+unsafe.Sizeof(span{}))
	return t.latch.err
}

// awaitEnd is Wait for a task that is only in the way. Its error reaches those who depend on it through
// Buffer.writerError.
func (t *Task) awaitEnd(c *slot.Cursor) { _ = t.Wait(c) }

// Settle implements Pending.
func (t *Task) Settle(c *slot.Cursor) error { return Blame(t.algorithm, t.Wait(c)) }

// Blame names the algorithm in the error of a task that it did not wait for.
func Blame(algorithm *string, err error) error {
	if err == nil || algorithm == nil {
		return err
	}
	return fmt.Errorf("%s: %w", *algorithm, err)
}

// Recycle implements Pending.
func (t *Task) Recycle() {
	t.latch.Reset()
	// Nobody else can reach the task now, and an atomic store would cost as much as a lock.
	t.staged, t.awaited = atomic.Pointer[KernelUse]{}, atomic.Bool{}
	clear(t.args)
	clear(t.uses)
	t.arena, t.uses = &ended, t.uses[:0]
	t.kernel.tasks.Put(t)
}
