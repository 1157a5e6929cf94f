package onnx

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Wrapped returns the file with a further output for each of Outputs, and their names. These have one more
// axis in front, because ONNX Runtime's binding cannot return a tensor that has none. They are appended as a
// message of their own, which protobuf merges into the first.
func (m *Model) Wrapped() (contents []byte, outputs []string) {
	message := func(number protowire.Number, parts ...[]byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
	}
	integer := func(number protowire.Number, x uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), x)
	}
	const axesAreInputs, listOfIntegers = 13, 7
	var graph, version []byte
	axes := message(5, message(1, []byte("axes")), integer(8, 0), integer(20, listOfIntegers))
	switch name := []byte("athrun axes"); {
	case m.versions[""] >= axesAreInputs:
		axes, graph = message(1, name), message(5, message(8, name), integer(1, 1), integer(2, uint64(Int64)), integer(7, 0))
	case m.versions[""] == 0:
		version = message(8, integer(2, oldestVersion))
	}
	for i, out := range m.Outputs {
		name := fmt.Sprint("athrun output ", i)
		outputs = append(outputs, name)
		graph = append(graph, message(1, message(4, []byte("Unsqueeze")), message(1, []byte(out.Value)), axes, message(2, []byte(name)))...)
		graph = append(graph, message(graphOutput, message(1, []byte(name)))...)
	}
	return slices.Concat(m.contents, message(modelGraph, graph), version), outputs
}
