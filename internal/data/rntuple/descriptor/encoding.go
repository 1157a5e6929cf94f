package descriptor

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/internal/data/columnar"
)

// An Encoding is a column's type on storage.
type Encoding uint16

// The encodings, by their codes.
const (
	Bit Encoding = iota
	Byte
	Char
	Int8
	UInt8
	Int16
	UInt16
	Int32
	UInt32
	Int64
	UInt64
	Real16
	Real32
	Real64
	Index32
	Index64
	Switch
	SplitInt16
	SplitUInt16
	SplitInt32
	SplitUInt32
	SplitInt64
	SplitUInt64
	SplitReal16
	SplitReal32
	SplitReal64
	SplitIndex32
	SplitIndex64
	Real32Trunc
	Real32Quant
)

var encodings = [...]struct {
	kind                columnar.Kind
	leastBits, mostBits int
}{
	Bit:  {columnar.Bool, 1, 1},
	Byte: {columnar.Uint8, 8, 8}, Char: {columnar.Int8, 8, 8},
	Int8: {columnar.Int8, 8, 8}, UInt8: {columnar.Uint8, 8, 8},
	Int16: {columnar.Int16, 16, 16}, SplitInt16: {columnar.Int16, 16, 16},
	Int32: {columnar.Int32, 32, 32}, SplitInt32: {columnar.Int32, 32, 32},
	Int64: {columnar.Int64, 64, 64}, SplitInt64: {columnar.Int64, 64, 64},
	UInt16: {columnar.Uint16, 16, 16}, SplitUInt16: {columnar.Uint16, 16, 16},
	UInt32: {columnar.Uint32, 32, 32}, SplitUInt32: {columnar.Uint32, 32, 32},
	UInt64: {columnar.Uint64, 64, 64}, SplitUInt64: {columnar.Uint64, 64, 64},
	Real16: {columnar.Float32, 16, 16}, SplitReal16: {columnar.Float32, 16, 16},
	Real32: {columnar.Float32, 32, 32}, SplitReal32: {columnar.Float32, 32, 32},
	Real64: {columnar.Float64, 64, 64}, SplitReal64: {columnar.Float64, 64, 64},
	Real32Trunc: {columnar.Float32, 10, 31}, Real32Quant: {columnar.Float32, 1, 32},
	Index32: {columnar.Invalid, 32, 32}, SplitIndex32: {columnar.Invalid, 32, 32},
	Index64: {columnar.Invalid, 64, 64}, SplitIndex64: {columnar.Invalid, 64, 64},
	Switch: {columnar.Invalid, 96, 96},
}

// Kind is that of a known encoding's elements, or Invalid if they are indices or switches.
func (e Encoding) Kind() columnar.Kind { return encodings[e].kind }

// Bits is the size of an element of a known encoding, or its largest if columns may choose.
func (e Encoding) Bits() int { return encodings[e].mostBits }

// IsSplit reports whether a page has the first bytes of all its elements, then the second bytes, and so on.
func (e Encoding) IsSplit() bool { return SplitInt16 <= e && e <= SplitIndex64 }

// IsZigzag reports whether an integer's sign is moved to its lowest bit.
func (e Encoding) IsZigzag() bool { return e == SplitInt16 || e == SplitInt32 || e == SplitInt64 }

// IsIndex reports whether the elements say where collections end, counted from the start of the cluster.
// If they are also split, each but the first of a page is stored as its difference from the one before.
func (e Encoding) IsIndex() bool {
	return e == Index32 || e == Index64 || e == SplitIndex32 || e == SplitIndex64
}

// Check says why a column cannot be decoded, or returns nil.
func (c Column) Check() error {
	switch {
	case int(c.Encoding) >= len(encodings):
		return fmt.Errorf("its column type %#x is from a later version of the format", uint16(c.Encoding))
	case c.Bits < encodings[c.Encoding].leastBits || c.Bits > encodings[c.Encoding].mostBits:
		return fmt.Errorf("its column type %#x cannot have %d bits", uint16(c.Encoding), c.Bits)
	case c.Encoding == Real32Quant && !c.HasRange:
		return errors.New("its values are quantised, but their range is missing")
	}
	return nil
}

// typeNames has the C++ type of a field of each kind.
var typeNames = [...]string{
	columnar.Bool: "bool", columnar.Float32: "float", columnar.Float64: "double",
	columnar.Int8: "std::int8_t", columnar.Int16: "std::int16_t", columnar.Int32: "std::int32_t", columnar.Int64: "std::int64_t",
	columnar.Uint8: "std::uint8_t", columnar.Uint16: "std::uint16_t", columnar.Uint32: "std::uint32_t", columnar.Uint64: "std::uint64_t",
}

// TypeName gives the C++ type of a field that holds one number or bool.
func TypeName(k columnar.Kind) string { return typeNames[k] }

// KindOf is the inverse of TypeName, and gives Invalid for any other type.
func KindOf(typeName string) columnar.Kind {
	for k, name := range typeNames {
		if name == typeName {
			return columnar.Kind(k)
		}
	}
	return columnar.Invalid
}
