// Package speed measures the kernel compiler against plain Go, hand-written C
// and hand-written CUDA. docs/performance.md has the figures.
package speed
