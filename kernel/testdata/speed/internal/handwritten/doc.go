// Package handwritten holds the baselines of the kernel benchmarks: the same
// arithmetic written by hand in C, for -O3 -march=native, and in CUDA.
package handwritten

import "embed"

// CUDA holds timing.cu, a program that times the CUDA kernels, and its headers.
//
//go:embed timing.cu arithmetic.h groups.h
var CUDA embed.FS
