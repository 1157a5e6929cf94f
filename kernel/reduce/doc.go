// Package reduce combines the indices of a kernel: sums, minima and maxima of
// floats, histograms, prefix sums and stream compaction. No result depends on
// the device or on the order in which indices run.
//
// [Sum], [Min], [Max] and [Count] are called inside kernels, on elements of a
// zeroed slice argument. [Offsets] and [Compact] submit kernels of their own.
// For integer sums, minima and maxima, use package atomic.
package reduce
