package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Element is the type of a tensor's elements, by ONNX's number.
type Element int

// The types that athrun can read.
const (
	Float32 Element = 1
	Uint8   Element = 2
	Int8    Element = 3
	Uint16  Element = 4
	Int16   Element = 5
	Int32   Element = 6
	Int64   Element = 7
	Bool    Element = 9
	Float64 Element = 11
)

// text is the type of class names, which the kernels pass along as numbers but never put out.
const text Element = 8

var littleEndian = binary.LittleEndian

var elements = map[Element]struct {
	name   string
	size   int
	decode func([]byte) float64
}{
	Float32: {"float32", 4, func(b []byte) float64 { return float64(math.Float32frombits(littleEndian.Uint32(b))) }},
	Float64: {"float64", 8, func(b []byte) float64 { return math.Float64frombits(littleEndian.Uint64(b)) }},
	Bool:    {"bool", 1, func(b []byte) float64 { return float64(min(b[0], 1)) }},
	Uint8:   {"uint8", 1, func(b []byte) float64 { return float64(b[0]) }},
	Int8:    {"int8", 1, func(b []byte) float64 { return float64(int8(b[0])) }},
	Uint16:  {"uint16", 2, func(b []byte) float64 { return float64(littleEndian.Uint16(b)) }},
	Int16:   {"int16", 2, func(b []byte) float64 { return float64(int16(littleEndian.Uint16(b))) }},
	Int32:   {"int32", 4, func(b []byte) float64 { return float64(int32(littleEndian.Uint32(b))) }},
	Int64:   {"int64", 8, func(b []byte) float64 { return float64(int64(littleEndian.Uint64(b))) }},
}

func (e Element) String() string {
	if !e.readable() {
		return fmt.Sprint("ONNX's type ", int(e))
	}
	return elements[e].name
}

func (e Element) readable() bool { return elements[e].size > 0 }
func (e Element) isFloat() bool  { return e == Float32 || e == Float64 }

// check refuses a readable tensor whose elements do not fill its shape.
func (t *stored) check() error {
	if !t.elem.readable() {
		return nil
	}
	want := 1.0
	for _, length := range t.dims {
		if length < 0 {
			return fmt.Errorf("the tensor %.100q has an axis of length %d", t.name, length)
		}
		want *= float64(length)
	}
	size := elements[t.elem].size
	if have := len(t.raw)/size + len(t.floats) + len(t.doubles) + len(t.ints); float64(have) != want || len(t.raw)%size != 0 {
		return fmt.Errorf("the tensor %.100q has %d numbers, but its shape needs %.0f", t.name, have, want)
	}
	return nil
}

// numbers returns the elements of a readable tensor.
func (t *stored) numbers() []float64 {
	e := elements[t.elem]
	numbers := make([]float64, 0, len(t.raw)/e.size)
	for at := 0; at < len(t.raw); at += e.size {
		numbers = append(numbers, plain(e.decode(t.raw[at:])))
	}
	return appendPlain(appendPlain(appendPlain(numbers, t.floats), t.doubles), t.ints)
}

func appendPlain[T float32 | float64 | int64](numbers []float64, more []T) []float64 {
	for _, x := range more {
		numbers = append(numbers, plain(float64(x)))
	}
	return numbers
}
