// Package place is what a kernel.Group holds when a kernel runs as ordinary Go.
package place

// Group is a group's position in its launch, and its number of threads.
type Group struct{ X, Y, Z, Size int }
