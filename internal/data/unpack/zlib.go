package unpack

import (
	"encoding/binary"
	"errors"
	"math"
	"sync"
)

var errCorrupt = errors.New("the compressed data is corrupt")

// Zlib decompresses a zlib stream (RFC 1950 and 1951).
//
// This is most of the cost of reading a ROOT file. Libraries' decoders are made
// for streams: they take input a byte at a time and copy output through a
// window. With both buffers at hand neither is needed; see BenchmarkZlib.
func Zlib(dst, src []byte) error {
	end, err := inflate(dst, src, math.MaxInt)
	if err == nil && adler32(dst) != binary.BigEndian.Uint32(src[end:]) {
		return ErrChecksum
	}
	return err
}

// ZlibPrefix decompresses only the first n bytes, and leaves the rest of dst
// undefined. It is for a caller that can work out the rest, and must then check
// the whole with ZlibMatches.
func ZlibPrefix(dst, src []byte, n int) error {
	if _, err := inflate(dst, src, n); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}

// ZlibMatches reports whether data has the checksum with which src ends.
func ZlibMatches(data, src []byte) bool {
	return len(src) >= 4 && adler32(data) == binary.BigEndian.Uint32(src[len(src)-4:])
}

var errStopped = errors.New("the bytes wanted are complete")

// inflate gives the position of the checksum, or errStopped once it has written
// stop bytes.
func inflate(dst, src []byte, stop int) (end int, err error) {
	const deflate, presetDictionary = 8, 0x20
	if len(src) < 6 || src[0]&15 != deflate || binary.BigEndian.Uint16(src)%31 != 0 || src[1]&presetDictionary != 0 {
		return 0, errCorrupt
	}
	d := decoders.Get().(*decoder)
	d.stream = stream{src: src, in: 2, dst: dst, stop: stop}
	err = d.blocks()
	end = d.align()
	if err == nil && (d.out != len(dst) || end+4 > len(src)) {
		err = ErrSize
	}
	d.stream = stream{}
	decoders.Put(d)
	return end, err
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

type decoder struct {
	literals, distances table
	stream
}

type stream struct {
	src, dst []byte
	in, out  int
	stop     int
	// bits holds the next count bits of input, from the low bit up. Above them
	// are zeros or the bits that follow.
	bits  uint64
	count uint
}

// refill brings count to 56 or more. Past the end of the input it supplies
// zeros; whoever loops on them must look at overrun.
func (s *stream) refill() {
	for ; s.count < 56; s.count += 8 {
		if s.in < len(s.src) {
			s.bits |= uint64(s.src[s.in]) << s.count
		}
		s.in++
	}
}

func (s *stream) overrun() bool { return s.in-int(s.count/8) > len(s.src) }

func (s *stream) drop(n uint32) {
	s.bits >>= n
	s.count -= uint(n)
}

func (s *stream) take(n uint32) int {
	s.refill()
	x := s.bits & (1<<n - 1)
	s.drop(n)
	return int(x)
}

// align moves to the next whole byte of input, and returns its position.
func (s *stream) align() int {
	s.in -= int(s.count / 8)
	s.bits, s.count = 0, 0
	return s.in
}

// symbol decodes one symbol, with its extra bits.
func (s *stream) symbol(t *table, width uint32) (entry uint32, val int) {
	s.refill()
	e := t[s.bits&(1<<width-1)]
	if e&isSubtable != 0 {
		s.drop(width)
		e = t.sub(e, s.bits)
	}
	val = value(e, s.bits)
	s.drop(e & 63)
	return e, val
}

func (d *decoder) blocks() error {
	const stored, fixed, dynamic = 0, 1, 2
	for last := false; !last; {
		last = d.take(1) == 1
		err := errCorrupt
		switch kind := d.take(2); {
		case d.overrun():
		case kind == stored:
			err = d.storedBlock()
		case kind == fixed:
			d.fixedCodes()
			err = d.codedBlock()
		case kind == dynamic && d.readCodes():
			err = d.codedBlock()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) storedBlock() error {
	at := d.align() + 4
	if at > len(d.src) {
		return errCorrupt
	}
	n := binary.LittleEndian.Uint16(d.src[at-4:])
	if n != ^binary.LittleEndian.Uint16(d.src[at-2:]) || int(n) > len(d.src)-at {
		return errCorrupt
	}
	if int(n) > len(d.dst)-d.out {
		return ErrSize
	}
	d.in = at + int(n)
	d.out += copy(d.dst[d.out:], d.src[at:d.in])
	return nil
}

func (d *decoder) fixedCodes() {
	var lengths [288 + 32]uint8
	for i := range lengths {
		switch {
		case i >= 288:
			lengths[i] = 5
		case i < 144 || i >= 280:
			lengths[i] = 8
		case i < 256:
			lengths[i] = 9
		default:
			lengths[i] = 7
		}
	}
	d.literals.build(lengths[:288], literalSymbols[:], literalBits)
	d.distances.build(lengths[288:], distanceSymbols[:], distanceBits)
}

// readCodes reads the codes of a dynamic block, and reports whether they are
// valid.
func (d *decoder) readCodes() bool {
	literals, distances, sent := 257+d.take(5), 1+d.take(5), 4+d.take(4)
	if literals > 286 || distances > 30 {
		return false
	}
	var first [19]uint8
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	for _, i := range order[:sent] {
		first[i] = uint8(d.take(3))
	}
	if !d.distances.build(first[:], lengthSymbols[:], lengthBits) {
		return false
	}
	var all [286 + 30]uint8
	lengths := all[:literals+distances]
	for i := 0; i < len(lengths); {
		e, length := d.symbol(&d.distances, lengthBits)
		repeat := 1
		switch {
		case e&isInvalid != 0, length == 16 && i == 0:
			return false
		case length == 16:
			length, repeat = int(lengths[i-1]), 3+d.take(2)
		case length == 17:
			length, repeat = 0, 3+d.take(3)
		case length == 18:
			length, repeat = 0, 11+d.take(7)
		}
		if repeat > len(lengths)-i {
			return false
		}
		for range repeat {
			lengths[i] = uint8(length)
			i++
		}
	}
	return d.literals.build(lengths[:literals], literalSymbols[:], literalBits) &&
		d.distances.build(lengths[literals:], distanceSymbols[:], distanceBits)
}

// codedBlock decodes up to the end of a block. The fast loop does nearly all
// of it; this one takes the symbols that it leaves, with every check.
func (d *decoder) codedBlock() error {
	for {
		if hasAssembly {
			d.fastInAssembly()
		} else {
			d.fast()
		}
		if d.out >= d.stop {
			return errStopped
		}
		e, length := d.symbol(&d.literals, literalBits)
		switch {
		case e&isInvalid != 0 || d.overrun():
			return errCorrupt
		case e&isEnd != 0:
			return nil
		case e&isLiteral != 0:
			if d.out == len(d.dst) {
				return ErrSize
			}
			d.dst[d.out] = byte(e >> 16)
			d.out++
			continue
		}
		e, distance := d.symbol(&d.distances, distanceBits)
		if e&isInvalid != 0 || distance > d.out {
			return errCorrupt
		}
		if length > len(d.dst)-d.out {
			return ErrSize
		}
		// Each copy doubles the stretch that the next one can repeat.
		for from, end := d.out-distance, d.out+length; d.out < end; {
			d.out += copy(d.dst[d.out:end], d.dst[from:d.out])
		}
	}
}

// fast decodes the common symbols while both buffers have a margin, which lets
// it move whole words. It stops before any other symbol.
func (d *decoder) fast() {
	const inMargin, outMargin = 8, 3 + 258 + 8
	const literalMask, distanceMask = 1<<literalBits - 1, 1<<distanceBits - 1
	dst, out, bits, count := d.dst, d.out, d.bits, d.count
	last := min(len(dst)-outMargin, d.stop)
	for d.in <= len(d.src)-inMargin && out <= last {
		bits |= binary.LittleEndian.Uint64(d.src[d.in:d.in+8:len(d.src)]) << (count & 63)
		d.in += int(7 - count>>3&7)
		count |= 56

		// 56 bits hold three literals, or a literal, a length and a distance:
		// 11 + (11 + 5) + (15 + 13).
		e := d.literals[bits&literalMask]
		if e&isLiteral != 0 {
			dst[out] = byte(e >> 16)
			out++
			bits >>= e & 63
			count -= uint(e & 63)
			e = d.literals[bits&literalMask]
			if e&isLiteral != 0 {
				dst[out] = byte(e >> 16)
				out++
				bits >>= e & 63
				count -= uint(e & 63)
				e = d.literals[bits&literalMask]
				if e&isLiteral != 0 {
					dst[out] = byte(e >> 16)
					out++
					bits >>= e & 63
					count -= uint(e & 63)
				}
				continue
			}
		}
		if e&(isSubtable|isEnd|isInvalid) != 0 {
			break
		}
		length := value(e, bits)
		rest, used := bits>>(e&63), e&63
		e = d.distances[rest&distanceMask]
		if e&isSubtable != 0 {
			rest >>= distanceBits
			used += distanceBits
			e = d.distances.sub(e, rest)
		}
		distance := value(e, rest)
		if e&isInvalid != 0 || distance > out {
			break
		}
		bits = rest >> (e & 63)
		count -= uint(used + e&63)

		from, end := out-distance, out+length
		if distance >= 8 || distance >= length {
			for {
				binary.LittleEndian.PutUint64(dst[out:out+8:len(dst)], binary.LittleEndian.Uint64(dst[from:from+8:len(dst)]))
				out += 8
				if out >= end {
					break
				}
				from += 8
			}
		} else {
			// Repeat the pattern across a word, and step by whole patterns.
			word := binary.LittleEndian.Uint64(dst[from:from+8:len(dst)]) & (1<<(8*distance&63) - 1) * patterns[distance&7].repeat
			for step := patterns[distance&7].step; out < end; out += step {
				binary.LittleEndian.PutUint64(dst[out:out+8:len(dst)], word)
			}
		}
		out = end
	}
	d.out, d.bits, d.count = out, bits, count
}

// patterns has, for each short distance, the factor that repeats so many bytes
// across a word, and the bytes that the whole repeats in it cover.
var patterns = [8]struct {
	repeat uint64
	step   int
}{
	1: {0x0101010101010101, 8},
	2: {0x0001000100010001, 8},
	3: {0x0001000001000001, 6},
	4: {0x0000000100000001, 8},
	5: {0x0000010000000001, 5},
	6: {0x0001000000000001, 6},
	7: {0x0100000000000001, 7},
}
