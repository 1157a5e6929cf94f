// Package random gives each index of a kernel its own random numbers, the same
// on every device and in any order. They come from Philox4x32-10, which turns a
// counter into random bits and so needs no state in memory.
package random

import (
	"math"

	"github.com/athrun/athrun/internal/philox"
	"github.com/athrun/athrun/kernel/kmath"
)

// Stream is a sequence of random numbers. A copy repeats the original.
type Stream struct {
	seed, index uint64
	drawn       uint64
	spare       uint64 // the second half of the last block, while drawn is odd
}

// New returns the stream for one index. Pass the kernel a seed that belongs to
// the event, such as evt.Random().Uint64(), and a fresh one for each task.
func New(seed uint64, index int) Stream { return Stream{seed: seed, index: uint64(index)} }

// Uint64 returns 64 random bits. Draws 2n and 2n+1 are the halves of the Philox
// block whose counter is (n, index) and whose key is the seed, low words first.
func (s *Stream) Uint64() uint64 {
	bits := s.spare
	if s.drawn%2 == 0 {
		n := s.drawn / 2
		b := philox.Block(
			[4]uint32{uint32(n), uint32(n >> 32), uint32(s.index), uint32(s.index >> 32)},
			[2]uint32{uint32(s.seed), uint32(s.seed >> 32)})
		bits, s.spare = uint64(b[1])<<32|uint64(b[0]), uint64(b[3])<<32|uint64(b[2])
	}
	s.drawn++
	return bits
}

// Float64 returns a uniform number between 0 and 1, and never either. It takes one draw.
func (s *Stream) Float64() float64 {
	return math.Float64frombits(0x3ff<<52|s.Uint64()>>12) - (1 - 0x1p-53)
}

// Float32 returns a uniform number between 0 and 1, and never either. It takes one draw.
func (s *Stream) Float32() float32 {
	return math.Float32frombits(0x7f<<23|uint32(s.Uint64()>>41)) - (1 - 0x1p-24)
}

// Normal returns a Gaussian number of mean 0 and width 1. It takes two draws.
func (s *Stream) Normal() float64 {
	radius := kmath.Sqrt(-2 * kmath.Log(s.Float64()))
	return float64(radius * kmath.Cos(float64(2*math.Pi*s.Float64())))
}
