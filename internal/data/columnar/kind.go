package columnar

import "reflect"

// Number is any numeric element of a column.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Element is any element of a column.
type Element interface{ bool | Number }

// Kind says what a node of a Type is.
type Kind uint8

// The kinds. Invalid marks a column that cannot be read.
const (
	Invalid Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	String
	List
	Array
	Record
	Optional
)

var kinds = [...]struct {
	goType reflect.Type
	// digits is the number of bits in the magnitude of the integers that the
	// kind holds exactly.
	digits int
	values func() anyValues
}{
	Bool:    {reflect.TypeFor[bool](), 0, newValues[bool]},
	Int8:    {reflect.TypeFor[int8](), 7, newValues[int8]},
	Int16:   {reflect.TypeFor[int16](), 15, newValues[int16]},
	Int32:   {reflect.TypeFor[int32](), 31, newValues[int32]},
	Int64:   {reflect.TypeFor[int64](), 63, newValues[int64]},
	Uint8:   {reflect.TypeFor[uint8](), 8, newValues[uint8]},
	Uint16:  {reflect.TypeFor[uint16](), 16, newValues[uint16]},
	Uint32:  {reflect.TypeFor[uint32](), 32, newValues[uint32]},
	Uint64:  {reflect.TypeFor[uint64](), 64, newValues[uint64]},
	Float32: {reflect.TypeFor[float32](), 24, newValues[float32]},
	Float64: {reflect.TypeFor[float64](), 53, newValues[float64]},
}

// KindOf gives the kind of number that is laid out as t is, or Invalid. It
// accepts int, uint and named types.
func KindOf(t reflect.Type) Kind {
	for k := Bool; k <= Float64; k++ {
		switch own := kinds[k].goType; {
		case own.Size() != t.Size():
		case own.Kind() == t.Kind(), t.Kind() == reflect.Int && k <= Int64, t.Kind() == reflect.Uint && k.isUnsigned():
			return k
		}
	}
	return Invalid
}

// IsNumber reports whether k is an integer, a float or Bool.
func (k Kind) IsNumber() bool { return Bool <= k && k <= Float64 }

// IsFloat reports whether k is Float32 or Float64.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// Size is the size of one number in bytes.
func (k Kind) Size() int { return int(kinds[k].goType.Size()) }

// IsInteger reports whether k is a signed or unsigned integer.
func (k Kind) IsInteger() bool { return Int8 <= k && k <= Uint64 }

func (k Kind) isUnsigned() bool { return Uint8 <= k && k <= Uint64 }

// WidensTo reports whether every value of kind k is also a value of kind to.
func (k Kind) WidensTo(to Kind) bool {
	switch {
	case k == Bool, k == String:
		return k == to
	case !k.IsNumber(), !to.IsNumber(), to == Bool:
		return false
	case !k.IsInteger() && to.IsInteger(), !k.isUnsigned() && to.isUnsigned():
		return false
	}
	return kinds[k].digits <= kinds[to].digits
}

// Range bounds the values of an integer column.
type Range struct {
	Min int64  // at most 0
	Max uint64 // at least 0
}

func (r Range) fits(k Kind) bool {
	if k == Bool || !k.IsNumber() || (r.Min < 0 && k.isUnsigned()) {
		return false
	}
	largest := ^uint64(0) >> (64 - kinds[k].digits)
	return r.Max <= largest && (r.Min == 0 || uint64(-(r.Min+1)) <= largest)
}
