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
//
// # Errors
//
// The largest errors found, in units in the last place:
//
//	        float32  float64            float32  float64
//	Exp     0.88     0.85       Sinh    1.25     1.17
//	Log     0.88     0.72       Cosh    1.73     1.01
//	Pow     0.51     0.80       Tanh    1.27     1.23
//	Sin     0.84     0.73       Asinh   1.19     0.98
//	Cos     0.91     0.82       Acos    1.30     1.00
//	Tan     1.06     0.96       Atan2   1.49     1.31
//	Hypot   0.50     1.11
//
// These are samples, not bounds: 4,000,000 arguments for each function in float32, against package math in float64,
// and 40,000 in float64, against math/big. They are drawn from the whole range, and from where the methods change or
// lose digits. This prints the table, and fails above 2:
//
//	go test ./kernel/kmath -run TestError -v -samples 40000
package kmath
