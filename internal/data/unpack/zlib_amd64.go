package unpack

import "golang.org/x/sys/cpu"

var hasAssembly = cpu.X86.HasBMI2

// decodeSymbols is decoder.fast. It begins a round only at positions up to lastIn and lastOut, which must
// not be behind the decoder's.
//
//go:noescape
func decodeSymbols(d *decoder, lastIn, lastOut int)

func (d *decoder) fastInAssembly() {
	// A round reads two words, and writes three literals and a match in pieces of 16 bytes.
	const inMargin, outMargin = 2 * 8, 3 + 258 + 16
	const mostAtOnce = 1 << 18 // since assembly cannot be preempted
	lastIn, lastOut := len(d.src)-inMargin, min(len(d.dst)-outMargin, d.stop, d.out+mostAtOnce)
	if d.in <= lastIn && d.out <= lastOut {
		decodeSymbols(d, lastIn, lastOut)
	}
}
