package parquetreader

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
)

func (p *pageReader) passValues(n int) {
	if p.plain != nil {
		p.plain = p.plain[n*sizeOf(p.physical):]
	} else {
		p.values = p.values[n:]
	}
}

// takeValues moves the page's next n values to a vector of numbers or strings.
func (c *cursor) takeValues(n int, v *columnar.Vector) error {
	switch {
	case c.plain != nil:
		appendPlain(v, c.plain[:n*sizeOf(c.physical)])
	case v.Type.Kind == columnar.String:
		for _, span := range c.values[:n] {
			text := c.text.at(span)
			if err := c.spend(len(text)); err != nil {
				return err
			}
			v.AppendString(text)
		}
	case c.physical == format.FixedLenByteArray:
		out := columnar.Extend[float32](v, n)
		for i, span := range c.values[:n] {
			out[i] = fromHalf(binary.LittleEndian.Uint16(c.text.at(span)))
		}
	default:
		appendBits(v, c.values[:n])
	}
	c.passValues(n)
	return nil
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
