package correction

import "strconv"

// Input is a Go type for an input: floats for correctionlib's real, integers for its int, and string.
type Input interface {
	float32 | float64 | int | int32 | int64 | uint8 | uint32 | uint64 | string
}

// kind is one of correctionlib's types.
type kind uint8

const (
	realKind kind = iota
	intKind
	stringKind
)

var (
	kindsByName = map[string]kind{"real": realKind, "int": intKind, "string": stringKind}
	goTypes     = [...]string{realKind: "float64", intKind: "int", stringKind: "string"}
)

// Arg is a value for one input of a [Func].
type Arg struct {
	kind    kind
	number  float64 // set for an integer too
	integer int64
	text    string
}

// Value makes an argument.
func Value[T Input](value T) Arg {
	switch v := any(value).(type) {
	case float64:
		return Arg{number: v}
	case string:
		return Arg{kind: stringKind, text: v}
	case float32:
		return Arg{number: float64(v)}
	case int:
		return integer(int64(v))
	case int32:
		return integer(int64(v))
	case uint8:
		return integer(int64(v))
	case uint32:
		return integer(int64(v))
	case uint64:
		return integer(int64(v))
	}
	return integer(any(value).(int64))
}

func integer(v int64) Arg { return Arg{kind: intKind, number: float64(v), integer: v} }

func zero[T Input]() Arg {
	var value T
	return Value(value)
}

// spell is the value in a message.
func (a Arg) spell() string {
	switch a.kind {
	case stringKind:
		return strconv.Quote(a.text)
	case intKind:
		return strconv.FormatInt(a.integer, 10)
	}
	return strconv.FormatFloat(a.number, 'g', -1, 64)
}
