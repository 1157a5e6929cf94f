package inputsvc

import (
	"unsafe"

	"github.com/athrun/athrun/internal/data/columnar"
)

// records holds one product for all the events of a block, laid out as its Go type is.
//
// That type is the algorithm author's and is known only at run time, and reflection would allocate
// for each event, so this file alone uses unsafe. newProduct has checked what makes it sound: a
// record has no pointers, and each field has the size of its kind.
type records struct {
	key     int
	base    unsafe.Pointer
	size    uintptr
	offsets []int // nil unless the product is a slice

	owner   *product
	widened []*columnar.Vector // by field, where the file's kind is another
	structs []uint64
}

// fill makes the records from decoded columns, which it may go on pointing into.
func (r *records) fill(p boundProduct, vectors []*columnar.Vector) {
	if r.owner != p.product {
		// Fields that have no column rely on fresh, zeroed memory.
		*r = records{key: p.Key, size: uintptr(p.size), owner: p.product, widened: make([]*columnar.Vector, len(p.fields))}
	}
	n := vectors[p.columns[0]].NumValues()
	r.offsets = vectors[p.columns[0]].Offsets
	if p.isStruct {
		if words := (n*p.size + 7) / 8; words > len(r.structs) {
			r.structs = make([]uint64, words+words/8)
		}
		r.base = unsafe.Pointer(unsafe.SliceData(r.structs))
	}
	for i, f := range p.fields {
		v := vectors[p.columns[i]]
		// The usual widenings go straight into the records.
		from := v.Type.Innermost().Kind
		switch offset := uintptr(f.offset); {
		case p.isStruct && from == columnar.Float32 && f.kind == columnar.Float64:
			scatter[float64](r.base, offset, r.size, columnar.Values[float32](v))
			continue
		case p.isStruct && from == columnar.Int32 && f.kind == columnar.Int64:
			scatter[int64](r.base, offset, r.size, columnar.Values[int32](v))
			continue
		}
		if from != f.kind {
			r.widened[i] = reuse(r.widened[i], columnar.FlatOf(f.kind, p.list))
			r.widened[i].Convert(v)
			v = r.widened[i]
		}
		values := v.Slice().UnsafePointer()
		if !p.isStruct {
			r.base = values
			continue
		}
		switch offset := uintptr(f.offset); f.kind.Size() {
		case 1:
			scatter[uint8](r.base, offset, r.size, unsafe.Slice((*uint8)(values), n))
		case 2:
			scatter[uint16](r.base, offset, r.size, unsafe.Slice((*uint16)(values), n))
		case 4:
			scatter[uint32](r.base, offset, r.size, unsafe.Slice((*uint32)(values), n))
		case 8:
			scatter[uint64](r.base, offset, r.size, unsafe.Slice((*uint64)(values), n))
		}
	}
}

// scatter stores values in the same field of consecutive records.
func scatter[Field, T columnar.Number](base unsafe.Pointer, offset, size uintptr, values []T) {
	for _, x := range values {
		*(*Field)(unsafe.Add(base, offset)) = Field(x)
		offset += size
	}
}

// put stores event i in a cell, which is a pointer to the product's type.
func (r *records) put(i int, cell any) {
	to := (*[2]unsafe.Pointer)(unsafe.Pointer(&cell))[1] // as reflect would, at a tenth of its cost
	if r.offsets != nil {
		first, n := r.offsets[i], r.offsets[i+1]-r.offsets[i]
		if n == 0 {
			first = 0 // or it might point past the end
		}
		// All slices have the same header, which counts elements.
		*(*[]byte)(to) = unsafe.Slice((*byte)(unsafe.Add(r.base, uintptr(first)*r.size)), n)
		return
	}
	from := unsafe.Add(r.base, uintptr(i)*r.size)
	switch r.size {
	case 4:
		*(*[4]byte)(to) = *(*[4]byte)(from)
	case 8:
		*(*[8]byte)(to) = *(*[8]byte)(from)
	case 16:
		*(*[16]byte)(to) = *(*[16]byte)(from)
	default:
		copy(unsafe.Slice((*byte)(to), r.size), unsafe.Slice((*byte)(from), r.size))
	}
}
