//go:build cgo

package program

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
)

type inCaller struct{ interfaces.IKernelRunnerSvc }

func (inCaller) Execute(_ *interfaces.Event, task interfaces.IKernelTask) error {
	err := task.Execute(interfaces.StreamHolder{})
	task.Finished(err, true)
	return err
}

// numbers has one in rare of any size and kind.
func numbers(rng *rand.Rand, n, rare int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
		if rng.IntN(rare) == 0 {
			values[i] = math.Float32frombits(rng.Uint32() & []uint32{^uint32(0), 0xff800000, 0x80000000}[rng.IntN(3)])
		}
	}
	return values
}

// describeEveryStep puts out each kind of arithmetic on a matrix.
func describeEveryStep(b *Builder, rng *rand.Rand, outer, inner int) {
	x, width := b.Input(0, []int{outer, inner}), 1+rng.IntN(140)
	product := func() Value { return b.Product(x, numbers(rng, inner*width, 1e9), width) }
	b.Output(product())
	b.Output(b.Apply(Relu, b.Combine(Add, product(), b.Constant([]int{width}, numbers(rng, width, 50)))))
	for op := Identity; op <= Erf; op++ {
		b.Output(b.Apply(op, x))
	}
	for op := Add; op <= If; op++ {
		for _, y := range []Value{x, b.Reduce(Add, x, 0), b.Reduce(Max, x, 1), b.Reduce(Min, x, 0), b.Reduce(Mul, x, 1), b.Number(0)} {
			b.Output(b.Combine(op, x, y))
			b.Output(b.Combine(op, y, x))
		}
	}
}

func TestGoAndEachWidthOfVectorGiveTheSameBits(t *testing.T) {
	usual := vectors
	defer func() { vectors = usual }()
	widest, ok := usual()
	if !ok {
		t.Skip("this processor or build runs only the Go form")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		outer, inner, rows := 1+rng.IntN(6), 1+rng.IntN(40), 1+rng.IntN(40)
		p, err := Build("forms", 0, func(b *Builder) { describeEveryStep(b, rng, outer, inner) })
		if err != nil {
			t.Fatal(err)
		}
		input := kernel.Wrap(nil, numbers(rng, rows*outer*inner, []int{2, 300}[rng.IntN(2)]))
		var want []uint32
		for wide := int32(-1); wide <= widest; wide++ {
			vectors = func() (int32, bool) { return wide, wide >= 0 }
			results, err := p.Run(nil, inCaller{}, rows, []kernel.Array[float32]{input})
			got, hostErr := results.Host(nil)
			if err != nil || hostErr != nil {
				t.Fatal(err, hostErr)
			}
			if want == nil {
				want = recast[uint32](got)
			} else if !slices.Equal(recast[uint32](got), want) {
				t.Fatalf("%d rows of %d by %d: vectors of width number %d differ from Go", rows, outer, inner, wide)
			}
		}
	}
}
