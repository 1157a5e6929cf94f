package columnar

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// reverseFours copies n bytes, a multiple of 32, with each four of them in reverse.
//
//go:noescape
func reverseFours(to unsafe.Pointer, from *byte, n int)

// swapVectors converts as many big-endian numbers as vector instructions can, and returns what is left.
func swapVectors[T int32 | uint32 | float32](out []T, b []byte) ([]T, []byte) {
	n := min(4*len(out), len(b)) &^ 31
	if n == 0 || !cpu.X86.HasAVX2 {
		return out, b
	}
	reverseFours(unsafe.Pointer(&out[0]), &b[0], n)
	return out[n/4:], b[n:]
}
