package prove

import (
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// Merge is the places in a slice that one atomic operation may update. When several CPU threads divide a
// launch, each works on a copy of such a slice, and the copies are then merged by these operations.
type Merge struct {
	Op   ir.AtomicOp
	Type *ir.Type
	// Offset is that of the first place, in bytes. Each subscript that is not constant adds an axis.
	Offset int64
	Axes   []Axis

	// path has each field and subscript that leads there, or anyIndex.
	path []int64
}

// Axis is so many places, Stride bytes apart. A Count of 0 stands for the length of the slice.
type Axis struct{ Count, Stride int64 }

const anyIndex = -1

// merges lists the merges of each slice. It reports false if copies cannot stand in for some slice.
func (f *facts) merges(k *ir.Kernel, uses map[*ir.Slice]*Use) (all map[*ir.Slice][]Merge, ok bool) {
	all, ok = map[*ir.Slice][]Merge{}, true
	ir.Walk(k.Body, func(stmt ir.Stmt) {
		a, isAtomic := stmt.(*ir.Atomic)
		if !isAtomic || !ir.InSlice(ir.Root(a.Dst)) {
			return
		}
		s, m := ir.Root(a.Dst).(*ir.Elem).Slice, Merge{Op: a.Op, Type: a.Dst.Type()}
		f.locate(&m, a.Dst)
		known := slices.ContainsFunc(all[s], func(other Merge) bool { return other.Op == m.Op && slices.Equal(other.path, m.path) })
		ok = ok && !uses[s].loads && !uses[s].stores && !slices.ContainsFunc(all[s], m.clashes)
		if !known {
			all[s] = append(all[s], m)
		}
	})
	if !ok {
		return nil, false
	}
	return all, true
}

// locate adds the way to a place to a merge.
func (f *facts) locate(m *Merge, place ir.Expr) {
	const maxConstant = 1 << 32 // so that no offset overflows
	subscript := func(index ir.Expr, count, below int64) {
		size := place.Type().Size
		if i, isConst := f.resolve(index).(*ir.Const); isConst && i.Bits < uint64(below) {
			m.Offset, m.path = m.Offset+i.Int()*size, append(m.path, i.Int())
		} else {
			m.Axes, m.path = append(m.Axes, Axis{count, size}), append(m.path, anyIndex)
		}
	}
	switch p := place.(type) {
	case *ir.Elem:
		subscript(p.Index, 0, maxConstant)
	case *ir.At:
		f.locate(m, p.X)
		subscript(p.Index, p.X.Type().Len, p.X.Type().Len)
	case *ir.Member:
		f.locate(m, p.X)
		m.Offset, m.path = m.Offset+p.X.Type().Fields[p.Field].Offset, append(m.path, int64(p.Field))
	}
}

// clashes reports whether two different operations may meet in one place.
func (m *Merge) clashes(other Merge) bool {
	mayBeEqual := func(i, j int64) bool { return i == j || i == anyIndex || j == anyIndex }
	return m.Op != other.Op && slices.EqualFunc(m.path, other.path, mayBeEqual)
}
