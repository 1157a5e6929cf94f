// Package kmath is mathematics that gives the same bits on every processor and
// GPU, in kernels and in ordinary Go.
//
// Go's math, C's libm and CUDA each round in their own way. These functions are
// written in the kernel subset of Go, with every rounding explicit, and choose
// between values instead of branching so that a loop over them vectorises.
//
// Each works in float32 or float64, as its argument does. Sqrt, Abs, Floor
// and FMA are exact; the others err by under 2 units in the last place. Zeros,
// infinities and NaN give what package math gives. The sign and payload of a
// NaN are not defined.
package kmath
