package unpack

import "encoding/binary"

const adlerModulus = 65521

// adler32 is hash/adler32's checksum. Without vector instructions it is taken eight
// bytes at a time, in the four 16-bit lanes of a word.
func adler32(data []byte) uint32 {
	const (
		lanes = 0x00ff00ff00ff00ff
		// A stretch of 16 words keeps every lane below 2^16: 2 × 255 × (15 × 16 / 2).
		stretch = 16 * 8
		// Sums of this many bytes stay far below 2^64.
		longest = 1 << 20
	)
	a, b, data := adlerVectors(data)
	for len(data) > 0 {
		part := data[:min(len(data), longest)]
		data = data[len(part):]
		for ; len(part) >= stretch; part = part[stretch:] {
			// even and odd sum the bytes at each place in a word; running sums
			// count each byte once for every word after its own.
			var even, odd, running uint64
			words := (*[stretch]byte)(part)
			for i := 0; i < stretch; i += 32 {
				four := (*[32]byte)(words[i:])
				w := binary.LittleEndian.Uint64(four[0:])
				running += even + odd
				even, odd = even+w&lanes, odd+w>>8&lanes
				w = binary.LittleEndian.Uint64(four[8:])
				running += even + odd
				even, odd = even+w&lanes, odd+w>>8&lanes
				w = binary.LittleEndian.Uint64(four[16:])
				running += even + odd
				even, odd = even+w&lanes, odd+w>>8&lanes
				w = binary.LittleEndian.Uint64(four[24:])
				running += even + odd
				even, odd = even+w&lanes, odd+w>>8&lanes
			}
			// Byte k of a word counts 8-k times within it.
			both := even + odd
			b += stretch*a + 8*weigh(running, 1, 1, 1, 1) + weigh(both, 7, 5, 3, 1) + weigh(even, 1, 1, 1, 1)
			a += weigh(both, 1, 1, 1, 1)
		}
		for _, x := range part {
			a += uint64(x)
			b += a
		}
		a, b = a%adlerModulus, b%adlerModulus
	}
	return uint32(b<<16 | a)
}

// weigh gives the weighted sum of a word's lanes, from the low one up.
func weigh(x, w0, w1, w2, w3 uint64) uint64 {
	return x&0xffff*w0 + x>>16&0xffff*w1 + x>>32&0xffff*w2 + x>>48*w3
}
