package corpus

import (
	"github.com/athrun/athrun/kernel/random"
	"github.com/athrun/athrun/kernel/reduce"
)

type summary struct {
	sum   reduce.Sum
	least reduce.Min
	most  reduce.Max
}

//athrun:kernel
func summarise(i int, out []summary, counts []int64, x []float64) {
	out[0].sum.Add(x[i])
	out[0].least.Add(x[i])
	out[0].most.Add(x[i])
	reduce.Count(counts, x[i], -2, 2)
}

//athrun:kernel
func conclude(i int, out [][3]float64, in []summary) {
	out[i] = [3]float64{in[i].sum.Value(), in[i].least.Value(), in[i].most.Value()}
}

type draws struct {
	bits           [2]uint64
	uniform, gauss float64
	single         float32
}

//athrun:kernel
func draw(i int, out []draws, seed uint64) {
	r := random.New(seed, i)
	out[i] = draws{[2]uint64{r.Uint64(), r.Uint64()}, r.Float64(), r.Normal(), r.Float32()}
}
