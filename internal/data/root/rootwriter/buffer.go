package rootwriter

import (
	"bytes"
	"io"
	"math"

	"go-hep.org/x/hep/groot/rbytes"
)

// buffer serialises one record's objects. It keeps arrays of doubles by reference, so that a large histogram
// needs no second copy of its cells.
type buffer struct {
	*rbytes.WBuffer
	classTags  map[string]uint32
	arrays     []array
	arrayBytes int64
}

// array is doubles that belong after so many of the buffer's own bytes.
type array struct {
	after  int64
	values []float64
}

// newBuffer needs the size of the record's key, from whose start references count.
func newBuffer(keyBytes int) *buffer {
	return &buffer{WBuffer: rbytes.NewWBuffer(nil, nil, uint32(keyBytes), nil), classTags: map[string]uint32{}}
}

// position is that of the next byte in the record.
func (w *buffer) position() int64 { return w.Pos() + w.arrayBytes }

// arrayD writes a TArrayD.
func (w *buffer) arrayD(values []float64) {
	w.WriteI32(int32(len(values)))
	w.arrays = append(w.arrays, array{w.Len(), values})
	w.arrayBytes += 8 * int64(len(values))
}

// counted writes the number of bytes that stream adds, and then those.
func (w *buffer) counted(stream func()) {
	const countMask = 0x40000000
	at := w.Pos()
	w.WriteU32(0)
	start := w.position()
	stream()
	count, end := w.position()-start, w.Pos()
	w.SetPos(at)
	w.WriteU32(uint32(count) | countMask)
	w.SetPos(end)
}

// size is that of the contents.
func (w *buffer) size() int { return int(w.Len() + w.arrayBytes) }

func (w *buffer) contents() io.Reader {
	var parts []io.Reader
	own, from := w.Bytes(), int64(0)
	for _, a := range w.arrays {
		parts = append(parts, bytes.NewReader(own[from:a.after]), &doubles{values: a.values})
		from = a.after
	}
	return io.MultiReader(append(parts, bytes.NewReader(own[from:]))...)
}

// doubles reads values in big-endian.
type doubles struct {
	values []float64
	read   int // bytes
}

func (d *doubles) Read(to []byte) (n int, err error) {
	if d.read == 8*len(d.values) {
		return 0, io.EOF
	}
	var one [8]byte
	for n < len(to) && d.read < 8*len(d.values) {
		be.PutUint64(one[:], math.Float64bits(d.values[d.read/8]))
		copied := copy(to[n:], one[d.read%8:])
		n, d.read = n+copied, d.read+copied
	}
	return n, nil
}
