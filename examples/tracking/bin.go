package tracking

import (
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
)

func init() { core.Declare("BinHits", func() *binAlg { return &binAlg{} }) }

// bins is how many divisions in phi a layer has.
const bins = 256

// hit is a digit that fired. Like digits, hits are in one row for each layer, but in order of bin,
// and the end of a row is unused.
type hit struct {
	phi, z float32
	column int32 // of its digit
}

// noHit stands where the position of a hit would.
const noHit = -1

// binAlg sorts the hits, so that those near a point can be looked up.
type binAlg struct {
	core.Algorithm `doc:"sorts each layer's hits by azimuth"`

	Digits core.In[kernel.Array[digit]] `key:"Digits"`
	Hits   core.Out[kernel.Array[hit]]  `key:"Hits"`
	// Edges has bins+1 positions in Hits for each layer: where each bin starts and the last ends.
	Edges core.Out[kernel.Array[int32]] `key:"HitBinEdges"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *binAlg) Execute(evt *core.Event) error {
	digits := a.Digits.Get(evt)
	hits, edges := kernel.MakeUnzeroed[hit](evt, digits.Len()), kernel.Make[int32](evt, layers*(bins+1))
	a.Hits.Put(evt, hits)
	a.Edges.Put(evt, edges)
	return a.KernelRunnerSvc.Execute(evt, sortLayerTask(layers, hits, edges, digits))
}

// binAt counts bins from phi = 0, and on past a whole turn; bin&(bins-1) is the one meant.
func binAt(phi float32) int { return int(int32(kmath.Floor(phi * (bins / (2 * math.Pi))))) }

// window returns the first and last bin within reach of phi.
func window(phi, reach float32) (first, last int) {
	first = binAt(phi - reach)
	return first, min(binAt(phi+reach), first+bins-1)
}

// hitsIn returns the range of hits in one bin.
func hitsIn(edges []int32, layer, bin int) (from, to int32) {
	at := layer*(bins+1) + bin&(bins-1)
	return edges[at], edges[at+1]
}

// sortLayer is a counting sort. One index does a whole layer, which keeps the order within a bin the
// same on every device; a GPU gets its parallelism from the other events in the launch.
//
//athrun:kernel
func sortLayer(layer int, hits []hit, edges []int32, digits []digit) {
	width := len(digits) / layers
	row, edge := digits[layer*width:(layer+1)*width], edges[layer*(bins+1):(layer+1)*(bins+1)]
	for _, d := range row {
		edge[binAt(d.phi)&(bins-1)] += d.fired
	}
	end := int32(layer * width)
	for bin := range edge {
		end += edge[bin]
		edge[bin] = end
	}
	for column, d := range row {
		if d.fired != 0 {
			bin := binAt(d.phi) & (bins - 1)
			at := edge[bin] - 1
			edge[bin], hits[at] = at, hit{d.phi, d.z, int32(column)}
		}
	}
}
