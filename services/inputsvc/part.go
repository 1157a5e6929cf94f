package inputsvc

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/athrun/athrun/internal/data/columnar"
)

// A part makes the values of one node of a product's Go type, for all the events of a block at once.
// Its memory is reused from one block to the next.
type part struct {
	*columnar.Shape
	children []*part
	// tracks has those of the fields within the part, and depth the level at which they have its values.
	tracks []track
	depth  int
	// nullsAreCaught means that a null here makes a pointer nil, or an OptionalIn absent.
	nullsAreCaught bool
	hasPointers    bool

	memory  reflect.Value    // a slice of the part's Go type
	widened *columnar.Vector // numbers that the file has in another kind
}

// assembly is what a part needs to tell of the values that it cannot make.
type assembly struct {
	boundProduct
	first int64 // the block's first entry
	gaps  *[]gap
}

// A gap is a field whose nulls nothing can stand in for. It fails the events that read one.
type gap struct {
	events []int // of the block, ascending
	column string
	as     reflect.Type
}

func (g gap) error(p *product, entry int64) error {
	found := fmt.Sprintf("entry %d has no value in column %s", entry, g.column)
	if p.copied {
		return fmt.Errorf("%s, which has none missing in other input files; leave it out with %s.Drop", found, p.Reader)
	}
	return fmt.Errorf("%s, which is read as %v; read it with an OptionalIn or as a pointer, or fill in the missing values", found, g.as)
}

// newPart takes its fields' tracks from the start of tracks, and returns the rest.
func newPart(s *columnar.Shape, tracks []track, depth int, caught bool) (p *part, rest []track) {
	p, rest = &part{Shape: s, depth: depth, nullsAreCaught: caught}, tracks
	p.hasPointers = s.Kind == columnar.String || s.Kind == columnar.List || s.Kind == columnar.Optional
	add := func(s *columnar.Shape, depth int, caught bool) {
		var child *part
		child, rest = newPart(s, rest, depth, caught)
		p.children, p.hasPointers = append(p.children, child), p.hasPointers || child.hasPointers
	}
	switch s.Kind {
	case columnar.Record:
		for _, f := range s.Fields {
			add(f.Shape, depth, caught)
		}
	case columnar.List, columnar.Array:
		add(s.Elem, depth+1, false)
	case columnar.Optional:
		add(s.Elem, depth, true)
	default:
		rest = rest[1:]
	}
	p.tracks = tracks[:len(tracks)-len(rest)]
	return p, rest
}

// vector is what the first of the part's fields has at its depth. The others are of the same length.
func (p *part) vector() *columnar.Vector { return p.tracks[0].levels[p.depth].vector }

// nulls gives the values that have a null which no pointer within the part catches.
func (p *part) nulls() (nulls []int) {
	switch p.Kind {
	case columnar.Optional:
	case columnar.Record:
		for _, child := range p.children {
			nulls = union(nulls, child.nulls())
		}
	default:
		for _, t := range p.tracks {
			nulls = union(nulls, t.levels[p.depth].nulls)
		}
	}
	return nulls
}

// values gives all the part's values, side by side.
func (p *part) values(a assembly) (unsafe.Pointer, error) {
	if p.Kind.IsNumber() {
		p.noteNulls(a)
		return p.numbers().Slice().UnsafePointer(), nil
	}
	n := p.vector().Len()
	if !p.memory.IsValid() || p.memory.Len() < n {
		// Fields that have no column rely on fresh, zeroed memory. There is some even for no values, so
		// that an empty slice is never nil in one block and not in another.
		room := n + n/8 + 1
		p.memory = reflect.MakeSlice(reflect.SliceOf(p.Go), room, room)
	}
	base := p.memory.UnsafePointer()
	return base, p.store(a, base, 0, p.Go.Size())
}

// store puts the part's values at an offset within records of the given size.
func (p *part) store(a assembly, base unsafe.Pointer, offset, size uintptr) error {
	at := func(i int) unsafe.Pointer { return unsafe.Add(base, offset+uintptr(i)*size) }
	v := p.vector()
	switch p.Kind {
	case columnar.Record:
		return p.storeFields(a, base, offset, size)
	case columnar.String:
		// Algorithms keep strings, as the keys of maps for one, so these get memory of their own.
		text := string(columnar.Values[uint8](v))
		for i := range v.Len() {
			*(*string)(at(i)) = text[v.Offsets[i]:v.Offsets[i+1]]
		}
		p.noteNulls(a)
		return nil
	case columnar.List, columnar.Array:
		if err := p.checkLists(a); err != nil {
			return err
		}
	case columnar.Optional:
	default:
		p.noteNulls(a)
		p.storeNumbers(p.storable(), 0, v.Len(), base, offset, size)
		return nil
	}
	elem := p.children[0]
	elements, err := elem.values(a)
	if err != nil {
		return err
	}
	elemSize := elem.Go.Size()
	switch p.Kind {
	case columnar.List:
		for i := range v.Len() {
			setSlice(at(i), elements, elemSize, v.Start(i), v.Start(i+1))
		}
	case columnar.Optional:
		for i := range v.Len() {
			*(*unsafe.Pointer)(at(i)) = unsafe.Add(elements, uintptr(i)*elemSize)
		}
		for _, null := range elem.nulls() {
			*(*unsafe.Pointer)(at(null)) = nil
		}
	case columnar.Array:
		return p.storeArrays(a, at, elements)
	}
	return nil
}

// storeFields is store for a record. It fills the numbers of a few records at a time, which stay in the cache.
func (p *part) storeFields(a assembly, base unsafe.Pointer, offset, size uintptr) error {
	const tileBytes = 16 << 10
	numbers := make([]*columnar.Vector, len(p.children))
	for i, child := range p.children {
		if child.Kind.IsNumber() {
			child.noteNulls(a)
			numbers[i] = child.storable()
		} else if err := child.store(a, base, offset+p.Fields[i].Offset, size); err != nil {
			return err
		}
	}
	n, tile := p.vector().Len(), max(int(tileBytes/max(size, 1)), 128)
	for first := 0; first < n; first += tile {
		for i, v := range numbers {
			if v != nil {
				p.children[i].storeNumbers(v, first, min(first+tile, n), base, offset+p.Fields[i].Offset, size)
			}
		}
	}
	return nil
}

func (p *part) storeArrays(a assembly, at func(int) unsafe.Pointer, elements unsafe.Pointer) error {
	v, t, nulls := p.vector(), &p.tracks[0], p.nulls()
	length, size, elemSize := p.Go.Len(), p.Go.Size(), p.Elem.Go.Size()
	for i := range v.Len() {
		if have := v.Start(i+1) - v.Start(i); have != length {
			entry, inNull := t.entryOf(p.depth, i)
			if inNull || p.nullsAreCaught && contains(nulls, i) {
				continue
			}
			return fmt.Errorf("entry %d has %d values of %s, but %s reads them as %v", a.first+int64(entry), have, t.name, a.Reader, p.Go)
		}
		from := unsafe.Add(elements, uintptr(v.Start(i))*elemSize)
		if p.hasPointers {
			reflect.NewAt(p.Go, at(i)).Elem().Set(reflect.NewAt(p.Go, from).Elem())
		} else {
			copy(unsafe.Slice((*byte)(at(i)), size), unsafe.Slice((*byte)(from), size))
		}
	}
	return nil
}

// checkLists makes sure that all the fields of a list or array have lists of the same lengths.
func (p *part) checkLists(a assembly) error {
	want := p.vector()
	for _, t := range p.tracks[1:] {
		got := t.levels[p.depth].vector
		if i := firstUnequal(want, got); i >= 0 {
			entry, _ := t.entryOf(p.depth, i)
			return fmt.Errorf("entry %d has %d values of %s but %d of %s, so they cannot form the collection %q", a.first+int64(entry),
				want.Start(i+1)-want.Start(i), p.tracks[0].name, got.Start(i+1)-got.Start(i), t.name, a.Name)
		}
	}
	p.noteNulls(a)
	return nil
}

// noteNulls deals with the nulls that nothing catches. It warns if the part has a stand-in for them.
func (p *part) noteNulls(a assembly) {
	if p.nullsAreCaught {
		return
	}
	for _, t := range p.tracks {
		var events []int
		for _, null := range t.levels[p.depth].nulls {
			if event, inNull := t.entryOf(p.depth, null); !inNull {
				events = append(events, event)
			}
		}
		const warning = "entry %d has no value in column %s; such values are read as %s"
		switch {
		case events == nil:
		case p.Kind.IsFloat():
			a.warn(t.name, fmt.Sprintf(warning, a.first+int64(events[0]), t.name, "NaN"))
		case p.Kind == columnar.String, p.Kind == columnar.List:
			a.warn(t.name, fmt.Sprintf(warning, a.first+int64(events[0]), t.name, "empty"))
		default:
			*a.gaps = append(*a.gaps, gap{events, t.name, p.Go})
		}
	}
}

// numbers gives the values of a part that is a number, in its own kind.
func (p *part) numbers() *columnar.Vector {
	v := p.vector()
	if v.Type.Kind == p.Kind {
		return v
	}
	p.widened = reuse(p.widened, columnar.Type{Kind: p.Kind})
	p.widened.Convert(v)
	for _, null := range p.tracks[0].levels[p.depth].nulls { // an integer has 0 there
		switch p.Kind {
		case columnar.Float32:
			columnar.Values[float32](p.widened)[null] = float32(math.NaN())
		case columnar.Float64:
			columnar.Values[float64](p.widened)[null] = math.NaN()
		}
	}
	return p.widened
}

// storable is numbers, but for the usual widenings, which go straight into the records.
func (p *part) storable() *columnar.Vector {
	switch v := p.vector(); {
	case v.Type.Kind == columnar.Float32 && p.Kind == columnar.Float64, v.Type.Kind == columnar.Int32 && p.Kind == columnar.Int64:
		return v
	}
	return p.numbers()
}

// storeNumbers is store for the values from first up to end of what storable has given.
func (p *part) storeNumbers(v *columnar.Vector, first, end int, base unsafe.Pointer, offset, size uintptr) {
	offset += uintptr(first) * size
	switch {
	case v.Type.Kind == columnar.Float32 && p.Kind == columnar.Float64:
		scatter[float64](base, offset, size, columnar.Values[float32](v)[first:end])
		return
	case v.Type.Kind == columnar.Int32 && p.Kind == columnar.Int64:
		scatter[int64](base, offset, size, columnar.Values[int32](v)[first:end])
		return
	}
	switch values, n := v.Slice().UnsafePointer(), v.Len(); p.Kind.Size() {
	case 1:
		scatter[uint8](base, offset, size, unsafe.Slice((*uint8)(values), n)[first:end])
	case 2:
		scatter[uint16](base, offset, size, unsafe.Slice((*uint16)(values), n)[first:end])
	case 4:
		scatter[uint32](base, offset, size, unsafe.Slice((*uint32)(values), n)[first:end])
	case 8:
		scatter[uint64](base, offset, size, unsafe.Slice((*uint64)(values), n)[first:end])
	}
}

// scatter stores values in the same field of consecutive records.
func scatter[Field, T columnar.Number](base unsafe.Pointer, offset, size uintptr, values []T) {
	for ; len(values) >= 4; values = values[4:] {
		to := unsafe.Add(base, offset)
		*(*Field)(to) = Field(values[0])
		*(*Field)(unsafe.Add(to, size)) = Field(values[1])
		*(*Field)(unsafe.Add(to, 2*size)) = Field(values[2])
		*(*Field)(unsafe.Add(to, 3*size)) = Field(values[3])
		offset += 4 * size
	}
	for _, x := range values {
		*(*Field)(unsafe.Add(base, offset)) = Field(x)
		offset += size
	}
}
