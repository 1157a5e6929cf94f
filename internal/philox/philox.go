// Package philox is the counter-based generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw
// (2011). It is written in the kernel subset of Go, so that events and kernels share it.
package philox

// Block returns the 128 random bits that belong to a counter under a key.
func Block(counter [4]uint32, key [2]uint32) [4]uint32 {
	c0, c1, c2, c3 := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := key[0], key[1]
	for round := 0; round < 10; round++ {
		p := uint64(c0) * 0xD2511F53
		q := uint64(c2) * 0xCD9E8D57
		c0, c1, c2, c3 = uint32(q>>32)^c1^k0, uint32(q), uint32(p>>32)^c3^k1, uint32(p)
		k0 += 0x9E3779B9
		k1 += 0xBB67AE85
	}
	return [4]uint32{c0, c1, c2, c3}
}
