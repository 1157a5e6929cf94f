package parquetreader

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
)

func (p *pageReader) passValues(n int) {
	switch {
	case p.plain != nil:
		p.plain = p.plain[n*sizeOf(p.physical):]
	case p.indices != nil:
		p.indices = p.indices[n:]
	default:
		p.values = p.values[n:]
	}
}

// bytesAt gives the i-th of the page's unread byte arrays.
func (p *pageReader) bytesAt(i int) []byte {
	if p.indices != nil {
		return p.text.at(p.memory.dictionary[p.indices[i]])
	}
	return p.text.at(p.values[i])
}

// takeValues moves the page's next n values to a vector of numbers or strings.
func (c *cursor) takeValues(n int, v *columnar.Vector) error {
	switch {
	case c.plain != nil:
		appendPlain(v, c.plain[:n*sizeOf(c.physical)])
	case v.Type.Kind == columnar.String:
		for i := range n {
			text := c.bytesAt(i)
			if err := c.spend(len(text)); err != nil {
				return err
			}
			v.AppendString(text)
		}
	case c.physical == format.FixedLenByteArray:
		out := columnar.Extend[float32](v, n)
		for i := range out {
			out[i] = fromHalf(binary.LittleEndian.Uint16(c.bytesAt(i)))
		}
	case c.indices != nil:
		c.appendFromDictionary(v, c.indices[:n])
	default:
		appendBits(v, c.values[:n])
	}
	c.passValues(n)
	return nil
}

// appendFromDictionary looks up numbers, a few at a time so that they stay in the cache.
func (p *pageReader) appendFromDictionary(v *columnar.Vector, indices []uint32) {
	const atOnce = 2048
	v.Slice().Grow(len(indices))
	m, size := p.memory, sizeOf(p.physical)
	for some := range slices.Chunk(indices, atOnce) {
		m.gathered = resize(m.gathered, size*len(some))
		out, dictionary := m.gathered, m.dictionaryText
		if size == 4 {
			for i, index := range some {
				*(*[4]byte)(out[4*i:]) = [4]byte(dictionary[4*int(index):])
			}
		} else {
			for i, index := range some {
				*(*[8]byte)(out[8*i:]) = [8]byte(dictionary[8*int(index):])
			}
		}
		appendPlain(v, out)
	}
}

// fromHalf converts the bits of a float16.
func fromHalf(half uint16) float32 {
	sign, rest := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinite or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	// Scaling corrects the exponent's bias, of subnormal numbers too.
	return math.Float32frombits(sign|rest) * 0x1p112
}

// appendPlain appends numbers that the file has as they are, in 32 or 64 bits.
func appendPlain(v *columnar.Vector, data []byte) {
	switch v.Type.Kind {
	case columnar.Int8:
		plain32[int8](v, data)
	case columnar.Uint8:
		plain32[uint8](v, data)
	case columnar.Int16:
		plain32[int16](v, data)
	case columnar.Uint16:
		plain32[uint16](v, data)
	case columnar.Int32:
		plain32[int32](v, data)
	case columnar.Uint32:
		plain32[uint32](v, data)
	case columnar.Int64:
		plain64[int64](v, data)
	case columnar.Uint64:
		plain64[uint64](v, data)
	case columnar.Float32:
		out := columnar.Extend[float32](v, len(data)/4)
		for i := range out {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i : 4*i+4 : len(data)]))
		}
	case columnar.Float64:
		out := columnar.Extend[float64](v, len(data)/8)
		for i := range out {
			out[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i : 8*i+8 : len(data)]))
		}
	}
}

func plain32[T columnar.Number](v *columnar.Vector, data []byte) {
	out := columnar.Extend[T](v, len(data)/4)
	for i := range out {
		out[i] = T(binary.LittleEndian.Uint32(data[4*i : 4*i+4 : len(data)]))
	}
}

func plain64[T int64 | uint64](v *columnar.Vector, data []byte) {
	out := columnar.Extend[T](v, len(data)/8)
	for i := range out {
		out[i] = T(binary.LittleEndian.Uint64(data[8*i : 8*i+8 : len(data)]))
	}
}

func appendBits(v *columnar.Vector, values []uint64) {
	switch v.Type.Kind {
	case columnar.Bool:
		out := columnar.Extend[bool](v, len(values))
		for i, x := range values {
			out[i] = x != 0
		}
	case columnar.Float32:
		out := columnar.Extend[float32](v, len(values))
		for i, x := range values {
			out[i] = math.Float32frombits(uint32(x))
		}
	case columnar.Float64:
		out := columnar.Extend[float64](v, len(values))
		for i, x := range values {
			out[i] = math.Float64frombits(x)
		}
	default:
		columnar.Append(v, values) // keeps the low bits
	}
}
