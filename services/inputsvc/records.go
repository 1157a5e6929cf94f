package inputsvc

import (
	"reflect"
	"unsafe"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/event/slot"
)

// records holds one product for all the events of a block, laid out as its Go type is.
//
// That type is the algorithm author's and is known only at run time, and reflection would cost more
// than the decoding, so this file and part.go use unsafe. What makes it sound is that all memory is
// allocated as the Go type that it holds, and that each column has passed Vector.Check.
type records struct {
	key     int
	base    unsafe.Pointer
	size    uintptr
	offsets []int // set if the product is a slice; base then has its elements
	// typed has the values in place of base, if they hold pointers.
	typed reflect.Value
	// isEntry means that the product is a columnar.Entry of the column copied, which is nil if the file lacks it.
	isEntry bool
	copied  *columnar.Vector
	// absent has the events in which an optional product is null, in ascending order.
	absent []int
	gaps   []gap

	owner  *product
	root   *part
	tracks []track // by field
}

// fill makes the records from decoded columns, which it may go on pointing into. first is the entry of the
// block's first event in its file.
func (r *records) fill(p boundProduct, vectors []*columnar.Vector, first int64) error {
	if p.shape == nil {
		*r = records{key: p.Key, isEntry: true}
		if len(p.origins) > 0 {
			r.copied = vectors[p.origins[0].index]
		}
		return nil
	}
	if r.owner != p.product {
		*r = records{key: p.Key, owner: p.product, tracks: make([]track, len(p.fields))}
		r.root, _ = newPart(p.shape, r.tracks, 0, p.Optional && p.shape.Kind != columnar.Optional)
	}
	for i, o := range p.origins {
		r.tracks[i].follow(o, vectors[o.index])
	}
	if r.root.nullsAreCaught {
		r.absent = r.root.nulls()
	}
	r.gaps = nil
	a := assembly{p, first, &r.gaps}
	top, lists := r.root, r.root.vector()
	r.offsets, r.typed = nil, reflect.Value{}
	if top.Kind == columnar.List && lists.Type.Kind == columnar.List { // put makes the slices
		if err := top.checkLists(a); err != nil {
			return err
		}
		r.offsets, top = lists.Offsets, top.children[0]
	}
	var err error
	r.size = top.Go.Size()
	r.base, err = top.values(a)
	if r.offsets == nil && top.hasPointers {
		r.typed = top.memory
	}
	return err
}

// open lets handles read the records where they are, if every event has one and they are plain.
func (r *records) open(view *slot.View) {
	if len(r.absent) == 0 && r.gaps == nil && !r.isEntry && !r.typed.IsValid() {
		view.Base, view.Size, view.Offsets = r.base, r.size, r.offsets
		view.Open.Store(true)
	}
}

// has reports whether event i has the product.
func (r *records) has(i int) bool { return len(r.absent) == 0 || !contains(r.absent, i) }

// put stores event i in a cell, which is a pointer to the product's type.
func (r *records) put(i int, cell any) {
	to := (*[2]unsafe.Pointer)(unsafe.Pointer(&cell))[1] // as reflect would, at a tenth of its cost
	switch {
	case r.offsets != nil:
		setSlice(to, r.base, r.size, r.offsets[i], r.offsets[i+1])
	case r.isEntry:
		*(*columnar.Entry)(to) = columnar.Entry{Vector: r.copied, Index: i}
	case r.typed.IsValid():
		reflect.ValueOf(cell).Elem().Set(r.typed.Index(i))
	case r.size == 4:
		*(*[4]byte)(to) = *(*[4]byte)(unsafe.Add(r.base, i*4))
	case r.size == 8:
		*(*[8]byte)(to) = *(*[8]byte)(unsafe.Add(r.base, i*8))
	case r.size == 16:
		*(*[16]byte)(to) = *(*[16]byte)(unsafe.Add(r.base, i*16))
	default:
		copy(unsafe.Slice((*byte)(to), r.size), unsafe.Slice((*byte)(unsafe.Add(r.base, uintptr(i)*r.size)), r.size))
	}
}

// setSlice stores a slice of the elements from first up to end. All slices have the same header, which
// counts elements.
func setSlice(to, elements unsafe.Pointer, size uintptr, first, end int) {
	n := end - first
	if n == 0 {
		first = 0 // or it might point past the end
	}
	*(*[]byte)(to) = unsafe.Slice((*byte)(unsafe.Add(elements, uintptr(first)*size)), n)
}

// sameOffsets compares them as bytes, which the runtime does with vector instructions.
func sameOffsets(a, b []int) bool {
	asBytes := func(s []int) string {
		return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(0)))
	}
	return asBytes(a) == asBytes(b)
}
