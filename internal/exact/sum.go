// Package exact adds floating-point numbers without rounding.
package exact

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Sum adds floating-point numbers exactly, so that its value does not depend on their order or
// grouping. The zero value is 0. Copy one with Merge, not by assignment.
type Sum struct {
	// The sum is that of limbs[i] * 2^(32*(low+i) - 1074). Limbs have room for carries, which are
	// propagated every maxLoad additions.
	limbs []int64
	low   int
	load  int
	// special is the sum of the infinities and NaNs.
	special float64
}

const (
	maxLoad     = 1 << 29
	minExponent = -1074
	// maxSumBits leaves room for 2^128 additions of the largest number.
	maxSumBits = 1024 + 128
)

// Add adds x.
func (s *Sum) Add(x float64) {
	bits := math.Float64bits(x)
	exponent, mantissa := int(bits>>52&0x7ff), bits&(1<<52-1)
	switch {
	case exponent == 0x7ff:
		s.special += x
		return
	case exponent > 0:
		exponent, mantissa = exponent-1, mantissa|1<<52
	case mantissa == 0:
		return
	}
	at, shift := exponent>>5-s.low, uint(exponent&31)
	if at < 0 || at+3 > len(s.limbs) {
		s.cover(exponent>>5, exponent>>5+3)
		at = exponent>>5 - s.low
	}
	sign, rest := int64(bits)>>63|1, mantissa>>(32-shift)
	limbs := s.limbs[at : at+3]
	limbs[0] += sign * int64(uint32(mantissa<<shift))
	limbs[1] += sign * int64(uint32(rest))
	limbs[2] += sign * int64(rest>>32)
	s.load++
	if s.load >= maxLoad {
		s.set(s.integer(), 32*s.low)
	}
}

// AddLimb adds n * 2^(32*limb - 1074).
func (s *Sum) AddLimb(limb int, n int32) {
	s.cover(limb, limb+1)
	s.limbs[limb-s.low] += int64(n)
	s.load++
	if s.load >= maxLoad {
		s.set(s.integer(), 32*s.low)
	}
}

// cover extends limbs over the positions from low up to high.
func (s *Sum) cover(low, high int) {
	if len(s.limbs) == 0 {
		s.low = low
	}
	if low < s.low {
		s.limbs, s.low = slices.Insert(s.limbs, 0, make([]int64, s.low-low)...), low
	}
	if missing := high - s.low - len(s.limbs); missing > 0 {
		s.limbs = append(s.limbs, make([]int64, missing)...)
	}
}

// Merge adds another sum.
func (s *Sum) Merge(other *Sum) {
	s.special += other.special
	if len(other.limbs) == 0 {
		return
	}
	s.cover(other.low, other.low+len(other.limbs))
	for i, limb := range other.limbs {
		s.limbs[other.low-s.low+i] += limb
	}
	s.load += other.load + 1
	if s.load >= maxLoad {
		s.set(s.integer(), 32*s.low)
	}
}

// integer is the sum in units of its lowest limb.
func (s Sum) integer() *big.Int {
	total, limb := new(big.Int), new(big.Int)
	for _, l := range slices.Backward(s.limbs) {
		total.Lsh(total, 32).Add(total, limb.SetInt64(l))
	}
	return total
}

// set makes the finite part n * 2^(position - 1074). It consumes n.
func (s *Sum) set(n *big.Int, position int) {
	sign, mask, limb := int64(n.Sign()), big.NewInt(math.MaxUint32), new(big.Int)
	s.limbs, s.low, s.load = s.limbs[:0], position>>5, 0
	for n.Abs(n).Lsh(n, uint(position&31)); n.Sign() > 0; n.Rsh(n, 32) {
		s.limbs = append(s.limbs, sign*limb.And(n, mask).Int64())
	}
}

// Value is the sum, rounded once.
func (s Sum) Value() float64 {
	if math.IsNaN(s.special) {
		return math.NaN() // its own bits depend on which NaN came first
	}
	if s.special != 0 {
		return s.special
	}
	if len(s.limbs) == 0 {
		return 0
	}
	exact := new(big.Float).SetInt(s.integer())
	value, _ := exact.SetMantExp(exact, 32*s.low+minExponent).Float64()
	return value
}

// MarshalText writes the exact sum as an odd hexadecimal integer and a power of two, as in -0x3p-2,
// or as 0, NaN, +Inf or -Inf.
func (s Sum) MarshalText() ([]byte, error) {
	n := s.integer()
	if s.special != 0 || n.Sign() == 0 {
		return strconv.AppendFloat(nil, s.special, 'g', -1, 64), nil
	}
	zeros := n.TrailingZeroBits()
	return fmt.Appendf(nil, "%#xp%d", n.Rsh(n, zeros), 32*s.low+minExponent+int(zeros)), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Sum) UnmarshalText(text []byte) error {
	*s = Sum{}
	if slices.Contains([]string{"0", "NaN", "+Inf", "-Inf"}, string(text)) {
		var err error
		s.special, err = strconv.ParseFloat(string(text), 64)
		return err
	}
	digits, power, _ := strings.Cut(string(text), "p")
	if exponent, err := strconv.Atoi(power); err == nil && len(digits) < 1000 && exponent >= minExponent && exponent < maxSumBits {
		if n, ok := new(big.Int).SetString(digits, 0); ok && exponent+n.BitLen() <= maxSumBits {
			s.set(n, exponent-minExponent)
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a saved sum", text)
}

// Reset makes the sum 0, and keeps its memory.
func (s *Sum) Reset() { *s = Sum{limbs: s.limbs[:0]} }

// TwoSum returns a+b rounded, and exactly what the rounding has lost. The sum must not overflow.
func TwoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}
