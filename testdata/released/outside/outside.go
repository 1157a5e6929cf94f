// Package outside stands for a user's package that was written against the first release. Neither it
// nor its generated files may change.
package outside

import (
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/random"
	"github.com/athrun/athrun/kernel/reduce"
)

func init() {
	core.Declare("Outside::Simulate", func() *simulate { return &simulate{Count: 50, Gain: 1.25} })
	core.Declare("Outside::Measure", func() *measure {
		return &measure{Spectrum: core.Histogram{Name: "energy", X: core.Axis{Bins: 8, High: 16}}}
	})
	core.Declare("Outside::ReadSkim", func() *readSkim { return new(readSkim) })
}

type hit struct {
	Energy float32
	Layer  int32
}

type detector struct {
	Gain   float32
	Layers int32
}

//athrun:kernel
func draw(i int, hits []hit, seed uint64, d detector) {
	stream := random.New(seed, i)
	energy := -d.Gain * kmath.Log(1-stream.Float32()) * kmath.Cosh(2*stream.Float32())
	hits[i] = hit{energy, int32(i) % d.Layers}
}

//athrun:kernel
func occupy(i int, occupancy []int32, hits []hit, threshold float32) {
	if hits[i].Energy > threshold {
		atomic.Add(&occupancy[hits[i].Layer], 1)
	}
}

//athrun:kernel 2d
func correlate(x, y int, pairs []float64, hits []hit, width int) {
	pairs[y*width+x] = float64(hits[x].Energy)*float64(hits[y].Energy) + 0.1
}

type simulate struct {
	core.Algorithm
	Hits    core.Out[kernel.Array[hit]]
	Offsets core.Out[kernel.Array[int32]]
	Count   int
	Gain    float32

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *simulate) Execute(evt *core.Event) error {
	const layers = 4
	hits, occupancy := kernel.Make[hit](evt, a.Count), kernel.Make[int32](evt, layers)
	if err := a.KernelRunnerSvc.Execute(evt, drawTask(a.Count, hits, evt.Random().Uint64(), detector{a.Gain, layers})); err != nil {
		return err
	}
	if err := a.KernelRunnerSvc.Execute(evt, occupyTask(a.Count, occupancy, hits, 1)); err != nil {
		return err
	}
	offsets, err := reduce.Offsets(evt, a.KernelRunnerSvc, occupancy)
	a.Hits.Put(evt, hits)
	a.Offsets.Put(evt, offsets)
	return err
}

type measure struct {
	core.Algorithm
	Hits     core.In[[]hit]
	Offsets  core.In[[]int32]
	Spectrum core.Histogram
	Energy   core.Accumulator[float64, *core.Sum]
	Bits     core.Counter // changes with any bit of a kernel's result
}

func (a *measure) Execute(evt *core.Event) error {
	hits := a.Hits.Get(evt)
	pairs := make([]float64, len(hits)*len(hits))
	if err := correlateCPU(len(hits), len(hits), pairs, hits, len(hits)); err != nil {
		return err
	}
	var sum checksum
	for _, h := range hits {
		a.Spectrum.Fill(evt, float64(h.Energy))
		a.Energy.Add(evt, float64(h.Energy))
	}
	for _, pair := range pairs {
		sum.add(pair)
	}
	for _, offset := range a.Offsets.Get(evt) {
		sum.add(float64(offset))
	}
	a.Bits.Add(evt, int64(sum))
	return nil
}

// readSkim sums up a skim's values, and their order.
type readSkim struct {
	core.Algorithm
	Pt     core.In[[]float64] `key:"Muon_pt"`
	Charge core.In[[]int64]   `key:"Muon_charge"`
	Mass   core.In[float64]   `key:"DimuonMass"`
	Bits   core.Counter
}

func (a *readSkim) Execute(evt *core.Event) error {
	var sum checksum
	sum.add(float64(evt.Entry()))
	sum.add(a.Mass.Get(evt))
	for i, pt := range a.Pt.Get(evt) {
		sum.add(pt * float64(a.Charge.Get(evt)[i]))
	}
	a.Bits.Add(evt, int64(sum))
	return nil
}

type checksum uint32

func (c *checksum) add(x float64) {
	bits := math.Float64bits(x)
	*c = (*c ^ checksum(bits) ^ checksum(bits>>32)) * 1_000_003
}
