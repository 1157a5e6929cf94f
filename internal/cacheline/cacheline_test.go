package cacheline

import (
	"testing"
	"unsafe"
)

func checkSlice[T any](t *testing.T) {
	for n := range 40 {
		s := Slice[T](n)
		if bytes := uintptr(cap(s)) * unsafe.Sizeof(s[0]); len(s) != n || cap(s) <= n || bytes%size != 0 {
			t.Errorf("%d of %T: length %d in %d bytes", n, s, len(s), bytes)
		}
		Claim(unsafe.Pointer(unsafe.SliceData(s)), uintptr(n))
	}
}

func TestSlicesAreWholeLines(t *testing.T) {
	checkSlice[byte](t)
	checkSlice[*int](t)
	checkSlice[[3]int32](t)
	checkSlice[[16]int64](t)
}
