package analysis

import (
	"bytes"
	"reflect"
	"unsafe"
)

func newCell(t reflect.Type) any { return reflect.New(t).Interface() }

// equalityOf returns a test of whether two cells for a type hold the same. It may miss that, which costs
// only time, but is never wrong when it says so.
//
// It compares bytes, so that it takes a few nanoseconds and tells -0 from 0. That is sound because it looks
// only into types that have no pointers.
func equalityOf(t reflect.Type) func(a, b any) bool {
	switch {
	case isPlain(t):
		size := t.Size()
		return func(a, b any) bool {
			return bytes.Equal(unsafe.Slice((*byte)(address(a)), size), unsafe.Slice((*byte)(address(b)), size))
		}
	case t.Kind() == reflect.Slice && isPlain(t.Elem()):
		size := int(t.Elem().Size())
		return func(a, b any) bool {
			x, y := *(*[]byte)(address(a)), *(*[]byte)(address(b)) // all slices have the same header, which counts elements
			return len(x) == len(y) && (x == nil) == (y == nil) &&
				bytes.Equal(unsafe.Slice(unsafe.SliceData(x), len(x)*size), unsafe.Slice(unsafe.SliceData(y), len(y)*size))
		}
	}
	return func(any, any) bool { return false }
}

func address(cell any) unsafe.Pointer { return reflect.ValueOf(cell).UnsafePointer() }

func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}
