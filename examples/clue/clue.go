package clue

import (
	"fmt"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/reduce"
)

func init() {
	core.Declare("CLUE", func() *clueAlg { return &clueAlg{Dc: 5, DeltaC: 5, DeltaO: 10, RhoC: 8} })
}

type clueAlg struct {
	core.Algorithm `doc:"clusters each layer's hits by their density"`

	X       core.In[kernel.Array[float32]] `key:"Hit_x"`
	Y       core.In[kernel.Array[float32]] `key:"Hit_y"`
	Weight  core.In[kernel.Array[float32]] `key:"Hit_weight"`
	Layer   core.In[kernel.Array[int32]]   `key:"Hit_layer"`
	Cluster core.Out[kernel.Array[int32]]  `key:"Hit_cluster"`

	Dc     float32 `doc:"distance within which hits add to the density"`
	DeltaC float32 `doc:"distance within which a seed has no denser hit"`
	DeltaO float32 `doc:"distance within which an outlier has no denser hit"`
	RhoC   float32 `doc:"least density of a seed"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *clueAlg) Validate() error {
	if least := min(a.Dc, a.DeltaC, a.DeltaO, a.RhoC); !(least >= 0) {
		return fmt.Errorf("one of Dc, DeltaC, DeltaO and RhoC is %v; each must be 0 or more", least)
	}
	return nil
}

func (a *clueAlg) Execute(evt *core.Event) error {
	x, y, layer, runner := a.X.Get(evt), a.Y.Get(evt), a.Layer.Get(evt), a.KernelRunnerSvc
	n := x.Len()
	numbers := func() kernel.Array[int32] { return kernel.MakeUnzeroed[int32](evt, n) }
	tile, next, seed, cluster := numbers(), numbers(), numbers(), numbers()
	hits, rho := kernel.MakeUnzeroed[hit](evt, n), kernel.MakeUnzeroed[float32](evt, n)
	a.Cluster.Put(evt, cluster)

	if err := runner.Execute(evt, findTileTask(n, tile, x, y, layer)); err != nil {
		return err
	}
	starts, members, err := reduce.Group(evt, runner, tile, layers*side*side)
	if err != nil {
		return err
	}
	if err := runner.Execute(evt, arrangeTask(n, hits, members, x, y, a.Weight.Get(evt), layer)); err != nil {
		return err
	}
	if err := runner.Execute(evt, densityTask(n, rho, hits, starts, a.Dc)); err != nil {
		return err
	}
	if err := runner.Execute(evt, followTask(n, next, seed, rho, hits, starts, members, a.DeltaC, a.DeltaO, a.RhoC)); err != nil {
		return err
	}
	seedsBefore, err := reduce.Offsets(evt, runner, seed)
	if err != nil {
		return err
	}
	return runner.Execute(evt, assignTask(n, cluster, next, seedsBefore))
}

// A layer has side by side tiles, 5 wide. Those at the edge also take what lies beyond.
const layers, side = 100, 100

func bin(v float32) int32 { return max(0, min(side-1, int32((v+250)*0.2))) }

// hit is an element of the hits in order of tile, where neighbours lie close together.
type hit struct {
	x, y, weight float32
	layer        int32
}

func (h hit) distance(to hit) float32 {
	return kmath.Sqrt((h.x-to.x)*(h.x-to.x) + (h.y-to.y)*(h.y-to.y))
}

//athrun:kernel
func findTile(i int, tile []int32, x, y []float32, layer []int32) {
	if layer[i] < 0 || layer[i] >= layers {
		panic("a hit's layer must be from 0 to 99")
	}
	tile[i] = (layer[i]*side+bin(x[i]))*side + bin(y[i])
}

//athrun:kernel
func arrange(k int, hits []hit, members []int32, x, y, weight []float32, layer []int32) {
	i := members[k]
	hits[k] = hit{x[i], y[i], weight[i], layer[i]}
}

//athrun:kernel
func density(k int, rho []float32, hits []hit, starts []int32, dc float32) {
	h, sum := hits[k], float32(0)
	for column := bin(h.x - dc); column <= bin(h.x+dc); column++ {
		row := (h.layer*side + column) * side
		for _, other := range hits[starts[row+bin(h.y-dc)]:starts[row+bin(h.y+dc)+1]] {
			if h.distance(other) <= dc {
				sum += other.weight
			}
		}
	}
	rho[k] = sum
}

// follow finds the next hit on the way to a seed: itself for a seed, and -1 for an outlier.
//
//athrun:kernel
func follow(k int, next, seed []int32, rho []float32, hits []hit, starts, members []int32, deltaC, deltaO, rhoC float32) {
	h, i, higher := hits[k], members[k], int32(-1)
	reach := deltaO
	if rho[k] >= rhoC {
		reach = deltaC
	}
	delta := reach
	for column := bin(h.x - reach); column <= bin(h.x+reach); column++ {
		row := (h.layer*side + column) * side
		for m, end := starts[row+bin(h.y-reach)], starts[row+bin(h.y+reach)+1]; m < end; m++ {
			j, d := members[m], h.distance(hits[m])
			if (rho[m] > rho[k] || rho[m] == rho[k] && j > i) && (d < delta || d == delta && uint32(j) < uint32(higher)) {
				delta, higher = d, j
			}
		}
	}
	next[i], seed[i] = higher, 0
	if higher < 0 && rho[k] >= rhoC {
		next[i], seed[i] = i, 1
	}
}

//athrun:kernel
func assign(i int, cluster, next, seedsBefore []int32) {
	j := int32(i)
	for j >= 0 && next[j] != j {
		j = next[j]
	}
	cluster[i] = -1
	if j >= 0 {
		cluster[i] = seedsBefore[j]
	}
}
