package launch

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// memoryTimeout is how long an event waits for device memory while none comes back. The events
// that hold it may be waiting for something that this one holds.
const memoryTimeout = 100 * time.Millisecond

// Shortage is what staging does when the device has too little memory.
type Shortage uint8

const (
	// GiveUp returns an error that wraps gpu.ErrOutOfMemory. The task can still run on the CPU.
	GiveUp Shortage = iota
	// AwaitMemory gives up only after waiting for other events' memory, if this one has none yet.
	AwaitMemory
	// UsePinned waits in the same way, and then uses pinned memory in the place of the device's.
	UsePinned
)

// Staging says how to stage a task.
type Staging struct {
	Shortage Shortage
	// Alone makes the task wait for its arrays, and be a closed chain by itself. The caller launches it.
	Alone bool

	direct bool
	// waited is set once waiting for memory has been in vain.
	waited bool
}

// errAwaitMemory asks Stage to wait for memory and try again.
var errAwaitMemory = errors.New("device memory may come back")

// Stage reserves all of a begun task's memory on the target, plans what must move, and adds the task to
// its event's chain. It waits only for tasks that run elsewhere. Unless there is an error, the chain will
// finish the task.
func (t *Task) Stage(c *slot.Cursor, target *Target, how Staging) error {
	kernel, err := target.use(t.kernel)
	if err != nil {
		return err
	}
	if t.native != nil { // its code needs the lengths on the host
		if err := t.awaitLimits(c); err != nil {
			return err
		}
	}
	if how.Shortage != GiveUp {
		target.admit(c, t.arena, t.route)
	}
	for {
		began := t.route.Now()
		blocker, closed, err := t.tryStage(c, kernel, how)
		closed.launch()
		t.route.Submitted(began)
		switch {
		case blocker != nil:
			if err := blocker.awaitEnd(c); err != nil {
				return err
			}
		case errors.Is(err, errAwaitMemory):
			began = t.route.Now()
			held := c.Suspend()
			released := target.Device.Memory().AwaitRelease(memoryTimeout)
			c.Resume(held)
			t.route.Waited(began)
			how.waited = !released
		case err != nil || t.staged != nil:
			return err
		}
	}
}

// tryStage stages the task, unless it first has to wait for another task or for memory, or to have the
// open chain launched. It returns a chain that it has closed, for the caller to launch.
func (t *Task) tryStage(c *slot.Cursor, kernel *KernelUse, how Staging) (blocker *Task, closed *Chain, err error) {
	a, target := t.arena, kernel.target
	pause := workerPause{cursor: c}
	defer pause.end()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a != &loose {
		a.pinned = target.Device.Pinned()
	}
	ch := a.open
	if how.Alone || ch != nil && ch.target != target {
		ch = nil
	}
	level, contained := t.levelIn(ch, target)
	if !contained {
		blocker, err = t.makeAvailable(&pause, target, how.Alone)
		if blocker != nil || err != nil {
			return blocker, nil, err
		}
	}
	if !how.Alone && a.open != nil && !t.mayJoin(a.open, kernel, level) {
		closed = a.open
		closed.close(a)
		return nil, closed, nil
	}
	if t.habits == nil {
		t.habits = kernel.habits[a.occurrence(t.kernel)]
	}
	if err := t.obtainMemory(kernel, how); err != nil {
		return nil, nil, err
	}

	if ch == nil {
		ch = &t.own
		ch.target, ch.direct = target, how.direct
	}
	t.staged, t.level, t.bytesIn, t.bytesOut = kernel, level, 0, 0
	if !contained {
		t.eachEarlier(func(earlier *Task) { ch.follow(earlier.chain) })
	}
	ch.add(t)
	t.stageLimits(ch)
	t.overBus = len(t.uses) > 0
	for i := range t.uses {
		t.uses[i].planMoves(c, ch)
		t.overBus = t.overBus && t.uses[i].mapped
	}
	t.claim(false)
	t.fillSpans()
	if t.kernel.Prepare != nil {
		t.prepare()
	}
	t.setSkip(0)

	switch {
	case how.Alone:
		ch.close(a)
	case a == &loose || len(ch.tasks) == maxChain: // no end of an event would close a loose one
		ch.close(a)
		return nil, ch, nil
	case a.open == nil:
		a.open = ch
		ch.open.Store(true)
		target.include(a)
	}
	return nil, nil, nil
}

// makeAvailable takes the task's buffers off other devices. It returns a task that the host must wait for,
// as the target's streams cannot, or the error of one that should have written the arrays.
func (t *Task) makeAvailable(pause *workerPause, target *Target, alone bool) (blocker *Task, err error) {
	t.eachEarlier(func(earlier *Task) {
		if !earlier.Done() && (alone || earlier.chain.target != target || earlier.chain.direct) {
			blocker = earlier
		}
	})
	if blocker != nil {
		return blocker, nil
	}
	for i := range t.uses {
		u := &t.uses[i]
		b := u.buffer
		if b.constant != nil {
			continue
		}
		extents := u.extents()
		for j := range extents {
			blocker, err = cmp.Or(blocker, extents[j].unmap()), cmp.Or(err, extents[j].writerError())
		}
		if blocker == nil && err == nil && b.target != nil && b.target.Device != target.Device {
			blocker, err = b.leaveDevice(pause)
		}
		if blocker != nil {
			return blocker, nil
		}
	}
	return nil, err
}

// unmap is called when a task for a device needs the range. If another has used it in place, that was a
// mistake not to be repeated. A chain's copies in come before its launches, so the host must then wait for
// a writer, which it returns.
func (x *extent) unmap() (blocker *Task) {
	if x.mappedBy != nil && !x.mappedBy.habit().reused.Load() {
		x.mappedBy.habit().reused.Store(true)
	}
	if x.writer != nil && x.writer.mapped {
		return x.blocker(false)
	}
	return nil
}

// eachEarlier visits the unfinished tasks that must come before this one: for their launch, or only for
// their chain's copies in. It also visits a writer that has failed, which one may do at any moment.
func (t *Task) eachEarlier(visit func(earlier *Task)) {
	for i := range t.uses {
		u := &t.uses[i]
		if u.buffer.constant != nil {
			continue
		}
		extents := u.extents()
		for j := range extents {
			x := &extents[j]
			if x.writer != nil && (!x.writer.task.Done() || x.writer.task.err != nil) {
				visit(x.writer.task)
			}
			if x.uploader != nil && !x.uploader.Done() {
				visit(x.uploader)
			}
			for r := x.readers; u.write && r != nil; r = r.next {
				if !r.task.Done() {
					visit(r.task)
				}
			}
		}
	}
}

// levelIn is the level that the task would have in an open chain, which may be nil. The task is contained if
// its ranges have been used by that chain alone, and only in the target's memory. Nothing else is then in its way.
func (t *Task) levelIn(ch *Chain, target *Target) (level int32, contained bool) {
	contained = true
	follow := func(earlier *Task) {
		if earlier.chain == ch {
			level = max(level, earlier.level+1)
		} else {
			contained = false
		}
	}
	for i := range t.uses {
		u := &t.uses[i]
		b := u.buffer
		if b.constant != nil {
			continue
		}
		if b.target != target && b.target != nil {
			contained = false
		}
		extents := u.extents()
		for j := range extents {
			x := &extents[j]
			if x.mappedBy != nil || x.uploader != nil && x.uploader.chain != ch {
				contained = false
			}
			if x.writer != nil {
				follow(x.writer.task)
			}
			for r := x.readers; u.write && r != nil; r = r.next {
				follow(r.task)
			}
		}
	}
	return level, contained
}

// mayJoin reports whether the task can be added to an open chain, at the given level.
func (t *Task) mayJoin(ch *Chain, kernel *KernelUse, level int32) bool {
	if ch.target != kernel.target {
		return false
	}
	if level == 0 || ch.mayDependOn(t.kernel) {
		return true
	}
	kernel.HeldBack.Add(1)
	return false
}

// obtainMemory reserves the task's memory, or returns errAwaitMemory.
func (t *Task) obtainMemory(kernel *KernelUse, how Staging) error {
	a, target := t.arena, kernel.target
	// Only events without device memory wait for it, so those that have some always end.
	mayWait := how.Shortage != GiveUp && !how.waited && !a.hasDeviceMemory
	err := t.reserve(kernel, false)
	if err == nil {
		return nil
	}
	if errors.Is(err, gpu.ErrOutOfMemory) {
		if mayWait && t.bytes() <= target.Device.Memory().Budget() {
			return errAwaitMemory
		}
		if how.Shortage == UsePinned {
			err = t.reserve(kernel, true)
		}
	}
	if err != nil {
		return fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
	}
	return nil
}

// planMoves gives the use its memory, and has the chain bring there what the task needs.
func (u *use) planMoves(c *slot.Cursor, ch *Chain) {
	t, b := u.task, u.buffer
	if u.write && (b.foreign || u.habit().readBack.Load() != 0) {
		t.readBack = true
	}
	switch {
	case b.constant != nil:
		ch.constants = append(ch.constants, b.constant)
		return
	case u.mapped:
		u.planInPlace()
		return
	case u.fresh.Pool() != nil:
		t.arena.hasDeviceMemory = t.arena != &loose
		b.setDevice(ch.target, u.fresh)
		u.fresh = gpu.Block{}
	}
	u.base = b.device.Addr
	if u.overwrite {
		return
	}
	extents := u.extents()
	if len(extents) > 1 || !extents[0].onDevice || b.foreign {
		u.planMovesIn(c, ch, extents)
	}
}

// planMovesIn has the chain upload or initialise those of the use's extents that the device lacks.
func (u *use) planMovesIn(c *slot.Cursor, ch *Chain, extents []extent) {
	t, b := u.task, u.buffer
	// Between tasks, a user's slice has been its owner's to change.
	mayHaveChanged, resent := b.foreign && b.writableBy(c), false
	upload := func(x *extent) bool {
		if x.onDevice && mayHaveChanged && x.uploader != t && x.blocker(true) == nil {
			x.onDevice = false
		}
		if x.onDevice || !x.onHost {
			return false
		}
		resent = resent || x.uploader != nil || x.writer != nil && x.writer.task.staged != nil
		x.onDevice, x.uploader = true, t
		return true
	}
	for from, to := range runs(extents, upload) {
		ch.in = append(ch.in, b.transfer(ch.target, from, to, true))
		t.bytesIn += to - from
		if resent || !u.write {
			u.habit().noteUpload(b.host[from:to], resent)
		}
	}
	initialise := func(x *extent) bool {
		if x.onDevice {
			return false
		}
		x.onDevice, x.uploader = true, t
		return true
	}
	for from, to := range runs(extents, initialise) {
		fill := move{dst: u.base + gpu.Addr(from), bytes: to - from}
		switch {
		case b.zeroed:
			ch.in = append(ch.in, fill)
		case t.arena.poison:
			fill.value = poisonByte
			ch.in = append(ch.in, fill)
		}
	}
}

func (u *use) planInPlace() {
	t, b := u.task, u.buffer
	u.base = gpu.AddrOf(b.host)
	if u.write {
		t.bytesOut += u.bytes()
	}
	if u.overwrite {
		return
	}
	t.bytesIn += u.bytes()
	extents := u.extents()
	for i := range extents {
		x := &extents[i]
		if !x.onHost {
			b.initialiseHost(x)
		}
		x.mappedBy = u
	}
}
