package tracking

import (
	"iter"
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/reduce"
)

func init() { core.Declare("BinHits", func() *binAlg { return &binAlg{} }) }

// bins is how many divisions in phi a layer has.
const bins = 256

// hit is a digit that fired. Hits are in order of layer and bin, and the end of their array is unused.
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
	// Edges has the position in Hits where each bin of each layer starts, and where the last ends.
	Edges core.Out[kernel.Array[int32]] `key:"HitBinEdges"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *binAlg) Execute(evt *core.Event) error {
	digits, runner := a.Digits.Get(evt), a.KernelRunnerSvc
	n := digits.Len()
	bin, hits := kernel.MakeUnzeroed[int32](evt, n), kernel.MakeUnzeroed[hit](evt, n)
	if err := runner.Execute(evt, findBinTask(n, bin, digits)); err != nil {
		return err
	}
	edges, members, err := reduce.Group(evt, runner, bin, layers*bins)
	if err != nil {
		return err
	}
	a.Hits.Put(evt, hits)
	a.Edges.Put(evt, edges)
	return runner.Execute(evt, arrangeTask(n, hits, members, digits))
}

// binAt counts bins from phi = 0, and on past a whole turn; bin&(bins-1) is the one meant.
func binAt(phi float32) int { return int(int32(kmath.Floor(phi * (bins / (2 * math.Pi))))) }

// findBin counts the digits from the last. That sets the order within a bin, and so which of two tracks
// is the duplicate.
//
//athrun:kernel
func findBin(i int, bin []int32, digits []digit) {
	at := int32(len(digits) - 1 - i)
	bin[i] = -1
	if d := digits[at]; d.fired != 0 {
		bin[i] = at/int32(len(digits)/layers)*bins + int32(binAt(d.phi)&(bins-1))
	}
}

//athrun:kernel
func arrange(k int, hits []hit, members []int32, digits []digit) {
	at := int32(len(digits)-1) - members[k]
	hits[k] = hit{digits[at].phi, digits[at].z, at % int32(len(digits)/layers)}
}

// binned is what binAlg produces.
type binned struct {
	hits  []hit
	edges []int32
}

// near yields the hits of a layer whose bins are within reach of phi, with their positions.
func (b binned) near(layer int, phi, reach float32) iter.Seq2[int32, hit] {
	return func(yield func(int32, hit) bool) {
		first := binAt(phi - reach)
		for bin, last := first, min(binAt(phi+reach), first+bins-1); bin <= last; bin++ {
			edge := layer*bins + bin&(bins-1)
			for at, end := b.edges[edge], b.edges[edge+1]; at < end; at++ {
				if !yield(at, b.hits[at]) {
					return
				}
			}
		}
	}
}
