package launch

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// A counted view is the first elements of another: as many as an int32 says, which a task may still be
// writing on a device. The view has no room for both, so its buffer is a stand-in whose prefix has them.
// Its n is its capacity.
type prefix struct{ whole, count View }

// countedFlag marks the elemBytes of a counted view.
const countedFlag = 1 << 31

func (v View) counted() bool { return v.elemBytes&countedFlag != 0 }

// parts returns the whole and the count of a view. The count of an ordinary one is empty.
func (v View) parts() (prefix, error) {
	switch {
	case !v.counted():
		return prefix{whole: v}, nil
	case v.buffer.generation != v.generation:
		return prefix{}, errStale
	}
	return *v.buffer.prefix, nil
}

func (v View) mustParts() prefix {
	p, err := v.parts()
	if err != nil {
		guard.Fail("%w", err)
	}
	return p
}

// Cap is the most elements that the view can have.
func (v View) Cap() int { return v.n }

// Count returns what was given to First, or else an empty view.
func (v View) Count() View { return v.mustParts().count }

// SameLength reports whether two views have as many elements. It waits only if they have different counts.
func SameLength(v, w View) bool { return v.counted() && v.Count() == w.Count() || v.Len() == w.Len() }

// First returns the first count[0] of the Cap elements. An empty count changes nothing.
func (v View) First(count View) View {
	if count.n == 0 {
		return v
	}
	checkCount(count)
	whole := v.mustParts().whole
	if whole.n == 0 {
		return whole
	}
	a := count.buffer.arena
	if a == nil {
		return whole.Slice(0, int(*count.word()))
	}
	b := a.newBuffer(nil, 0)
	if b.prefix == nil {
		b.prefix = new(prefix)
	}
	*b.prefix = prefix{whole, count}
	return View{buffer: b, n: whole.n, stamp: stamp{b.generation, countedFlag}}
}

func checkCount(count View) {
	if count.n != 1 || count.counted() {
		guard.Fail("a count must be an array of just one element, and this has room for %d; use Slice to choose one", count.n)
	}
	if count.buffer.generation != count.generation {
		guard.Fail("%w", errStale)
	}
}

// word is the host's copy of a count.
func (v View) word() *int32 { return (*int32)(unsafe.Pointer(&v.buffer.host[v.offset])) }

// live returns an ordinary view of the elements that count, for which it may have to wait.
func (v View) live(c *slot.Cursor) (View, error) {
	p, err := v.parts()
	if err != nil || !v.counted() {
		return p.whole, err
	}
	n, err := p.count.read(c)
	if err != nil {
		return View{}, err
	}
	if n < 0 || n > int64(v.n) {
		return View{}, countError("an array", n, int64(v.n))
	}
	return p.whole.Slice(0, int(n)), nil
}

// mustLive is live for a caller that knows no event, and so keeps its worker while it waits.
func (v View) mustLive() View {
	live, err := v.live(nil)
	if err != nil {
		guard.Fail("%w", err)
	}
	return live
}

func countError(of string, count, capacity int64) error {
	return fmt.Errorf("the count of %s is %d; want 0 to %d", of, count, capacity)
}

// read waits for a count, and leaves the device its copy.
func (v View) read(c *slot.Cursor) (int64, error) {
	if err := v.fetch(c, false); err != nil {
		return 0, err
	}
	return int64(*v.word()), nil
}

// known returns a count if the host has it already. The caller holds the lock of the given arena.
func (v View) known(a *Arena) (n int64, ok bool) {
	b := v.buffer
	if b.constant != nil {
		return int64(*v.word()), true
	}
	if b.arena != a || b.generation != v.generation {
		return 0, false
	}
	x := &b.within(v.offset, v.offset+v.bytes())[0]
	if !x.onHost || x.blocker(false) != nil || x.writerError() != nil {
		return 0, false
	}
	return int64(*v.word()), true
}

// limit is a number in a task's parameter block that is not known until a count is.
type limit struct {
	count View
	// of is the slice argument whose length is meant, or one of the constants below.
	of int
	// use is the task's of the count. Once the task is staged, writer is the one in its chain that writes it, or nil.
	use    *use
	writer *Task
}

const (
	// ofIndices limits the index space.
	ofIndices = -1
	// ofRound lets the task run only if the count is not 0. It comes first among a task's limits.
	ofRound = -2
)

// First makes the task run for only the first count[0] of its indices. An empty count changes nothing.
func (t *Task) First(count View) {
	if count.n == 0 {
		return
	}
	checkCount(count)
	if t.arena != nil || t.kernel.Dimensions > 1 || t.header().ny != 1 {
		guard.Fail("kernel %s: First is for a task of one dimension that has not been executed yet", t.kernel.Name)
	}
	t.limits = slices.DeleteFunc(t.limits, func(l limit) bool { return l.of == ofIndices })
	t.limits = append(t.limits, limit{count: count, of: ofIndices})
}

func (t *Task) hasLimit(of int) bool {
	return slices.ContainsFunc(t.limits, func(l limit) bool { return l.of == of })
}

// capacity is the most that a limit may come to.
func (t *Task) capacity(of int) int64 {
	if of == ofIndices {
		return t.header().nx
	}
	return int64(t.args[of].n)
}

func (t *Task) limitError(of int, count, capacity int64) error {
	if of == ofIndices {
		return countError("its indices", count, capacity)
	}
	return countError(t.kernel.Slices[of].Name, count, capacity)
}

var errRoundSkipped = errors.New("the round is skipped")

// applyLimit narrows the task to a count.
func (t *Task) applyLimit(of int, n int64) error {
	switch {
	case of == ofRound && n == 0:
		return errRoundSkipped
	case of == ofRound:
	case n < 0 || n > t.capacity(of):
		return t.limitError(of, n, t.capacity(of))
	case of == ofIndices:
		t.header().nx = n
	default:
		t.args[of] = t.args[of].Slice(0, int(n))
	}
	return nil
}

// applyKnownLimits applies and drops the limits whose counts the host has. Those of a round that may be
// skipped stay if they are wrong, as they may not matter. The caller holds arena.mu.
func (t *Task) applyKnownLimits() error {
	unknown := t.limits[:0]
	for _, l := range t.limits {
		n, ok := l.count.known(t.arena)
		if ok {
			err := t.applyLimit(l.of, n)
			if err == nil {
				continue
			}
			if !t.hasLimit(ofRound) {
				return err
			}
		}
		unknown = append(unknown, l)
	}
	t.limits = unknown
	return nil
}

// awaitLimits waits for the counts of a begun task, which then has no limits.
func (t *Task) awaitLimits(c *slot.Cursor) error {
	if len(t.limits) == 0 {
		return nil
	}
	for _, l := range t.limits {
		n, err := l.count.read(c)
		if err != nil {
			return err
		}
		err = t.applyLimit(l.of, n)
		if errors.Is(err, errRoundSkipped) {
			t.header().ny = 0
			clear(t.args)
			break
		}
		if err != nil {
			return fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
		}
	}
	t.arena.mu.Lock()
	defer t.arena.mu.Unlock()
	t.limits, t.uses = t.limits[:0], t.uses[:0]
	return t.collectUses(c)
}

// useCounts has a task with limits read their counts. Only the device will know which elements the task
// touches, so it uses none in place, and old contents matter. The caller holds arena.mu, and has made room in uses.
func (t *Task) useCounts() error {
	for i := range t.uses {
		u := &t.uses[i]
		u.streams = false
		u.overwrite = u.overwrite && t.kernel.Slices[u.arg].Access&Scratch != 0
	}
	for i := range t.limits {
		l := &t.limits[i]
		v, b := l.count, l.count.buffer
		same := slices.IndexFunc(t.limits, func(other limit) bool { return other.count == v })
		switch {
		case same < i:
			l.use = t.limits[same].use
			continue
		case b.constant == nil && b.arena != t.arena:
			return errors.New("a count was not made for this event")
		case b.generation != v.generation:
			return fmt.Errorf("a count: %w", errStale)
		}
		t.uses = append(t.uses, use{task: t, buffer: b, from: v.offset, to: v.offset + v.bytes(), arg: len(t.args)})
		l.use = &t.uses[len(t.uses)-1]
		t.noteAliases()
	}
	return nil
}

// prepare calls the kernel's Prepare. If some lengths are not known, that sees a task without indices, and so
// decides nothing.
func (t *Task) prepare() {
	h := t.header()
	nx := h.nx
	if slices.ContainsFunc(t.limits, func(l limit) bool { return l.of != ofRound }) {
		h.nx = 0
	}
	t.kernel.Prepare(t.block)
	h.nx = nx
}

// stageLimits finds who in a chain writes the task's counts. The caller holds arena.mu, and has not yet
// claimed the buffers.
func (t *Task) stageLimits(ch *Chain) {
	for i := range t.limits {
		l := &t.limits[i]
		ch.limited, ch.mayFault = true, ch.mayFault || l.of != ofRound
		if l.use.buffer.constant != nil {
			continue
		}
		if w := l.use.extents()[0].writer; w != nil && w.task.chain == ch {
			l.writer = w.task
		}
	}
}
