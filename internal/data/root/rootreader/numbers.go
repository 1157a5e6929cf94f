package rootreader

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
)

// cTypes names each kind as ROOT does, and then as C++ may.
var cTypes = map[columnar.Kind][]string{
	columnar.Bool:    {"Bool_t", "bool"},
	columnar.Int8:    {"Char_t", "char", "signed char", "int8_t"},
	columnar.Int16:   {"Short_t", "short", "int16_t"},
	columnar.Int32:   {"Int_t", "int", "int32_t"},
	columnar.Int64:   {"Long64_t", "Long_t", "long", "long long", "int64_t"},
	columnar.Uint8:   {"UChar_t", "unsigned char", "uint8_t", "byte"},
	columnar.Uint16:  {"UShort_t", "unsigned short", "uint16_t"},
	columnar.Uint32:  {"UInt_t", "unsigned int", "unsigned", "uint32_t"},
	columnar.Uint64:  {"ULong64_t", "ULong_t", "unsigned long", "unsigned long long", "uint64_t", "size_t"},
	columnar.Float32: {"Float_t", "float"},
	columnar.Float64: {"Double_t", "double"},
}

var kindsByName = func() map[string]columnar.Kind {
	byName := map[string]columnar.Kind{}
	for kind, names := range cTypes {
		for _, name := range names {
			byName[name] = kind
		}
	}
	return byName
}()

// streamerKinds is indexed by ROOT's EDataType. The types that it leaves out are text, or are not
// stored as they are in memory.
var streamerKinds = [codeFixedArray]columnar.Kind{
	1: columnar.Int8, 2: columnar.Int16, 3: columnar.Int32, 4: columnar.Int64, 5: columnar.Float32,
	6: columnar.Int32, 8: columnar.Float64, 10: columnar.Int8, 11: columnar.Uint8, 12: columnar.Uint16,
	13: columnar.Uint32, 14: columnar.Uint64, 16: columnar.Int64, 17: columnar.Uint64, 18: columnar.Bool,
}

func numbers(kind columnar.Kind) codec {
	size := kind.Size()
	return codec{Type: columnar.Type{Kind: kind}, read: func(r *entry, v *columnar.Vector, n int) {
		v.AppendBigEndian(r.take(n * size))
	}}
}

// basic is the codec of a streamer type below codeFixedArray. The title may have a range.
func basic(code int, title string) codec {
	switch code {
	case codeFloat16:
		return packedFloats[float32](columnar.Float32, parseRange(title), 12)
	case codeDouble32:
		return packedFloats[float64](columnar.Float64, parseRange(title), 0)
	case codeCharStar:
		return oneByOne(columnar.Type{Kind: columnar.String}, func(r *entry, v *columnar.Vector) { v.AppendString(r.take(r.i32())) })
	case codeBits:
		return oneByOne(columnar.Type{Kind: columnar.Uint32}, func(r *entry, v *columnar.Vector) { columnar.Extend[uint32](v, 1)[0] = r.objectBits() })
	}
	if streamerKinds[code] == columnar.Invalid {
		return refusal("it has the unknown streamer type %d", code)
	}
	return numbers(streamerKinds[code])
}

// A floatRange is what the comment "[low, high, bits]" says of a Float16_t or Double32_t.
type floatRange struct {
	low, high float64
	bits      int
}

// parseRange takes the first brackets that hold a comma; those before them are an array's.
func parseRange(title string) floatRange {
	r := floatRange{bits: 32}
	for _, inside := range bracketed(title) {
		parts := strings.Split(inside, ",")
		if len(parts) < 2 {
			continue
		}
		r.low, r.high = parseLimit(parts[0]), parseLimit(parts[1])
		if len(parts) > 2 {
			if bits, _ := strconv.Atoi(strings.TrimSpace(parts[2])); bits >= 2 && bits <= 32 {
				r.bits = bits
			}
		}
		break
	}
	return r
}

// parseLimit reads a number, or one of the few multiples of pi that ROOT knows.
func parseLimit(text string) float64 {
	const longest = 64
	text = strings.ReplaceAll(strings.ToLower(text), " ", "")
	if !strings.Contains(text, "pi") {
		for n := min(len(text), longest); n > 0; n-- { // ROOT ignores what follows, such as the f of 1.5f
			if x, err := strconv.ParseFloat(text[:n], 64); err == nil {
				return x
			}
		}
		return 0
	}
	x := math.Pi
	switch {
	case strings.Contains(text, "2pi"), strings.Contains(text, "2*pi"), strings.Contains(text, "twopi"):
		x *= 2
	case strings.Contains(text, "pi/2"):
		x /= 2
	case strings.Contains(text, "pi/4"):
		x /= 4
	}
	if strings.Contains(text, "-") {
		return -x
	}
	return x
}

// bracketed gives what stands within each pair of square brackets.
func bracketed(text string) (insides []string) {
	for {
		_, rest, _ := strings.Cut(text, "[")
		inside, after, closed := strings.Cut(rest, "]")
		if !closed {
			return insides
		}
		insides, text = append(insides, inside), after
	}
}

// packedFloats reads a Float16_t or Double32_t. With a range it is a number of steps from the low end.
// Otherwise it is a float32 whose mantissa is cut to some bits, or is whole if that number is 0.
func packedFloats[T float32 | float64](kind columnar.Kind, r floatRange, usualBits int) codec {
	const mostBits = 14
	bits := int(r.low)
	if r.bits <= mostBits {
		bits = r.bits
	}
	if bits == 0 {
		bits = usualBits
	}
	size, value := 4, func(b []byte) T { return T(math.Float32frombits(binary.BigEndian.Uint32(b))) }
	switch {
	case r.low < r.high:
		// This rounds as uproot does. ROOT's own result can differ by less than one step.
		step, low := T(math.Ldexp(r.high-r.low, -r.bits)), T(r.low)
		value = func(b []byte) T { return T(T(binary.BigEndian.Uint32(b))*step) + low } //nolint:unconvert // a conversion forbids fusing
	case bits < 0 || bits > mostBits:
		return refusal("its range from %v to %v is empty", r.low, r.high)
	case bits > 0:
		size, value = 3, func(b []byte) T {
			mantissa, sign := uint32(binary.BigEndian.Uint16(b[1:])), uint32(1)<<(bits+1)
			x := math.Float32frombits(uint32(b[0])<<23 | (mantissa&(sign-1))<<(23-bits))
			if mantissa&sign != 0 {
				x = -x
			}
			return T(x)
		}
	}
	return codec{Type: columnar.Type{Kind: kind}, read: func(r *entry, v *columnar.Vector, n int) {
		data := r.take(n * size)
		out := columnar.Extend[T](v, len(data)/size)
		for i := range out {
			out[i] = value(data[i*size:])
		}
	}}
}
