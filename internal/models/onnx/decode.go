package onnx

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// These types have what athrun needs of the messages in onnx.proto. The decoder's numbers are that file's.
type (
	graph struct {
		nodes           []node
		constants       []stored
		inputs, outputs []declared
		// sparse means that it has sparse constants, which are not decoded.
		sparse bool
	}
	node struct {
		name, op, domain string
		inputs, outputs  []string
		attributes       []attribute
	}
	// attribute holds a single value as a list of one.
	attribute struct {
		name    string
		floats  []float32
		ints    []int64
		strings []string
		tensor  *stored
	}
	// stored is a tensor in the file. Its elements are in raw, or else in the list that suits their type.
	stored struct {
		name    string
		dims    []int64
		elem    Element
		raw     []byte
		floats  []float32
		doubles []float64
		ints    []int64
	}
	// declared is an input or output. elem is 0 unless it is a tensor.
	declared struct {
		name     string
		elem     Element
		hasShape bool
		axes     []axis
	}
	// axis has inference.AnyLength if it is open, and may then have a name.
	axis struct {
		length int
		name   string
	}
)

// The limits of a file. Lists of numbers are bounded by its size alone.
const (
	maxMessages = 1 << 21
	maxNesting  = 32
)

var errExternal = errors.New("its weights are in another file, which would be neither in the provenance nor with batch shards; " +
	"make one file of them with onnx.save(onnx.load(OLD), NEW), or export with external_data=False")

// decoder reads messages field by field, so that it can count what it allocates. It keeps its first error.
type decoder struct {
	err             error
	messages, depth int
}

type field struct {
	number protowire.Number
	wire   protowire.Type
	// bytes is the value as it is encoded, without a length before it.
	bytes []byte
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

var errSyntax = errors.New("it is cut short or damaged, or is neither ONNX nor XGBoost's JSON or UBJSON")

func (d *decoder) fields(message field) iter.Seq[field] {
	return func(yield func(field) bool) {
		d.messages++
		d.depth++
		defer func() { d.depth-- }()
		if d.messages > maxMessages || d.depth > maxNesting {
			d.fail(fmt.Errorf("it has over %d parts, or they are nested over %d deep", maxMessages, maxNesting))
		}
		for rest := d.bytes(message); len(rest) > 0 && d.err == nil; {
			number, wire, tagSize := protowire.ConsumeTag(rest)
			size := protowire.ConsumeFieldValue(number, wire, rest[max(tagSize, 0):])
			if tagSize < 0 || size < 0 {
				d.fail(errSyntax)
				return
			}
			f := field{number, wire, rest[tagSize:][:size]}
			if wire == protowire.BytesType {
				f.bytes, _ = protowire.ConsumeBytes(f.bytes)
			}
			rest = rest[tagSize+size:]
			if !yield(f) {
				return
			}
		}
	}
}

func (d *decoder) bytes(f field) []byte {
	if f.wire != protowire.BytesType {
		d.fail(errSyntax)
	}
	return f.bytes
}

func (d *decoder) text(f field) string { return string(d.bytes(f)) }

func (d *decoder) integer(f field) int64 {
	if f.wire != protowire.VarintType {
		d.fail(errSyntax)
	}
	x, _ := protowire.ConsumeVarint(f.bytes)
	return int64(x)
}

// appendNumbers adds a field's one number, or those that are packed in it.
func appendNumbers[T, Bits any](d *decoder, list []T, f field, wire protowire.Type, consume func([]byte) (Bits, int), convert func(Bits) T) []T {
	for rest := f.bytes; len(rest) > 0; {
		bits, size := consume(rest)
		if size < 0 || f.wire != wire && f.wire != protowire.BytesType {
			d.fail(errSyntax)
			break
		}
		list, rest = append(list, convert(bits)), rest[size:]
	}
	return list
}

func (d *decoder) appendInts(list []int64, f field) []int64 {
	return appendNumbers(d, list, f, protowire.VarintType, protowire.ConsumeVarint, func(x uint64) int64 { return int64(x) })
}

func (d *decoder) appendFloats(list []float32, f field) []float32 {
	return appendNumbers(d, list, f, protowire.Fixed32Type, protowire.ConsumeFixed32, math.Float32frombits)
}

const modelGraph, graphOutput = 7, 12

func (d *decoder) model(m *Model, contents []byte) {
	for f := range d.fields(field{wire: protowire.BytesType, bytes: contents}) {
		switch f.number {
		case modelGraph:
			d.graph(&m.graph, f)
		case 8:
			domain, version := "", int64(0)
			for f := range d.fields(f) {
				switch f.number {
				case 1:
					domain = d.domain(f)
				case 2:
					version = d.integer(f)
				}
			}
			m.versions[domain] = version
		case 25: // a function, which is only searched for external data
			for f := range d.fields(f) {
				switch f.number {
				case 7:
					d.node(f)
				case 11:
					d.attribute(f)
				}
			}
		}
	}
}

// domain gives the standard operators' domain the shorter of its two names.
func (d *decoder) domain(f field) string {
	if name := d.text(f); name != "ai.onnx" {
		return name
	}
	return ""
}

func (d *decoder) graph(g *graph, message field) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			g.nodes = append(g.nodes, d.node(f))
		case 5:
			g.constants = append(g.constants, d.tensor(f))
		case 11:
			g.inputs = append(g.inputs, d.declared(f))
		case graphOutput:
			g.outputs = append(g.outputs, d.declared(f))
		case 15:
			g.sparse = true
			d.sparseTensor(f)
		}
	}
}

func (d *decoder) node(message field) (n node) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			n.inputs = append(n.inputs, d.text(f))
		case 2:
			n.outputs = append(n.outputs, d.text(f))
		case 3:
			n.name = d.text(f)
		case 4:
			n.op = d.text(f)
		case 5:
			n.attributes = append(n.attributes, d.attribute(f))
		case 7:
			n.domain = d.domain(f)
		}
	}
	return n
}

// attribute only searches graphs, sparse tensors and lists of tensors for external data.
func (d *decoder) attribute(message field) (a attribute) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			a.name = d.text(f)
		case 2, 7:
			a.floats = d.appendFloats(a.floats, f)
		case 3, 8:
			a.ints = d.appendInts(a.ints, f)
		case 4, 9:
			a.strings = append(a.strings, d.text(f))
		case 5:
			a.tensor = new(d.tensor(f))
		case 6, 11:
			d.graph(new(graph), f)
		case 10:
			d.tensor(f)
		case 22, 23:
			d.sparseTensor(f)
		}
	}
	return a
}

func (d *decoder) tensor(message field) (t stored) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			t.dims = d.appendInts(t.dims, f)
		case 2:
			t.elem = Element(d.integer(f))
		case 4:
			t.floats = d.appendFloats(t.floats, f)
		case 5, 7, 11:
			t.ints = d.appendInts(t.ints, f)
		case 8:
			t.name = d.text(f)
		case 9:
			t.raw = d.bytes(f)
		case 10:
			t.doubles = appendNumbers(d, t.doubles, f, protowire.Fixed64Type, protowire.ConsumeFixed64, math.Float64frombits)
		case 14:
			if d.integer(f) != 0 {
				d.fail(errExternal)
			}
		}
	}
	return t
}

func (d *decoder) sparseTensor(message field) {
	for f := range d.fields(message) {
		if f.number == 1 || f.number == 2 {
			d.tensor(f)
		}
	}
}

func (d *decoder) declared(message field) (v declared) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			v.name = d.text(f)
		case 2:
			for f := range d.fields(f) {
				if f.number == 1 {
					d.tensorType(&v, f)
				}
			}
		}
	}
	return v
}

func (d *decoder) tensorType(v *declared, message field) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			v.elem = Element(d.integer(f))
		case 2:
			v.hasShape = true
			for f := range d.fields(f) {
				if f.number == 1 {
					v.axes = append(v.axes, d.axis(f))
				}
			}
		}
	}
}

// axis takes a length below 1 for an open one, as some exporters mean it.
func (d *decoder) axis(message field) axis {
	a := axis{length: open}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			if length := d.integer(f); length > 0 {
				a.length = int(length)
			}
		case 2:
			a.name = d.text(f)
		}
	}
	return a
}
