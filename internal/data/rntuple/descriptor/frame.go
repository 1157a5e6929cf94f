package descriptor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/athrun/athrun/internal/data/unpack"
)

var le = binary.LittleEndian

// ChecksumBytes is the size of the checksum that ends an envelope, and may follow a page.
const ChecksumBytes = 8

// Checksum is the hash that the format uses throughout.
func Checksum(data []byte) uint64 { return xxh3.Hash(data) }

// Seal appends the checksum of data to it.
func Seal(data []byte) []byte { return le.AppendUint64(data, Checksum(data)) }

// Unseal verifies the checksum at the end of data, and returns what precedes it.
func Unseal(data []byte) ([]byte, error) {
	end := len(data) - ChecksumBytes
	if end < 0 || le.Uint64(data[end:]) != Checksum(data[:end]) {
		return nil, unpack.ErrChecksum
	}
	return data[:end], nil
}

// EnvelopeChecksum gives the checksum of a sound envelope.
func EnvelopeChecksum(envelope []byte) uint64 {
	return le.Uint64(envelope[len(envelope)-ChecksumBytes:])
}

// The types of envelope.
const (
	headerEnvelope = 1 + iota
	footerEnvelope
	pageListEnvelope
)

var errShort = errors.New("a length points past the end of its frame")

// A frame is what remains to be read of a frame or an envelope. All those of an envelope share its first
// error, after which they give zeros.
type frame struct {
	data []byte
	err  *error
}

func openEnvelope(data []byte, kind uint64) *frame {
	f := &frame{err: new(error)}
	f.data, *f.err = Unseal(data)
	if f.u64() != kind|uint64(len(data))<<16 {
		f.fail(errors.New("it is not the envelope that was expected there"))
	}
	return f
}

func (f *frame) fail(err error) {
	if *f.err == nil {
		*f.err = err
	}
}

func (f *frame) take(n int64) []byte {
	if n < 0 || n > int64(len(f.data)) {
		f.fail(errShort)
	}
	if *f.err != nil {
		return nil
	}
	taken := f.data[:n]
	f.data = f.data[n:]
	return taken
}

func (f *frame) u64Of(size int64) uint64 {
	var word [8]byte
	copy(word[:], f.take(size))
	return le.Uint64(word[:])
}

func (f *frame) u16() uint16  { return uint16(f.u64Of(2)) }
func (f *frame) u32() uint32  { return uint32(f.u64Of(4)) }
func (f *frame) u64() uint64  { return f.u64Of(8) }
func (f *frame) f64() float64 { return math.Float64frombits(f.u64()) }
func (f *frame) str() string  { return string(f.take(int64(f.u32()))) }

// count reads an unsigned number that has to fit in an int64.
func (f *frame) count() int64 {
	n := int64(f.u64())
	if n < 0 {
		f.fail(fmt.Errorf("the number %d is too large", uint64(n)))
		return 0
	}
	return n
}

// record reads a record frame, whose size includes its own eight bytes.
func (f *frame) record() frame { return frame{f.take(int64(f.u64()) - 8), f.err} }

// list reads a list frame, which a negative size marks, and the number of its items.
func (f *frame) list() (items frame, n int) {
	items = frame{f.take(-int64(f.u64()) - 8), f.err}
	n = int(items.u32())
	if n > len(items.data)/8 { // no item is smaller
		f.fail(errShort)
		return items, 0
	}
	return items, n
}

// records reads a list of record frames.
func (f *frame) records() iter.Seq[*frame] {
	items, n := f.list()
	return func(yield func(*frame) bool) {
		for range n {
			item := items.record()
			if *f.err != nil || !yield(&item) {
				return
			}
		}
	}
}

// A Locator is a range of bytes in the file.
type Locator struct{ Offset, Size int64 }

func (f *frame) locator() Locator {
	const largeLocator = 1
	head := int32(f.u32())
	if head >= 0 {
		return Locator{Size: int64(head), Offset: f.count()}
	}
	head = -head
	if kind := head >> 24; kind != largeLocator {
		f.fail(fmt.Errorf("it has a locator of type %d, which points outside the file, as into an object store", kind))
	}
	payload := frame{f.take(int64(head&0xffff) - 4), f.err}
	return Locator{Size: payload.count(), Offset: payload.count()}
}

// A Link says where an envelope is, and its length once decompressed.
type Link struct {
	Locator
	Length int64
}

// A builder makes an envelope.
type builder struct{ data []byte }

func buildEnvelope(kind uint64, payload func(*builder)) []byte {
	b := &builder{make([]byte, 8)}
	payload(b)
	le.PutUint64(b.data, kind|uint64(len(b.data)+ChecksumBytes)<<16)
	return Seal(b.data)
}

func (b *builder) u16(x uint16) { b.data = le.AppendUint16(b.data, x) }
func (b *builder) u32(x uint32) { b.data = le.AppendUint32(b.data, x) }
func (b *builder) u64(x uint64) { b.data = le.AppendUint64(b.data, x) }

func (b *builder) str(s string) {
	b.u32(uint32(len(s)))
	b.data = append(b.data, s...)
}

// locator writes one of under 2 GiB.
func (b *builder) locator(l Locator) {
	b.u32(uint32(l.Size))
	b.u64(uint64(l.Offset))
}

func (b *builder) frame(sign int, payload func()) {
	start := len(b.data)
	b.u64(0)
	payload()
	le.PutUint64(b.data[start:], uint64(sign*(len(b.data)-start)))
}

func (b *builder) record(payload func()) { b.frame(1, payload) }

func (b *builder) list(n int, payload func()) {
	b.frame(-1, func() {
		b.u32(uint32(n))
		payload()
	})
}

// putRecords writes a list with a record frame for each item.
func putRecords[T any](b *builder, items []T, put func(T, *builder)) {
	b.list(len(items), func() {
		for _, item := range items {
			b.record(func() { put(item, b) })
		}
	})
}
