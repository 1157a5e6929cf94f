package launch

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// maxChain is the most tasks in a chain.
const maxChain = 1024

// Chain is tasks of one event that go to a device together: their copies in, their launches in an order
// that respects their arrays, and their copies out, on one stream and with no wait on the host.
//
// An event's chain is open, and takes further tasks, until somebody needs a result or it has lain idle.
// It is then closed and given to its target's Launcher. arena.mu guards an open chain, and a closed one
// belongs to the launcher until latch is finished.
//
// Every task has room for a chain, which is used if it is the first. A task on the CPU uses only the latch.
type Chain struct {
	// What a device's engine touches comes first, in as few cache lines as it can.
	latch Latch
	open  atomic.Bool
	// awaited is set before anyone sleeps on the chain.
	awaited atomic.Bool
	// mayFault is whether any task can. silent is whether one of those would not tell the later ones.
	mayFault, silent bool
	// limited is whether any task has limits.
	limited bool
	// direct marks the chain of ExecuteOn, which no launcher knows.
	direct bool
	depth  int32  // the highest level of a task
	below  *Chain // in a Stack
	target *Target
	// skipWord is where a batch has put the word by which a fault stops the later tasks, or 0.
	skipWord gpu.Addr
	// tasks are in order of level once the chain is closed.
	tasks   []*Task
	threads int64 // of its largest task
	in, out []move
	// after lists the event's earlier chains that must end before this one starts.
	after     []*Chain
	constants []*constant
	// timed lists the routes that want to know how long the chain took from closedAt.
	timed    []*Route
	closedAt time.Duration
	// sweptAt is how many tasks it had at the last sweep.
	sweptAt int
}

// Len is the number of tasks.
func (ch *Chain) Len() int { return len(ch.tasks) }

// Tasks lists them.
func (ch *Chain) Tasks() []*Task { return ch.tasks }

// Threads is the size of the largest.
func (ch *Chain) Threads() int64 { return ch.threads }

// Awaited reports whether anyone is waiting for the chain.
func (ch *Chain) Awaited() bool { return ch.awaited.Load() }

// Ready reports whether the chains that must come first have ended.
func (ch *Chain) Ready() bool {
	return !slices.ContainsFunc(ch.after, func(earlier *Chain) bool { return !earlier.latch.Done() })
}

// mayDependOn reports whether a task of the kernel can be launched behind the chain's before their outcome
// is known. After a fault it would find arrays half written, on which a loop of the user's might never end.
func (ch *Chain) mayDependOn(k *Kernel) bool {
	return !ch.mayFault || k.Passes != nil || k.SkipOffset > 0 && !ch.silent
}

// skips reports whether the chain needs a skip word; see Batch.
func (ch *Chain) skips() bool { return ch.depth > 0 && ch.mayFault }

// add makes a task the chain's last.
func (ch *Chain) add(t *Task) {
	t.chain = ch
	ch.tasks = append(ch.tasks, t)
	ch.depth, ch.threads = max(ch.depth, t.level), max(ch.threads, t.Threads())
	if len(t.kernel.Faults) > 0 {
		ch.mayFault = true
		ch.silent = ch.silent || t.kernel.SkipOffset == 0
	}
	if t.route.meter != nil && !slices.Contains(ch.timed, t.route) {
		ch.timed = append(ch.timed, t.route)
	}
}

// follow makes the chain start after another has ended.
func (ch *Chain) follow(earlier *Chain) {
	if earlier != ch && !slices.Contains(ch.after, earlier) {
		ch.after = append(ch.after, earlier)
	}
}

// close plans the copies out: of all that tasks wrote to users' slices, and of what the host read last
// time. The caller holds arena.mu, and must call launch once it has released that.
func (ch *Chain) close(a *Arena) {
	for _, t := range ch.tasks {
		for i := 0; t.readBack && i < len(t.uses); i++ {
			u := &t.uses[i]
			switch {
			case !u.write || u.mapped:
			case u.buffer.foreign:
				ch.sendBack(u.buffer, u.from, u.to, u)
			case a != &loose:
				from, to := u.rangeOf(portion(u.habit().readBack.Load()))
				ch.sendBack(u.buffer, from, to, u)
			}
		}
	}
	if ch.depth > 0 {
		slices.SortStableFunc(ch.tasks, func(s, t *Task) int { return cmp.Compare(s.level, t.level) })
	}
	if len(ch.timed) > 0 {
		ch.closedAt = Clock()
	}
	if a.open == ch {
		a.open = nil
		ch.open.Store(false)
	}
	a.lastTarget = ch.target
	ch.target.noteEvent(a, false)
}

// sendBack plans to copy out what the chain's tasks write in a range, or only what one use does.
func (ch *Chain) sendBack(b *Buffer, from, to int64, only *use) {
	if from == to {
		return
	}
	take := func(x *extent) bool {
		if x.onHost || x.writer == nil || x.writer.task.chain != ch || only != nil && x.writer != only {
			return false
		}
		x.onHost = true
		x.writer.task.bytesOut += x.to - x.from
		return true
	}
	for from, to := range runs(b.within(from, to), take) {
		ch.out = append(ch.out, b.transfer(ch.target, from, to, false))
	}
}

// launch gives a closed chain that nobody waits for to its launcher. It does nothing for nil.
func (ch *Chain) launch() {
	if ch != nil {
		ch.target.Launcher.Launch(ch, false)
	}
}

// await returns when the chain has ended, and frees the cursor's worker meanwhile. With launch, the caller
// has just closed it.
func (ch *Chain) await(c *slot.Cursor, launch bool) {
	if ch.target == nil || ch.direct {
		_ = ch.latch.Wait(c) // the tasks have the errors
		return
	}
	launcher := ch.target.Launcher
	if launcher.Rushed() {
		if launch {
			launcher.Launch(ch, false)
		}
		launch = false
		c.Linger(&ch.latch.done)
	}
	if ch.latch.Done() {
		return
	}
	held := c.Suspend()
	spare := c.Spare()
	if launch {
		launcher.Launch(ch, spare)
	}
	ch.awaited.Store(true)
	launcher.Attend(ch, spare)
	ch.latch.sleep(c, held)
}

// prefetch starts to bring this core what an ended chain has left elsewhere: the small results, which are about
// to be read, and what the engine's core has had of the tasks, which are about to be used again.
func (ch *Chain) prefetch() {
	const mostTasks, mostBytes = 64, 1024
	if len(ch.tasks) == 0 || len(ch.tasks) > mostTasks {
		return
	}
	cacheline.Claim(unsafe.Pointer(ch), unsafe.Offsetof(ch.after))
	for _, t := range ch.tasks {
		cacheline.Claim(unsafe.Pointer(t), unsafe.Offsetof(t.own))
		cacheline.Claim(t.block, uintptr(min(t.kernel.BlockBytes, mostBytes)))
	}
	for _, moves := range [...][]move{ch.in, ch.out} {
		if len(moves) > 0 && len(moves) <= mostTasks {
			cacheline.Claim(unsafe.Pointer(&moves[0]), uintptr(len(moves))*unsafe.Sizeof(move{}))
		}
	}
	for i := range ch.out[:min(len(ch.out), mostTasks)] {
		if host := ch.out[i].host; len(host) <= mostBytes {
			cacheline.Claim(unsafe.Pointer(&host[0]), uintptr(len(host)))
		}
	}
}

// earlierFailure returns a failed task of the chains that came first, or nil.
func (ch *Chain) earlierFailure() *Task {
	for _, earlier := range ch.after {
		for _, t := range earlier.tasks {
			if t.err != nil {
				return t
			}
		}
	}
	return nil
}

// finish ends a chain whose tasks have their outcomes. It may be recycled before finish returns. arrived
// is whether the copies out have been made.
func (ch *Chain) finish(arrived bool) {
	if len(ch.timed) > 0 {
		var bytes int64
		for _, t := range ch.tasks {
			bytes += t.bytesIn + t.bytesOut
		}
		for _, r := range ch.timed {
			r.Waited(ch.closedAt)
			r.bytes.Add(bytes)
		}
	}
	for i := range ch.out {
		ch.out[i].finish(arrived)
	}
	for i := range ch.in {
		ch.in[i].finish(false)
	}
	for _, k := range ch.constants {
		k.giveBack()
	}
	clear(ch.after) // or chains outside events would keep all their forerunners alive
	ch.latch.Finish(nil)
}

// reset makes an ended chain new again. Nobody else can reach it, and an atomic store would cost as much
// as a lock.
func (ch *Chain) reset() {
	ch.latch.Reset()
	ch.awaited = atomic.Bool{}
	if ch.target == nil {
		return
	}
	clear(ch.tasks)
	clear(ch.constants)
	clear(ch.in)
	clear(ch.out)
	ch.tasks, ch.in, ch.out, ch.after = ch.tasks[:0], ch.in[:0], ch.out[:0], ch.after[:0]
	ch.constants, ch.timed = ch.constants[:0], ch.timed[:0]
	ch.mayFault, ch.silent, ch.direct, ch.limited, ch.skipWord = false, false, false, false, 0
	ch.target, ch.depth, ch.threads, ch.sweptAt = nil, 0, 0, 0
}

// maxStagedBytes is the largest copy of ordinary memory that goes through a pinned block.
const maxStagedBytes = 64 << 20

// transfer plans a copy to or from the device. Memory that is not pinned goes through a pinned block if
// one can be had, and otherwise through the driver's slower path, which holds up the launcher.
func (b *Buffer) transfer(target *Target, from, to int64, in bool) move {
	b.allocateHost()
	m := move{bytes: to - from, host: b.host[from:to]}
	host := gpu.AddrOf(m.host)
	m.pageable = !b.mappable(target)
	if m.pageable && m.bytes <= maxStagedBytes {
		skew := from % wordBytes
		block, err := target.Device.Pinned().Get(skew + m.bytes)
		if err == nil {
			m.staging, m.pageable, host = block, false, block.Addr+gpu.Addr(skew)
		}
	}
	if m.pageable && (m.bytes <= maxStagedBytes || !target.Device.Pinned().Roomy()) {
		target.Unpinned.Add(m.bytes)
	}
	m.dst, m.src = host, b.device.Addr+gpu.Addr(from)
	if in {
		m.dst, m.src = m.src, m.dst
		if m.staging.Pool() != nil {
			copy(host.Bytes(len(m.host)), m.host)
		}
	}
	return m
}
