package builtin

import (
	"unsafe"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
)

// Number is any integer or float.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// NumberType describes a Number to a kernel, so that one kernel serves them all.
type NumberType struct{ Class, Bytes int32 }

// The classes of NumberType.
const (
	Unsigned = iota
	Signed
	Float
)

// TypeOf describes T.
func TypeOf[T Number]() NumberType {
	var zero T
	t := NumberType{Unsigned, int32(unsafe.Sizeof(zero))}
	if (zero+1)/2 != 0 {
		t.Class = Float
	} else if zero-1 < 0 {
		t.Class = Signed
	}
	return t
}

// Numbers is an array in host memory whose type is known only at run time.
type Numbers struct {
	first unsafe.Pointer // nil if there are none
	NumberType
}

// Numbers returns the elements of a span in host memory.
func (s Span) Numbers(t NumberType) Numbers { return numbersAt(Elements[byte](s), t) }

// HostNumbers is launch.Host for numbers of the given type.
func HostNumbers(c *slot.Cursor, v launch.View, t NumberType) (Numbers, error) {
	start, err := launch.Host[byte](c, v)
	return numbersAt(start, t), err
}

func numbersAt(start []byte, t NumberType) Numbers {
	if len(start) == 0 {
		return Numbers{}
	}
	return Numbers{unsafe.Pointer(&start[0]), t}
}

// Read converts the elements that lie so many places after from. If there are none at all, it gives 1s.
func (n Numbers) Read(to []float64, from int, places []uint8) {
	switch n.NumberType {
	case NumberType{}:
		for i := range to {
			to[i] = 1
		}
	case NumberType{Float, 4}:
		read[float32](to, n, from, places)
	case NumberType{Float, 8}:
		read[float64](to, n, from, places)
	case NumberType{Signed, 1}:
		read[int8](to, n, from, places)
	case NumberType{Signed, 2}:
		read[int16](to, n, from, places)
	case NumberType{Signed, 4}:
		read[int32](to, n, from, places)
	case NumberType{Signed, 8}:
		read[int64](to, n, from, places)
	case NumberType{Unsigned, 1}:
		read[uint8](to, n, from, places)
	case NumberType{Unsigned, 2}:
		read[uint16](to, n, from, places)
	case NumberType{Unsigned, 4}:
		read[uint32](to, n, from, places)
	case NumberType{Unsigned, 8}:
		read[uint64](to, n, from, places)
	}
}

func read[T Number](to []float64, n Numbers, from int, places []uint8) {
	for i, place := range places {
		to[i] = float64(*(*T)(unsafe.Add(n.first, (from+int(place))*int(n.Bytes))))
	}
}
