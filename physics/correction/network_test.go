package correction

import (
	"fmt"
	"math"
	"testing"
)

func TestNetworkLayers(t *testing.T) {
	// The layer sees (2, -1), and the result is 10 times its first output plus its second.
	const network = `{"inputs": [{"name": "a", "type": "real"}, {"name": "n", "type": "int"}], "output": {"type": "real"}, "data": {
		"nodetype": "lwtnn", "finalizer": {"parser": "TFormula", "expression": "x+10*y", "variables": ["q", "p"]}, "opaque": {"layers": [%s],
		"inputs": [{"name": "a", "offset": 1, "scale": 0.5}, {"name": "n", "offset": 0, "scale": 1}], "outputs": ["p", "q"]}}}`
	const identity, matrix = `"weights": [], "bias": []`, `"weights": [1, 2, 3, 4], "bias": [0.5, -4]` // gives (0.5, -2)
	activated := func(activation string) string {
		return `{"architecture": "dense", ` + identity + `, "activation": ` + activation + `}`
	}
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for layer, want := range map[string][2]float64{
		activated(`"rectified"`):                             {2, 0},
		activated(`"abs"`):                                   {2, 1},
		activated(`"tanh_legacy"`):                           {math.Tanh(2), math.Tanh(-1)},
		activated(`"sigmoid"`):                               {logistic(2), logistic(-1)},
		activated(`"softmax"`):                               {logistic(3), logistic(-3)},
		activated(`"hard_sigmoid"`):                          {0.9, 0.3},
		activated(`"elu"`):                                   {2, math.Expm1(-1)},
		activated(`{"function": "leakyrelu", "alpha": 0.3}`): {2, -0.3},
		activated(`{"function": "swish", "alpha": 3}`):       {2 * logistic(6), -logistic(-3)},

		`{"architecture": "dense", "activation": "linear", ` + matrix + `}`:               {0.5, -2},
		`{"architecture": "normalization", "weights": [2, 3], "bias": [1, 5]}`:            {6, 12},
		`{"architecture": "maxout", "sublayers": [{` + matrix + `}, {` + identity + `}]}`: {2, -1},
		`{"architecture": "highway", "activation": "abs", "components": {"t": {` + matrix + `}, "carry": {` + identity + `}}}`: {
			0.5*logistic(2) + 2*logistic(-2), 2*logistic(-1) - logistic(1)},
	} {
		c, err := compilePlain("c", fmt.Appendf(nil, network, layer), nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := c.eval([]Arg{Value(3.0), Value(-1)})
		if err != nil || !(math.Abs(got-10*want[0]-want[1]) < 1e-13) {
			t.Errorf("%s: got %v, %v; want outputs of %v", layer, got, err, want)
		}
	}
}
