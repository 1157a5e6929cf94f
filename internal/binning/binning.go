// Package binning places a value among equal bins, for histograms and kernels alike.
package binning

// Find returns the bin of x from 1, or 0 for an underflow, or bins+1 for an overflow or NaN. It
// agrees with TAxis::FindBin of ROOT 6.40.
//
// Edge i is low + i*width, with each operation rounded, and a bin includes its lower edge. The last
// edge may so lie just below high, and the values between the two are overflows.
//
// Kernels inline this function, so it keeps to their subset of Go.
func Find(x, low, high float64, bins int) int {
	if x < low {
		return 0
	}
	if !(x < high) {
		return bins + 1
	}
	width := (high - low) / float64(bins)
	// The quotient can be one off, so the edges decide. It is not finite if the width rounds to 0.
	quotient, edge := (x-low)/width, bins
	if quotient < float64(bins) {
		edge = int(quotient)
	}
	// Converting a product keeps it from being fused with the sum.
	if x < low+float64(float64(edge)*width) {
		return edge
	}
	if x < low+float64(float64(edge+1)*width) {
		return edge + 1
	}
	return min(edge+2, bins+1)
}
