// Package exact adds floating-point numbers without rounding.
package exact

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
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
	word := math.Float64bits(x)
	exponent, mantissa := int(word>>52&0x7ff), word&(1<<52-1)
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
	sign, rest := int64(word)>>63|1, mantissa>>(32-shift)
	limbs := s.limbs[at : at+3]
	limbs[0] += sign * int64(uint32(mantissa<<shift))
	limbs[1] += sign * int64(uint32(rest))
	limbs[2] += sign * int64(rest>>32)
	s.load++
	if s.load >= maxLoad {
		s.carry()
	}
}

// AddLimb adds n * 2^(32*limb - 1074).
func (s *Sum) AddLimb(limb int, n int32) {
	s.cover(limb, limb+1)
	s.limbs[limb-s.low] += int64(n)
	s.load++
	if s.load >= maxLoad {
		s.carry()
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
		s.carry()
	}
}

// magnitude is the size of a sum in digits of 32 bits, from the lowest limb up to the highest digit that is not 0.
type magnitude []uint32

// usualDigits is room for that of most sums.
const usualDigits = 16

// split gives the finite part's sign, and its magnitude in the memory of room if that is enough.
func (s Sum) split(room magnitude) (sign int64, m magnitude) {
	for sign = 1; ; sign = -1 {
		m = room[:0]
		carry := int64(0)
		for _, limb := range s.limbs {
			carry += sign * limb
			m = append(m, uint32(carry))
			carry >>= 32
		}
		if carry < 0 {
			continue
		}
		m = append(m, uint32(carry))
		for len(m) > 0 && m[len(m)-1] == 0 {
			m = m[:len(m)-1]
		}
		return sign, m
	}
}

// span gives the position of the lowest bit that is set, and that after the highest. There must be one.
func (m magnitude) span() (low, end int) {
	first := slices.IndexFunc(m, func(digit uint32) bool { return digit != 0 })
	return 32*first + bits.TrailingZeros32(m[first]), 32*(len(m)-1) + bits.Len32(m[len(m)-1])
}

// from gives the 32 bits from a position on.
func (m magnitude) from(position int) uint64 {
	var pair uint64
	for i, digit := range m[min(position>>5, len(m)):min(position>>5+2, len(m))] {
		pair |= uint64(digit) << (32 * i)
	}
	return pair >> (position & 31) & math.MaxUint32
}

// carry propagates the carries, which leaves the limbs room for more.
func (s *Sum) carry() {
	sign, m := s.split(nil)
	s.limbs, s.load = s.limbs[:0], 0
	for _, digit := range m {
		s.limbs = append(s.limbs, sign*int64(digit))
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
	sign, m := s.split(make(magnitude, 0, usualDigits))
	if len(m) == 0 {
		return 0
	}
	low, end := m.span()
	start := max(end-64, 0)
	top := m.from(start) | m.from(start+32)<<32
	if low < start {
		top |= 1 // so that what is left out decides a tie
	}
	// Only the conversion rounds: a sum that is subnormal has no bits to lose.
	return float64(sign) * math.Ldexp(float64(top), 32*s.low+minExponent+start)
}

const hexDigits = "0123456789abcdef"

// AppendText appends what MarshalText gives.
func AppendText(text []byte, s Sum) []byte {
	sign, m := s.split(make(magnitude, 0, usualDigits))
	if s.special != 0 || len(m) == 0 {
		return strconv.AppendFloat(text, s.special, 'g', -1, 64)
	}
	if sign < 0 {
		text = append(text, '-')
	}
	text = append(text, "0x"...)
	low, end := m.span()
	for position := low + (end-1-low)&^3; position >= low; position -= 4 {
		text = append(text, hexDigits[m.from(position)&15])
	}
	return strconv.AppendInt(append(text, 'p'), int64(32*s.low+minExponent+low), 10)
}

// MarshalText writes the exact sum as an odd hexadecimal integer and a power of two, as in -0x3p-2,
// or as 0, NaN, +Inf or -Inf.
func (s Sum) MarshalText() ([]byte, error) { return AppendText(nil, s), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Sum) UnmarshalText(text []byte) (err error) {
	s.Reset()
	switch string(text) {
	case "0", "NaN", "+Inf", "-Inf":
		s.special, err = strconv.ParseFloat(string(text), 64)
	default:
		if !s.setFinite(text) {
			s.Reset()
			err = fmt.Errorf("%.40q is not a saved sum", text)
		}
	}
	return err
}

// setFinite reads a sum other than 0 into an empty one, and reports whether the text is that.
func (s *Sum) setFinite(text []byte) bool {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	text, isHex := bytes.CutPrefix(text, []byte("0x"))
	digits, power, _ := bytes.Cut(text, []byte("p"))
	exponent, err := strconv.Atoi(string(power))
	if !isHex || err != nil || len(digits) == 0 || exponent < minExponent || exponent > maxSumBits-4*(len(digits)-1)-1 {
		return false
	}
	position := exponent - minExponent + 4*(len(digits)-1)
	s.cover((exponent-minExponent)>>5, position>>5+2)
	for _, c := range digits {
		digit := int64(strings.IndexByte(hexDigits, c))
		if digit < 0 || position+minExponent+bits.Len64(uint64(digit)) > maxSumBits {
			return false
		}
		digit <<= position & 31
		s.limbs[position>>5-s.low] += digit & math.MaxUint32
		s.limbs[position>>5-s.low+1] += digit >> 32
		position -= 4
	}
	if negative {
		for i := range s.limbs {
			s.limbs[i] = -s.limbs[i]
		}
	}
	return true
}

// Reset makes the sum 0, and keeps its memory.
func (s *Sum) Reset() { *s = Sum{limbs: s.limbs[:0]} }

// TwoSum returns a+b rounded, and exactly what the rounding has lost. The sum must not overflow.
func TwoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}
