package launch

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// SliceReader is Converter to a slice whose type is known only at run time. It returns nil unless
// from is a kernel.Array.
func SliceReader(from reflect.Type) (elem reflect.Type, read func(c *slot.Cursor, product any) reflect.Value) {
	elem = arrayElem(from)
	if elem == nil {
		return nil, nil
	}
	return elem, func(c *slot.Cursor, product any) reflect.Value {
		v := product.(array).view()
		data, n, err := v.host(c)
		if err != nil {
			guard.Fail("%w", err)
		}
		return reflect.SliceAt(elem, data, n)
	}
}

// HostList brings a product that is a kernel.Array to the host.
func HostList(c *slot.Cursor, product any) (slot.List, error) {
	a := product.(array)
	v := a.view()
	data, n, err := v.host(c)
	return slot.List{Data: data, Len: n, Element: a.elem()}, err
}

// arrayElem returns E if t is kernel.Array[E], and nil otherwise.
func arrayElem(t reflect.Type) reflect.Type {
	zero, ok := reflect.Zero(t).Interface().(array)
	if !ok || t.Kind() != reflect.Struct || t.Size() != unsafe.Sizeof(View{}) {
		return nil
	}
	return zero.elem()
}

// SliceBehind gives the type []T for a kernel.Array[T] that can be made from one, and otherwise nil.
func SliceBehind(t reflect.Type) reflect.Type {
	if elem := arrayElem(t); elem != nil && plain(elem) {
		return reflect.SliceOf(elem)
	}
	return nil
}

// Converter returns the function that reads a product of type from, given a pointer to it, as a T.
// It is nil unless one is a slice and the other an array of the same element.
func Converter[T any](from reflect.Type) func(c *slot.Cursor, product any) T {
	to := reflect.TypeFor[T]()
	if to.Kind() == reflect.Slice && arrayElem(from) == to.Elem() {
		return func(c *slot.Cursor, product any) T {
			v := product.(array).view()
			data, n, err := v.host(c)
			if err != nil {
				guard.Fail("%w", err)
			}
			slice := unsafe.Slice((*byte)(data), n)
			return *(*T)(unsafe.Pointer(&slice))
		}
	}
	if from.Kind() == reflect.Slice && arrayElem(to) == from.Elem() && plain(from.Elem()) {
		return func(c *slot.Cursor, product any) T {
			slice := reflect.ValueOf(product).Elem()
			v := productView(c, slice)
			return *(*T)(unsafe.Pointer(&v))
		}
	}
	return nil
}

// productView returns a product that was put as a slice as a read-only array. All its readers get the same
// one, so it is uploaded once: for a condition, once in its life.
func productView(c *slot.Cursor, slice reflect.Value) View {
	data, n, elem := slice.UnsafePointer(), slice.Len(), slice.Type().Elem()
	size := elemBytes(elem)
	if n == 0 {
		return View{}
	}
	views := func(b *Buffer) bool {
		return unsafe.Pointer(&b.host[0]) == data && b.size == int64(n)*size && b.elem == elem
	}
	shared, ok := sharedSlices.Load(data)
	if ok && views(shared.(*Buffer)) {
		return shared.(*Buffer).whole(n, size)
	}
	a := ArenaOf(c)
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.converted, views)
	if i >= 0 {
		return a.converted[i].whole(n, size)
	}
	b := a.addBuffer(unwritable, int64(n)*size)
	b.adopt(data, elem)
	a.converted = append(a.converted, b)
	return b.whole(n, size)
}
