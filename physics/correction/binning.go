package correction

import (
	"fmt"
	"math"
	"sort"
)

// flow is what a binning does with a value outside its bins.
type flow uint8

const (
	flowError flow = iota
	flowClamp
	flowWrap
	flowContent
)

var flowsByName = map[string]flow{"error": flowError, "clamp": flowClamp, "wrap": flowWrap}

// binning chooses a node by the bins of one or more inputs. The last axis varies fastest.
type binning struct {
	axes    []axis
	content []node
	flow    flow
	outside node // for flowContent
}

type axis struct {
	input     input
	bins      int
	low, high float64
	edges     []float64 // nil if the bins are equally wide
}

func (b *builder) binning(e *element, inputs, edges []*element) *binning {
	if len(inputs) != len(edges) || len(inputs) == 0 || len(inputs) > maxInputs {
		e.fail("it has %d inputs and edges for %d; want the same number, from 1 to %d", len(inputs), len(edges), maxInputs)
		return nil
	}
	n := &binning{flow: flowContent}
	bins := 1.0 // as an integer it could overflow
	for i := range inputs {
		n.axes = append(n.axes, readAxis(b.numericInput(inputs[i]), edges[i]))
		bins *= float64(n.axes[i].bins)
	}
	n.content = each(e.get("content").items(), b.node)
	if float64(len(n.content)) != bins {
		e.get("content").fail("it has %d values for %v bins", len(n.content), bins)
	}
	switch flow := e.get("flow"); {
	case is[string](flow) && !isNonFinite(flow), !flow.present():
		n.flow = oneOf(flow, flowsByName)
	default:
		n.outside = b.node(flow)
	}
	return n
}

func readAxis(in input, e *element) axis {
	if is[map[string]any](e) {
		a := axis{input: in, bins: int(e.get("n").integer()), low: e.get("low").number(), high: e.get("high").number()}
		if a.bins < 1 || !(a.low < a.high) || math.IsInf(a.high-a.low, 0) {
			e.fail("the bins of %s need n above 0, and low below high, both finite", in.name)
		}
		return a
	}
	edges := each(e.items(), (*element).number)
	if len(edges) < 2 {
		e.fail("the input %s needs at least two edges", in.name)
		return axis{}
	}
	for i := 1; i < len(edges); i++ {
		if !(edges[i-1] < edges[i]) {
			e.fail("the edges of %s must ascend, but %v follows %v", in.name, edges[i], edges[i-1])
		}
	}
	return axis{in, len(edges) - 1, edges[0], edges[len(edges)-1], edges}
}

func (n *binning) choose(args []Arg) (*node, error) {
	index := 0
	for i := range n.axes {
		a := &n.axes[i]
		x := args[a.input.at].number
		bin := -1
		switch {
		case n.flow == flowWrap:
			bin = a.wrappedBin(x)
		case a.low <= x && x < a.high:
			bin = a.bin(x)
		case n.flow == flowContent:
			return &n.outside, nil
		case n.flow == flowClamp && x < a.low:
			bin = 0
		case n.flow == flowClamp:
			bin = a.bins - 1
		}
		if bin < 0 {
			return nil, fmt.Errorf("the input %s is %v, outside its bins from %v to %v", a.input.name, x, a.low, a.high)
		}
		index = index*a.bins + bin
	}
	return &n.content[index], nil
}

// bin finds a value that is not below the axis. Rounding cannot take it past the last bin.
func (a *axis) bin(x float64) int {
	if a.edges == nil {
		return a.uniformBin(a.fraction(x))
	}
	return sort.Search(a.bins-1, func(i int) bool { return x < a.edges[i+1] })
}

func (a *axis) fraction(x float64) float64 { return (x - a.low) / (a.high - a.low) }

func (a *axis) uniformBin(fraction float64) int { return min(int(float64(a.bins)*fraction), a.bins-1) }

// wrappedBin takes the axis to repeat. It returns -1 if the value or the axis is not finite.
func (a *axis) wrappedBin(x float64) int {
	fraction := a.fraction(x)
	fraction -= math.Floor(fraction)
	wrapped := a.low + float64(fraction*(a.high-a.low))
	switch {
	case math.IsNaN(wrapped):
		return -1
	case a.edges == nil:
		return a.uniformBin(fraction)
	}
	return a.bin(wrapped)
}
