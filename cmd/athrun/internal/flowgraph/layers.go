package flowgraph

import (
	"cmp"
	"slices"

	"github.com/athrun/athrun/interfaces"
)

// Layers puts each algorithm in a layer after those of its producers, and orders each layer so that
// links stay short. The data flow must have no cycle. gonum's graph/layout has no layered layout, and
// Graphviz would have to be installed wherever a report is written.
func Layers(g *interfaces.Graph) (layers [][]int) {
	producers, readers := make([][]int, len(g.Nodes)), make([][]int, len(g.Nodes))
	waiting := make([]int, len(g.Nodes))
	for _, l := range Links(g) {
		if l.From != Input {
			producers[l.To], readers[l.From] = append(producers[l.To], l.From), append(readers[l.From], l.To)
			waiting[l.To]++
		}
	}
	var layer []int
	for i, node := range g.Nodes {
		if node.Sequence == nil && waiting[i] == 0 {
			layer = append(layer, i)
		}
	}
	for len(layer) > 0 {
		layers = append(layers, layer)
		var next []int
		for _, i := range layer {
			for _, reader := range readers[i] {
				waiting[reader]--
				if waiting[reader] == 0 {
					next = append(next, reader)
				}
			}
		}
		layer = next
	}

	// Sweeping back and forth, each node moves to the mean place of its neighbours.
	place, pull := make([]float64, len(g.Nodes)), make([]float64, len(g.Nodes))
	settle := func(layer []int, neighbours [][]int) {
		for _, i := range layer {
			pull[i] = place[i]
			if len(neighbours[i]) > 0 {
				pull[i] = 0
			}
			for _, other := range neighbours[i] {
				pull[i] += place[other] / float64(len(neighbours[i]))
			}
		}
		slices.SortStableFunc(layer, func(a, b int) int { return cmp.Compare(pull[a], pull[b]) })
		for at, i := range layer {
			place[i] = float64(at) - float64(len(layer)-1)/2
		}
	}
	for sweep := range 7 {
		for at := range layers {
			if sweep%2 == 0 {
				settle(layers[at], producers)
			} else {
				settle(layers[len(layers)-1-at], readers)
			}
		}
	}
	return layers
}
