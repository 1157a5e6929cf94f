package unpack

import "golang.org/x/sys/cpu"

// sumVectors adds up n bytes, a multiple of 32 and at most 4096: as they are, and each times its distance
// from the end.
//
//go:noescape
func sumVectors(data *byte, n int) (plain, weighted uint32)

// adlerVectors takes the checksum's two sums over as much of the data as vector instructions can.
func adlerVectors(data []byte) (a, b uint64, rest []byte) {
	a = 1
	for cpu.X86.HasAVX2 && len(data) >= 32 {
		n := min(len(data)&^31, 4096)
		plain, weighted := sumVectors(&data[0], n)
		b = (b + a*uint64(n) + uint64(weighted)) % adlerModulus
		a = (a + uint64(plain)) % adlerModulus
		data = data[n:]
	}
	return a, b, data
}
