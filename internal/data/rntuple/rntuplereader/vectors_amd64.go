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

// unzigzagWords is unzigzag for n words, a multiple of 8.
//
//go:noescape
func unzigzagWords(words *uint32, n int)

// unzigzagVectors converts as many words as vector instructions can, and returns how many.
func unzigzagVectors(words []uint32) int {
	n := len(words) &^ 7
	if n > 0 {
		unzigzagWords(&words[0], n)
	}
	return n
}

// shiftInts copies n numbers, a multiple of 8, and adds shift to each.
//
//go:noescape
func shiftInts(to, from *int, shift, n int)

// shiftVectors fills as much of out with shifted ends as vector instructions can, and returns how much.
func shiftVectors(out, ends []int, shift int) int {
	n := min(len(out), len(ends)) &^ 7
	if n > 0 {
		shiftInts(&out[0], &ends[0], shift, n)
	}
	return n
}
