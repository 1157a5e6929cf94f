package correction

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/kernel/kmath"
)

type distribution uint8

const (
	stdFlat distribution = iota
	stdNormal
	normal
)

var distributionsByName = map[string]distribution{"stdflat": stdFlat, "stdnormal": stdNormal, "normal": normal}

// hashRandom draws a number from a generator that is seeded with the XXH64 hash of some inputs.
type hashRandom struct {
	inputs       []input
	distribution distribution
}

func (b *builder) hashRandom(e *element) *hashRandom {
	h := &hashRandom{each(e.get("inputs").items(), b.numericInput), oneOf(e.get("distribution"), distributionsByName)}
	if len(h.inputs) == 0 {
		e.get("inputs").fail("a random number needs at least one")
	}
	return h
}

func (h *hashRandom) eval(args []Arg) float64 {
	entropy := make([]byte, 0, 8*maxInputs)
	for _, in := range h.inputs {
		word := math.Float64bits(args[in.at].number)
		if in.kind == intKind {
			word = uint64(args[in.at].integer)
		}
		entropy = binary.LittleEndian.AppendUint64(entropy, word)
	}
	generator := pcg32(xxhash.Sum64(entropy) + pcgIncrement)
	generator.next()
	if h.distribution == stdFlat {
		return generator.flat()
	}
	// Marsaglia's polar method. The two normals differ in their bits for a coordinate, and in which they return.
	for {
		var kept, other float64
		if h.distribution == normal {
			kept = generator.next()/(1<<31) - 1
			other = generator.next()/(1<<31) - 1
		} else {
			other = 2*generator.flat() - 1
			kept = 2*generator.flat() - 1
		}
		square := float64(kept*kept) + float64(other*other)
		if square > 0 && square < 1 {
			return kept * math.Sqrt(-2*kmath.Log(square)/square)
		}
	}
}

// pcg32 is the state of PCG-XSH-RR on its default stream. The PCG of math/rand/v2 is another.
type pcg32 uint64

const (
	pcgMultiplier = 6364136223846793005
	pcgIncrement  = 1442695040888963407
)

// next returns 32 random bits, as a whole number.
func (g *pcg32) next() float64 {
	state := uint64(*g)
	*g = pcg32(state*pcgMultiplier + pcgIncrement)
	return float64(bits.RotateLeft32(uint32((state>>18^state)>>27), -int(state>>59)))
}

// flat returns a number from 0 up to 1, of two draws.
func (g *pcg32) flat() float64 {
	low := g.next()
	return min((low+g.next()*(1<<32))/(1<<64), 1-0x1p-53)
}
