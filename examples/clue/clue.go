package clue

import (
	"iter"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/reduce"
)

func (a *clueAlg) Execute(evt *core.Event) (err error) {
	n, runner := a.X.Get(evt).Len(), a.KernelRunnerSvc
	numbers := func() kernel.Array[int32] { return kernel.MakeUnzeroed[int32](evt, n) }
	e := eventArrays{x: a.X.Get(evt), y: a.Y.Get(evt), weight: a.Weight.Get(evt), layer: a.Layer.Get(evt),
		tile: numbers(), next: numbers(), seed: numbers(), cluster: numbers(), hits: kernel.MakeUnzeroed[hit](evt, n), rho: kernel.MakeUnzeroed[float32](evt, n)}
	a.Cluster.Put(evt, e.cluster)
	if err := runner.Execute(evt, e.findTileTask(n)); err != nil {
		return err
	}
	e.starts, e.members, err = reduce.Group(evt, runner, e.tile, layers*side*side)
	if err != nil {
		return err
	}
	for _, task := range [...]*kernel.Task{e.arrangeTask(n), e.densityTask(n, a.Dc), e.followTask(n, a.DeltaC, a.DeltaO, a.RhoC)} {
		if err := runner.Execute(evt, task); err != nil {
			return err
		}
	}
	seedsBefore, err := reduce.Offsets(evt, runner, e.seed)
	if err != nil {
		return err
	}
	return runner.Execute(evt, e.assignTask(n, seedsBefore))
}

// A layer has side by side tiles, 5 wide. Those at the edge also take what lies beyond.
const layers, side = 100, 100

func bin(v float32) int32 { return max(0, min(side-1, int32((v+250)*0.2))) }

type hit struct{ x, y, weight float32 }

// event numbers its hits in two ways: i as they arrive, and k in order of tile, where neighbours lie together.
type event struct {
	x, y, weight                     []float32 // by i
	layer, tile, next, seed, cluster []int32   // by i; a seed or outlier is its own next
	starts, members                  []int32   // the first k of each tile, and the i of each k
	hits                             []hit     // by k
	rho                              []float32 // by k
}

// around yields the k of each hit within a radius of one, and its distance.
func (e event) around(centre int, radius float32) iter.Seq2[int32, float32] {
	h, layer := e.hits[centre], e.layer[e.members[centre]]
	return func(yield func(int32, float32) bool) {
		for column := bin(h.x - radius); column <= bin(h.x+radius); column++ {
			row := (layer*side + column) * side
			for k, end := e.starts[row+bin(h.y-radius)], e.starts[row+bin(h.y+radius)+1]; k < end; k++ {
				dx, dy := h.x-e.hits[k].x, h.y-e.hits[k].y
				if d := kmath.Sqrt(dx*dx + dy*dy); d <= radius && !yield(k, d) {
					return
				}
			}
		}
	}
}

//athrun:kernel
func (e event) findTile(i int) {
	if e.layer[i] < 0 || e.layer[i] >= layers {
		panic("a hit's layer must be from 0 to 99")
	}
	e.tile[i] = (e.layer[i]*side+bin(e.x[i]))*side + bin(e.y[i])
}

//athrun:kernel
func (e event) arrange(k int) {
	e.hits[k] = hit{e.x[e.members[k]], e.y[e.members[k]], e.weight[e.members[k]]}
}

//athrun:kernel
func (e event) density(k int, dc float32) {
	var sum float32
	for other := range e.around(k, dc) {
		sum += e.hits[other].weight
	}
	e.rho[k] = sum
}

//athrun:kernel
func (e event) follow(k int, deltaC, deltaO, rhoC float32) {
	i, rho, delta, higher := e.members[k], e.rho[k], deltaO, e.members[k]
	if rho >= rhoC {
		delta = deltaC
	}
	for other, d := range e.around(k, delta) {
		j := e.members[other]
		if (e.rho[other] > rho || e.rho[other] == rho && j > i) && (d < delta || d == delta && (j < higher || higher == i)) {
			delta, higher = d, j
		}
	}
	e.next[i], e.seed[i] = higher, 0
	if higher == i && rho >= rhoC {
		e.seed[i] = 1
	}
}

//athrun:kernel
func (e event) assign(i int, seedsBefore []int32) {
	j := int32(i)
	for e.next[j] != j {
		j = e.next[j]
	}
	e.cluster[i] = e.seed[j]*(seedsBefore[j]+1) - 1 // -1 behind an outlier
}
