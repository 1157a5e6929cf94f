package rntuplereader

import "unsafe"

// joinPlanes makes n words, a multiple of 16, from four planes of bytes that start a stride apart.
//
//go:noescape
func joinPlanes(to unsafe.Pointer, from *byte, stride, n int)

// unsplitVectors fills as much of out from a split run as vector instructions can, and returns how much.
func unsplitVectors(out []uint32, r run) int {
	n := len(out) &^ 15
	if n > 0 {
		first, _, _, _ := r.words(0, n) // which checks the bounds of all
		joinPlanes(unsafe.Pointer(&out[0]), &first[0], int(r.Elements), n)
	}
	return n
}
