// Package ir is the form in which the kernel compiler holds a kernel between
// reading Go and writing C and Go.
//
// It is small so that each back end can be exact. Expressions have no effects
// and cannot fail: whatever can fail is a [Check] statement before its use.
// There are no pointers, slices or functions as values: helpers that take them are inlined, so
// every access to memory names the kernel argument that it touches.
package ir
