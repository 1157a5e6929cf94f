// Package onnxtest writes small ONNX files, for tests that must not need Python.
package onnxtest

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Message encodes a field that holds other fields, or text.
func Message(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

// Integer encodes a field that holds one.
func Integer(number protowire.Number, x int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(x))
}

// Model encodes a graph of float32 tensors. Its lines are such as "input x N 3 4", "y = Mul x x" and "output y".
func Model(lines ...string) []byte {
	const float32Type, fileVersion, operatorsVersion = 1, 8, 17
	graph := Message(2, []byte("test"))
	for _, line := range lines {
		words := strings.Fields(line)
		switch tensorType := Integer(1, float32Type); words[0] {
		case "input":
			graph = append(graph, Message(11, Message(1, []byte(words[1])), Message(2, Message(1, tensorType, shape(words[2:]))))...)
		case "output":
			graph = append(graph, Message(12, Message(1, []byte(words[1])), Message(2, Message(1, tensorType)))...)
		default:
			node := [][]byte{Message(2, []byte(words[0])), Message(4, []byte(words[2]))}
			for _, input := range words[3:] {
				node = append(node, Message(1, []byte(input)))
			}
			graph = append(graph, Message(1, node...)...)
		}
	}
	return slices.Concat(Integer(1, fileVersion), Message(7, graph), Message(8, Integer(2, operatorsVersion)))
}

func shape(lengths []string) []byte {
	var axes [][]byte
	for _, word := range lengths {
		axis := Message(2, []byte(word))
		if length, err := strconv.Atoi(word); err == nil {
			axis = Integer(1, length)
		}
		axes = append(axes, Message(1, axis))
	}
	return Message(2, axes...)
}
