package rootreader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

var errShort = errors.New("a length points past the end of the record")

// A buffer reads ROOT's big-endian serialisation. After its first error it
// gives zeros, so that callers need to check only now and then.
type buffer struct {
	data []byte
	pos  int
	err  error
}

func (b *buffer) fail(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

func (b *buffer) take(n int) []byte {
	if b.err == nil && (n < 0 || n > len(b.data)-b.pos) {
		b.err = errShort
	}
	if b.err != nil {
		return nil
	}
	b.pos += n
	return b.data[b.pos-n : b.pos : b.pos]
}

func (b *buffer) skip(n int)     { b.take(n) }
func (b *buffer) skipTo(end int) { b.take(end - b.pos) }

func (b *buffer) unsigned(size int) (x uint64) {
	for _, c := range b.take(size) {
		x = x<<8 | uint64(c)
	}
	return x
}

func (b *buffer) u8() int    { return int(b.unsigned(1)) }
func (b *buffer) i16() int   { return int(int16(b.unsigned(2))) }
func (b *buffer) i32() int   { return int(int32(b.u32())) }
func (b *buffer) i64() int64 { return int64(b.unsigned(8)) }

func (b *buffer) u32() uint32 {
	if word := b.take(4); word != nil {
		return binary.BigEndian.Uint32(word)
	}
	return 0
}

// seek reads a position in the file, which is wide in records past 2 GB.
func (b *buffer) seek(wide bool) int64 {
	if wide {
		return b.i64()
	}
	return int64(b.i32())
}

func (b *buffer) text() []byte {
	n := b.u8()
	if n == 255 {
		n = b.i32()
	}
	return b.take(n)
}

func (b *buffer) str() string { return string(b.text()) }

// byteCountFlag marks the word that gives an object's length.
const byteCountFlag = 0x40000000

// header reads the length and class version that start an object.
func (b *buffer) header() (version, end int) {
	count := b.u32()
	end = b.pos + int(count&^byteCountFlag)
	if count&byteCountFlag == 0 || end > len(b.data) {
		b.fail("an object has the impossible length %#x", count)
	}
	return b.i16(), end
}

func (b *buffer) skipObject() {
	_, end := b.header()
	b.skipTo(end)
}

// tObject reads the TObject base, whose length is optional.
func (b *buffer) tObject() (id, bits uint32) {
	if b.i16()&(byteCountFlag>>16) != 0 {
		b.skip(4)
	}
	id = b.u32()
	return id, b.objectBits()
}

func (b *buffer) skipTObject() { b.tObject() }

// objectBits reads a TObject's bits. If something refers to it, the number of its process follows.
func (b *buffer) objectBits() uint32 {
	const isReferenced = 1 << 4
	bits := b.u32()
	if bits&isReferenced != 0 {
		b.skip(2)
	}
	return bits
}

// firstReference is added to references, which count from the start of the key, to leave 0 and 1 free.
const firstReference = 2

// classTag reads the class of an object that is pointed to. Its name is stored where it first appears.
// origin is what references add to a position in the buffer.
func (b *buffer) classTag(origin int) string {
	const newClass, classFlag, longest = math.MaxUint32, 0x80000000, 1024
	tag := b.u32()
	at := b.pos
	if tag != newClass {
		at = int(tag&^classFlag) - origin + 4
	}
	if at >= 0 && at < len(b.data) {
		if name, _, ok := bytes.Cut(b.data[at:min(at+longest, len(b.data))], []byte{0}); ok {
			if tag == newClass {
				b.skip(len(name) + 1)
			}
			return string(name)
		}
	}
	b.fail("an object has no class")
	return ""
}

// named reads a TNamed.
func (b *buffer) named() (name, title string) {
	_, end := b.header()
	b.skipTObject()
	name, title = b.str(), b.str()
	b.skipTo(end)
	return name, title
}

// array reads a member that points to n elements of the given size.
func (b *buffer) array(n, size int) []byte {
	if b.u8() == 0 {
		return nil
	}
	return b.take(n * size)
}

func i32At(b []byte, i int) int   { return int(int32(binary.BigEndian.Uint32(b[4*i : 4*i+4 : len(b)]))) }
func i64At(b []byte, i int) int64 { return int64(binary.BigEndian.Uint64(b[8*i:])) }

// A key is the header of a record in the file.
type key struct {
	size      int // on disk, with this header
	objectLen int // of the payload once decompressed
	keyLen    int
	cycle     int
	seek      int64
	directory int64 // where its record is
	// These alias the buffer.
	class, name []byte
}

func (b *buffer) key() (k key) {
	k.size = b.i32()
	wide := b.i16() > 1000
	k.objectLen = b.i32()
	b.skip(4) // date
	k.keyLen = b.i16()
	k.cycle = b.i16()
	k.seek = b.seek(wide)
	k.directory = b.seek(wide)
	k.class, k.name = b.text(), b.text()
	b.text() // title
	return k
}
