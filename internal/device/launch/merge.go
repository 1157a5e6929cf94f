package launch

import (
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// Atomic operations are plain ones on the CPU. So a thread that helps with a task has its own copy of each
// slice that they update, and those are merged at the end. As the operations are exact and commute, the
// result is that of one thread.

// Merge is the places in a slice that one operation may update. kernel/abi documents the fields.
type Merge struct {
	Slice    int
	Op       string
	Bytes    int64
	Signed   bool
	Identity uint64
	Offset   int64
	Axes     [][2]int64
}

// drain applies each place of a copy to the original, unless that is 0, and leaves the identity in the copy.
// So it does no harm if the places of two merges overlap. The slice has n elements and so many bytes.
func (m *Merge) drain(original, copied gpu.Addr, n, bytes int64) {
	switch {
	case m.Bytes == 4 && m.Signed:
		drain[int32](m, original, copied, n, bytes)
	case m.Bytes == 4:
		drain[uint32](m, original, copied, n, bytes)
	case m.Signed:
		drain[int64](m, original, copied, n, bytes)
	default:
		drain[uint64](m, original, copied, n, bytes)
	}
}

type integer interface {
	int32 | uint32 | int64 | uint64
}

func drain[T integer](m *Merge, original, copied gpu.Addr, n, bytes int64) {
	size, identity := int64(unsafe.Sizeof(T(0))), T(m.Identity)
	from := entriesAt[T](copied, int(bytes/size))
	var to []T
	if original != 0 {
		to = entriesAt[T](original, len(from))
	}
	var visit func(offset int64, axes [][2]int64)
	visit = func(offset int64, axes [][2]int64) {
		count, stride := int64(1), int64(0)
		if len(axes) > 0 {
			count, stride = axes[0][0], axes[0][1]
		}
		if count == 0 {
			count = n
		}
		for ; count > 0 && offset < bytes; count, offset = count-1, offset+stride {
			if len(axes) > 1 {
				visit(offset, axes[1:])
				continue
			}
			i := offset / size
			if to != nil && from[i] != identity {
				to[i] = combine(m.Op, to[i], from[i])
			}
			from[i] = identity
		}
	}
	visit(m.Offset, m.Axes)
}

func combine[T integer](op string, x, y T) T {
	switch op {
	case "Add":
		return x + y
	case "Min":
		return min(x, y)
	case "Max":
		return max(x, y)
	case "And":
		return x & y
	case "Or":
		return x | y
	}
	return x ^ y
}

// mergedBytes is the size of the copies that a helper needs. It reports false if one of those slices overlaps
// another argument, through which an index could see it.
func (t *Task) mergedBytes() (bytes int64, ok bool) {
	spans := t.spans()
	end := func(i int) gpu.Addr { return spans[i].addr + gpu.Addr(t.args[i].bytes()) }
	for i, s := range t.kernel.Slices {
		if s.Merges == nil {
			continue
		}
		for j := range spans {
			if j != i && spans[i].addr < end(j) && spans[j].addr < end(i) {
				return 0, false
			}
		}
		bytes += t.args[i].bytes()
	}
	return bytes, true
}

// copyMerged points a helper's block at new copies.
func (t *Task) copyMerged(h *helper) {
	spans := spansIn(h.block, len(t.args))
	for i, s := range t.kernel.Slices {
		if s.Merges != nil && spans[i].len > 0 {
			words := make([]uint64, (t.args[i].bytes()+7)/8)
			h.copies = append(h.copies, words)
			spans[i].addr = gpu.Addr(uintptr(unsafe.Pointer(&words[0])))
		}
	}
	t.drainCopies(h, make([]span, len(spans)))
}

// drainCopies drains a helper's copies into the given slices.
func (t *Task) drainCopies(h *helper, into []span) {
	for i, copied := range spansIn(h.block, len(t.args)) {
		merges := t.kernel.Slices[i].Merges
		for j := 0; j < len(merges) && copied.len > 0; j++ {
			merges[j].drain(into[i].addr, copied.addr, copied.len, t.args[i].bytes())
		}
	}
}
