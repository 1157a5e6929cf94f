package speed

import (
	"slices"
	"time"
	"unsafe"
)

// The arguments, which internal/handwritten/timing.cu repeats.
var (
	coefficients = [12]float32{1, -2, 3, -4, 5, -6, 7, -8, 9, -10, 11, -12}
	projection   = [4]float32{1, 0.5, 0.25, 2}
)

const variance = 0.01

// spread scatters n values between low and high.
func spread(n int, low, high float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = low + (high-low)*float32(uint32(i)*2654435761>>8)*0x1p-24
	}
	return values
}

// muons returns the pt, eta and phi of two muons in each of n events.
func muons(n int) (columns [6][]float32) {
	for i := range columns {
		columns[i] = muonColumn(n, i)
	}
	return columns
}

func muonColumn(n, i int) []float32 {
	if i%3 == 0 {
		return spread(n+256*i, 5, 100)[256*i:]
	}
	return spread(n+256*i, -3, 3)[256*i:]
}

func tracks(values []float32) []track {
	return unsafe.Slice((*track)(unsafe.Pointer(&values[0])), len(values)/20)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}
