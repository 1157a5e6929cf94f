package launch

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// MaxArrayBytes is the size of the largest array.
const MaxArrayBytes = 1 << 38

var errStale = errors.New("the array belongs to an event that has ended; copy what you keep")

// View is a range of a buffer's elements. The zero View is empty. With no more than four fields and
// four words, the compiler keeps it in registers.
type View struct {
	buffer *Buffer
	offset int64 // in bytes
	n      int
	stamp
}

type stamp struct{ generation, elemBytes uint32 }

// whole views all of a buffer, which holds n elements of the given size.
func (b *Buffer) whole(n int, size int64) View {
	return View{buffer: b, n: n, stamp: stamp{b.generation, uint32(size)}}
}

func (v View) bytes() int64 { return int64(v.n) * int64(v.elemBytes) }

// Len is the number of elements. For a counted view it may have to wait.
func (v View) Len() int {
	if v.counted() {
		return v.mustLive().n
	}
	return v.n
}

// Slice returns elements from to to. For a counted view it may have to wait.
func (v View) Slice(from, to int) View {
	if v.counted() {
		v = v.mustLive()
	}
	if from < 0 || from > to || to > v.n {
		guard.Fail("array slice [%d:%d] is out of range with length %d", from, to, v.n)
	}
	v.offset += int64(from) * int64(v.elemBytes)
	v.n = to - from
	if v.n == 0 {
		return View{}
	}
	return v
}

// Ref is a View that knows its element type. kernel.Array embeds it.
type Ref[T any] struct{ v View }

func (r Ref[T]) view() View         { return r.v }
func (r Ref[T]) elem() reflect.Type { return reflect.TypeFor[T]() }

// array is a kernel.Array of any element type.
type array interface {
	view() View
	elem() reflect.Type
}

var _ array = Ref[byte]{}

// RefTo types a view.
func RefTo[T any](v View) Ref[T] { return Ref[T]{v} }

// ViewOf returns the view in a kernel.Array.
func ViewOf[A array](a A) View { return a.view() }

var plainTypes sync.Map // reflect.Type to bool

// plain reports whether values of a type mean the same in any memory.
func plain(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		return true
	case kind == reflect.Array:
		return plain(t.Elem())
	case kind != reflect.Struct:
		return false
	}
	known, ok := plainTypes.Load(t)
	if !ok {
		all := true
		for i := range t.NumField() {
			all = all && plain(t.Field(i).Type)
		}
		known = all
		plainTypes.Store(t, known)
	}
	return known.(bool)
}

// ElemBytes returns the size of an array's element, and fails the event if T cannot be one.
func ElemBytes[T any]() int64 { return elemBytes(reflect.TypeFor[T]()) }

func elemBytes(t reflect.Type) int64 {
	if !plain(t) || t.Size() == 0 {
		guard.Fail("an array cannot hold %v: use numbers, bools, and fixed arrays and structs of these", t)
	}
	if t.Size() > math.MaxInt32 {
		guard.Fail("an array cannot hold %v, which is 2 GiB or more", t)
	}
	return int64(t.Size())
}

// Make returns a new array of the cursor's event.
func Make[T any](c *slot.Cursor, n int, zeroed bool) View {
	elem, size := reflect.TypeFor[T](), int64(unsafe.Sizeof(*(*T)(nil)))
	if n < 0 || int64(n) > MaxArrayBytes/max(size, 1) {
		guard.Fail("cannot make an array of %d elements of %d bytes: the limit is %d GiB", n, size, MaxArrayBytes>>30)
	}
	if n == 0 {
		elemBytes(elem)
		return View{}
	}
	b := ArenaOf(c).newBuffer(c, int64(n)*size)
	if b.elem != elem { // mostly the slot's last event has checked it
		elemBytes(elem)
	}
	b.zeroed, b.elem = zeroed, elem
	return b.whole(n, size)
}

// Wrap returns an array of the cursor's event whose host memory is the slice.
func Wrap[T any](c *slot.Cursor, values []T) View {
	return wrap(c, unsafe.Pointer(unsafe.SliceData(values)), len(values), reflect.TypeFor[T]())
}

func wrap(c *slot.Cursor, data unsafe.Pointer, n int, elem reflect.Type) View {
	size := elemBytes(elem)
	if n == 0 {
		return View{}
	}
	b := ArenaOf(c).newBuffer(c, int64(n)*size)
	b.adopt(data, elem)
	return b.whole(n, size)
}

// adopt makes a user's slice the host memory of a new buffer.
func (b *Buffer) adopt(data unsafe.Pointer, elem reflect.Type) {
	b.host, b.foreign, b.elem = unsafe.Slice((*byte)(data), b.size), true, elem
	b.extents[0].onHost = true
}

// Constant returns a read-only copy of the values that any event may use.
func Constant[T any](values []T) View {
	size := ElemBytes[T]()
	if len(values) == 0 {
		return View{}
	}
	b := newConstant(unsafe.Pointer(&slices.Clone(values)[0]), int64(len(values))*size, reflect.TypeFor[T]())
	return b.whole(len(values), size)
}

// Host returns the view's elements in host memory.
func Host[T any](c *slot.Cursor, v View) ([]T, error) {
	data, n, err := v.host(c)
	if data == nil {
		return nil, err
	}
	return unsafe.Slice((*T)(data), n), nil
}

func (v View) host(c *slot.Cursor) (data unsafe.Pointer, n int, err error) {
	if v.counted() {
		v, err = v.live(c)
	}
	if v.buffer == nil {
		return nil, 0, err
	}
	if err := v.fetch(c, true); err != nil {
		return nil, 0, err
	}
	return unsafe.Pointer(&v.buffer.host[v.offset]), v.n, nil
}

// fetch brings the range of an ordinary view to the host. With mayWrite, the array's owner can change it there.
func (v *View) fetch(c *slot.Cursor, mayWrite bool) error {
	for v.buffer.constant == nil {
		pause := workerPause{cursor: c}
		blocker, closed, err := v.tryHost(&pause, mayWrite)
		pause.end()
		if blocker == nil {
			return err
		}
		if HoldsLaunch() {
			closed.launch()
			return ErrHoldsLaunch
		}
		_ = blocker.launchAndWait(c, closed) // as in awaitEnd
	}
	return nil
}

// tryHost brings the view's range to the host, unless it returns a task to wait for first. If that is in
// the open chain, it closes the chain, which then brings the range with it. The host memory stays in place
// until the event ends.
func (v *View) tryHost(pause *workerPause, mayWrite bool) (blocker *Task, closed *Chain, err error) {
	b := v.buffer
	a := b.arena
	a.mu.Lock()
	defer a.mu.Unlock()
	if b.generation != v.generation {
		return nil, nil, errStale
	}
	if b.recorded {
		return nil, nil, errRecorded
	}
	from, to := v.offset, v.offset+v.bytes()
	write, extents := mayWrite && b.writableBy(pause.cursor), b.within(from, to)
	for i := range extents {
		t := extents[i].blocker(write)
		if t != nil && t.chain == a.open {
			closed = a.open
			closed.sendBack(b, from, to, nil)
			closed.close(a)
			return t, closed, nil
		}
		if blocker == nil {
			blocker = t
		}
		if err == nil {
			err = extents[i].writerError()
		}
	}
	if blocker != nil {
		return blocker, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	if err := b.bringToHost(pause, extents); err != nil {
		return nil, nil, err
	}
	for i := range extents {
		extents[i].onDevice = extents[i].onDevice && !write
	}
	return nil, nil, nil
}

// writableBy is lenient where the caller is unknown, as in a user's own runner.
func (b *Buffer) writableBy(c *slot.Cursor) bool {
	return b.owner != unwritable && (c == nil || b.owner == c.Algorithm())
}
