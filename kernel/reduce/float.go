package reduce

import (
	"math"
	"math/bits"

	"github.com/athrun/athrun/internal/binning"
	"github.com/athrun/athrun/kernel/atomic"
)

// Sum adds up to 2^31 floats exactly, as one long fixed-point number. The zero
// value is 0.
type Sum struct {
	// Limb i counts units of 2^(32i-1074); its upper half is room for carries.
	limbs   [67]int64
	special uint64
}

// The flags of Sum.special. A NaN sets both.
const (
	plusInfinity  = 1
	minusInfinity = 2
)

// Add adds x. Many indices may add to one Sum.
func (s *Sum) Add(x float64) {
	raw := math.Float64bits(x)
	exponent, mantissa := raw>>52&0x7ff, raw&(1<<52-1)
	switch {
	case exponent == 0x7ff && mantissa != 0:
		atomic.Or(&s.special, plusInfinity|minusInfinity)
		return
	case exponent == 0x7ff:
		atomic.Or(&s.special, plusInfinity<<(raw>>63))
		return
	case exponent > 0:
		exponent, mantissa = exponent-1, mantissa|1<<52
	}
	sign, rest := int64(raw)>>63|1, mantissa>>(32-exponent%32)
	for i, piece := range [3]uint64{mantissa << (exponent % 32) & (1<<32 - 1), rest & (1<<32 - 1), rest >> 32} {
		if piece != 0 {
			atomic.Add(&s.limbs[int(exponent/32%64)+i], sign*int64(piece))
		}
	}
}

// carry multiplies by sign, and leaves every limb but the last in 32 bits.
func carry(limbs *[67]int64, sign int64) {
	var over int64
	for i := range len(limbs) - 1 {
		limb := sign*limbs[i] + over
		limbs[i], over = limb&(1<<32-1), limb>>32
	}
	limbs[len(limbs)-1] = sign*limbs[len(limbs)-1] + over
}

// Value returns the float64 nearest to the sum. Call it on the host or in a
// later kernel.
func (s *Sum) Value() float64 {
	switch s.special {
	case plusInfinity:
		return math.Inf(1)
	case minusInfinity:
		return math.Inf(-1)
	case plusInfinity | minusInfinity:
		return math.NaN()
	}
	limbs := s.limbs
	carry(&limbs, 1)
	sign := limbs[len(limbs)-1]>>63 | 1
	carry(&limbs, sign)

	top := len(limbs) - 1
	for top > 1 && limbs[top] == 0 {
		top--
	}
	leading := uint64(limbs[top])<<32 | uint64(limbs[top-1])
	exponent := 32*(top-1) - 1074
	if top > 1 {
		// Fill 64 bits, and let the last stand for all below it, so that the conversion rounds rightly.
		shift := uint(bits.LeadingZeros64(leading))
		next := uint64(limbs[top-2]) << shift
		leading, exponent = leading<<shift|next>>32, exponent-int(shift)
		below := next << 32
		for i := range top - 2 {
			below |= uint64(limbs[i])
		}
		leading |= min(below, 1)
	}
	return float64(sign) * float64(leading) * twoTo(exponent/2) * twoTo(exponent-exponent/2)
}

func twoTo(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// Max keeps the greatest of some floats, by the rules of Go's max: NaN wins, and
// 0 is above -0. The zero value is -Inf.
type Max struct {
	rank uint64 // the number of floats between -Inf and the maximum
}

// lowest is the place of -Inf when all bit patterns are in order.
const lowest = 1<<52 - 1

// Add offers x. Many indices may add to one Max.
func (m *Max) Add(x float64) {
	raw := math.Float64bits(x)
	if math.IsNaN(x) {
		raw = 0x7ff8 << 48
	}
	atomic.Max(&m.rank, raw^(uint64(int64(raw)>>63)|1<<63)-lowest)
}

// Value returns the maximum. Call it on the host or in a later kernel.
func (m *Max) Value() float64 {
	place := m.rank + lowest
	return math.Float64frombits(place ^ (uint64(int64(^place)>>63) | 1<<63))
}

// Min is like Max. The zero value is +Inf.
type Min struct{ negated Max }

// Add offers x. Many indices may add to one Min.
func (m *Min) Add(x float64) { m.negated.Add(-x) }

// Value returns the minimum. Call it on the host or in a later kernel.
func (m *Min) Value() float64 { return -m.negated.Value() }

// Bin finds x among equal bins from low to high, as athrun's and ROOT's
// histograms do: 0 is the underflow, and bins+1 the overflow, which also takes
// NaN. For a weighted histogram, add to that element of a []Sum.
func Bin(x, low, high float64, bins int) int {
	return binning.Find(x, low, high, bins)
}

// Count adds 1 to the Bin of x. counts has two elements more than there are bins.
func Count[T atomic.Integer](counts []T, x, low, high float64) {
	atomic.Add(&counts[Bin(x, low, high, len(counts)-2)], 1)
}
