package unpack

import "math/bits"

// An entry of a decoding table says what the next bits of input mean:
//
//	bits 0-5    how many bits to consume: the code, and any extra bits after it
//	bits 8-11   the length of the code alone, or the index width of a subtable
//	bits 12-15  the flags below
//	bits 16-31  a literal, the base of a length or distance, or a subtable's start
const (
	isLiteral  = 1 << 12
	isSubtable = 1 << 13
	isEnd      = 1 << 14
	isInvalid  = 1 << 15
)

// Codes up to these lengths are decoded by one look-up, longer ones by two.
const (
	literalBits  = 11
	distanceBits = 8
	lengthBits   = 7 // of the code in which code lengths are sent
	longestCode  = 15
)

// A table has room for the first level and for all subtables. Its size is a
// power of two, so that a mask takes the place of a bounds check.
const tableSize = 1 << 13

type table [tableSize]uint32

// The meanings of the symbols of each alphabet, as entries that lack the
// length of the code.
var literalSymbols, distanceSymbols, lengthSymbols = func() (literal [288]uint32, distance [32]uint32, length [19]uint32) {
	for i := range uint32(256) {
		literal[i] = i<<16 | isLiteral
	}
	literal[256] = isEnd
	base := uint32(3)
	for i := range uint32(28) {
		extra := max(i/4, 1) - 1
		literal[257+i] = base<<16 | extra
		base += 1 << extra
	}
	literal[285], literal[286], literal[287] = 258<<16, isInvalid, isInvalid
	base = 1
	for i := range uint32(30) {
		extra := max(i/2, 1) - 1
		distance[i] = base<<16 | extra
		base += 1 << extra
	}
	distance[30], distance[31] = isInvalid, isInvalid
	for i := range uint32(19) {
		length[i] = i << 16
	}
	return
}()

// build fills the table for the canonical code with the given lengths, and
// reports whether there is such a code.
func (t *table) build(lengths []uint8, symbols []uint32, width uint) bool {
	var count, place [longestCode + 2]int
	longest := uint(0)
	for _, n := range lengths {
		count[n]++
		longest = max(longest, uint(n))
	}
	free := 1
	for n := 1; n <= longestCode; n++ {
		free = 2*free - count[n]
		if free < 0 {
			return false
		}
		place[n+1] = place[n] + count[n]
	}
	// Only a code of one symbol, or of none, may leave bit patterns unused.
	if free > 0 && longest > 1 {
		return false
	}
	var sorted [288]uint16
	for symbol, n := range lengths {
		if n > 0 {
			sorted[place[n]] = uint16(symbol)
			place[n]++
		}
	}

	// The input is read from the low bit up, so codes index the table reversed.
	// The first level is doubled for each longer length, which repeats the
	// entries of the shorter codes.
	t[0] = isInvalid
	code, next := uint16(0), sorted[:]
	for n := uint(1); n <= width; n++ {
		copy(t[1<<(n-1):], t[:1<<(n-1)])
		code <<= 1
		for _, symbol := range next[:count[n]] {
			t[bits.Reverse16(code)>>(16-n)] = symbols[symbol] + uint32(n<<8+n)
			code++
		}
		next = next[count[n]:]
	}
	prefix, start, end := -1, 0, 1<<width
	for n := width + 1; n <= longest; n++ {
		code <<= 1
		rest, subWidth := n-width, longest-width
		for _, symbol := range next[:count[n]] {
			reversed := int(bits.Reverse16(code) >> (16 - n))
			if low := reversed & (1<<width - 1); low != prefix {
				prefix, start, end = low, end, end+1<<subWidth
				t[low] = uint32(start)<<16 | isSubtable | uint32(subWidth<<8+width)
			}
			for i := start + reversed>>width; i < end; i += 1 << rest {
				t[i] = symbols[symbol] + uint32(rest<<8+rest)
			}
			code++
		}
		next = next[count[n]:]
	}
	return true
}

// sub follows the entry e to its subtable, given the bits after the first level.
func (t *table) sub(e uint32, rest uint64) uint32 {
	return t[(e>>16+uint32(rest)&(1<<(e>>8&15)-1))%tableSize]
}

// value gives the length or distance of the entry e, whose code starts input.
func value(e uint32, input uint64) int {
	return int(e>>16) + int(input&(1<<(e&63)-1)>>(e>>8&15))
}
