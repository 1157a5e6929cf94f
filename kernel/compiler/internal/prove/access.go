package prove

import (
	"fmt"
	"maps"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// Use is how a kernel touches a slice.
type Use struct {
	Read    bool // it may see a value from before the launch
	Write   bool
	Atomic  bool
	Covers  bool // every index writes the whole of its own element
	Streams bool // every index touches its own element only

	loads, stores bool // plain accesses
}

// part is a scalar or an array inside the own element of a slice.
type part struct {
	slice  *ir.Slice
	offset int64
}

// written is the set of parts that every path so far has written. It is nil
// where no path leads.
type written map[part]bool

func meet(a, b written) written {
	if a == nil {
		return b
	}
	if b != nil {
		maps.DeleteFunc(a, func(p part, _ bool) bool { return !b[p] })
	}
	return a
}

// parts lists the offsets of the parts of a value of type t.
func parts(t *ir.Type, at int64) (offsets []int64) {
	if t.Kind == ir.Struct {
		for _, f := range t.Fields {
			offsets = append(offsets, parts(f.Type, at+f.Offset)...)
		}
		return offsets
	}
	if t.Kind == ir.Array && t.Size <= maxSplitArray {
		for i := range t.Len {
			offsets = append(offsets, parts(t.Elem, at+i*t.Elem.Size)...)
		}
		return offsets
	}
	return []int64{at}
}

// maxSplitArray is the size in bytes up to which an array is tracked element by element.
const maxSplitArray = 256

// offsetOf is where a place lies in its slice element, if that is constant.
func (f *facts) offsetOf(place ir.Expr) (int64, bool) {
	switch p := place.(type) {
	case *ir.Member:
		at, ok := f.offsetOf(p.X)
		return at + p.X.Type().Fields[p.Field].Offset, ok
	case *ir.At:
		at, ok := f.offsetOf(p.X)
		i, isConst := f.resolve(p.Index).(*ir.Const)
		if !isConst || p.X.Type().Size > maxSplitArray || i.Bits >= uint64(p.X.Type().Len) {
			return 0, false
		}
		return at + i.Int()*p.Type().Size, ok
	}
	return 0, true
}

// flow follows the accesses of a kernel along its paths.
type flow struct {
	*facts
	index *ir.Var // nil if no subscript is known to be the own index
	uses  map[*ir.Slice]*Use
	exits map[*ir.Block]written // at nil, the end of the kernel
}

func (f *facts) uses(k *ir.Kernel) map[*ir.Slice]*Use {
	w := &flow{facts: f, uses: map[*ir.Slice]*Use{}, exits: map[*ir.Block]written{}}
	if len(k.Indices) == 1 && f.assigned[k.Indices[0]] == 0 {
		w.index = k.Indices[0]
	}
	for _, s := range k.Slices() {
		w.uses[s] = &Use{Streams: true}
	}
	last := w.walk(k.Body, written{})
	last = meet(last, w.exits[nil])
	for s, use := range w.uses {
		use.Covers = use.Write && !use.Read && has(last, s, s.Elem, 0)
	}
	return w.uses
}

func has(done written, s *ir.Slice, t *ir.Type, at int64) bool {
	return !slices.ContainsFunc(parts(t, at), func(at int64) bool { return !done[part{s, at}] })
}

// touch notes an access, and reports whether it is to the own element.
func (w *flow) touch(place ir.Expr) (s *ir.Slice, own bool) {
	elem := ir.Root(place).(*ir.Elem)
	own = w.index != nil && w.resolve(elem.Index) == ir.Expr(w.index)
	w.uses[elem.Slice].Streams = w.uses[elem.Slice].Streams && own
	return elem.Slice, own
}

func (w *flow) walk(body []ir.Stmt, done written) written {
	for _, stmt := range body {
		for _, e := range ir.Reads(stmt) {
			for _, place := range ir.Loads(e) {
				s, own := w.touch(place)
				at, fixed := w.offsetOf(place)
				seen := own && (has(done, s, s.Elem, 0) || fixed && has(done, s, place.Type(), at))
				w.uses[s].loads, w.uses[s].Read = true, w.uses[s].Read || !seen
			}
		}
		switch stmt := stmt.(type) {
		case *ir.Assign:
			if _, ok := ir.Root(stmt.Dst).(*ir.Elem); !ok {
				break
			}
			s, own := w.touch(stmt.Dst)
			w.uses[s].stores, w.uses[s].Write = true, true
			if at, fixed := w.offsetOf(stmt.Dst); own && fixed && done != nil {
				for _, at := range parts(stmt.Dst.Type(), at) {
					done[part{s, at}] = true
				}
			}
		case *ir.Phase:
			w.walk(stmt.Body, maps.Clone(done))
		case *ir.Atomic:
			if !ir.InSlice(ir.Root(stmt.Dst)) {
				break
			}
			s, _ := w.touch(stmt.Dst)
			use := w.uses[s]
			use.Read, use.Write, use.Atomic, use.Streams = true, true, true, false
		case *ir.If:
			done = meet(w.walk(stmt.Then, maps.Clone(done)), w.walk(stmt.Else, done))
		case *ir.Loop:
			w.walk(stmt.Post, w.walk(stmt.Body, maps.Clone(done)))
			if stmt.Cond == nil {
				done = nil
			}
		case *ir.Block:
			done = w.walk(stmt.Body, done)
			done = meet(done, w.exits[stmt])
		case *ir.Break:
			w.exits[stmt.Block], done = meet(w.exits[stmt.Block], done), nil
		case *ir.Return:
			w.exits[nil], done = meet(w.exits[nil], done), nil
		}
	}
	return done
}

// maxTallies bounds the registers that gather atomic operations.
const maxTallies = 16

// tallies finds the atomic operations on fixed places that nothing else in the
// kernel can observe before it ends.
func (f *facts) tallies(k *ir.Kernel, uses map[*ir.Slice]*Use) (list []*ir.Tally) {
	for _, s := range k.Slices() {
		ok := !uses[s].loads && !uses[s].stores
		byPlace := map[string]*ir.Tally{}
		var found []*ir.Tally
		var atomics []*ir.Atomic
		ir.Walk(k.Body, func(stmt ir.Stmt) {
			a, isAtomic := stmt.(*ir.Atomic)
			if !isAtomic || ir.Root(a.Dst).(*ir.Elem).Slice != s {
				return
			}
			atomics = append(atomics, a)
			place, key := f.constantPlace(a.Dst)
			if byPlace[key] == nil {
				byPlace[key] = &ir.Tally{Op: a.Op, Dst: place}
				found = append(found, byPlace[key])
			}
			a.Tally = byPlace[key]
			ok = ok && place != nil && a.Op == a.Tally.Op
		})
		if ok && len(list)+len(found) <= maxTallies {
			list = append(list, found...)
			continue
		}
		for _, a := range atomics {
			a.Tally = nil
		}
	}
	return list
}

// constantPlace rewrites a place with constant subscripts and names it, or returns nil.
func (f *facts) constantPlace(place ir.Expr) (ir.Expr, string) {
	switch p := place.(type) {
	case *ir.Elem:
		if i, ok := f.resolve(p.Index).(*ir.Const); ok {
			return &ir.Elem{Slice: p.Slice, Index: i}, fmt.Sprint(i.Bits)
		}
	case *ir.Member:
		if x, key := f.constantPlace(p.X); x != nil {
			return &ir.Member{X: x, Field: p.Field}, fmt.Sprint(key, ".", p.Field)
		}
	case *ir.At:
		x, key := f.constantPlace(p.X)
		if i, ok := f.resolve(p.Index).(*ir.Const); ok && x != nil {
			return &ir.At{X: x, Index: i}, fmt.Sprint(key, ".", i.Bits)
		}
	}
	return nil, ""
}
