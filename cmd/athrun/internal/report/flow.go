package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/athrun/athrun/cmd/athrun/internal/flowgraph"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
)

// Up to maxBoxes algorithms are drawn as boxes with their names, and more as dots.
const (
	maxBoxes  = 40
	flowWidth = 1080
	maxLinks  = 20_000
)

// flowChart is the data flow, from left to right.
type flowChart struct {
	Boxes   bool
	W, H    float64
	Nodes   []flowNode
	Links   []flowLink
	Omitted int // links
}

// flowNode is centred on X and Y. It is a box of width W, or a dot of radius R.
type flowNode struct {
	ID                      int
	Name, Type, Label, Time string
	Critical                bool
	X, Y, W, R              float64
}

type flowLink struct {
	From, To   int
	Keys, Path string
	Critical   bool
}

// drawFlow returns nil for a job in which no data flows.
func drawFlow(g *interfaces.Graph, times []float64, critical *criticalPath) *flowChart {
	links, layers := flowgraph.Links(g), flowgraph.Layers(g)
	if len(links) == 0 {
		return nil
	}
	if slices.ContainsFunc(links, func(l flowgraph.Link) bool { return l.From == flowgraph.Input }) {
		layers = slices.Insert(layers, 0, []int{flowgraph.Input})
	}
	step := map[int]int{} // along the critical path, from 1
	if critical != nil {
		for i, b := range critical.Steps {
			step[b.Node] = i + 1
		}
	}
	f := &flowChart{Boxes: len(slices.Concat(layers...)) <= maxBoxes}
	// The critical path runs along the middle.
	for _, layer := range layers {
		if at := slices.IndexFunc(layer, func(i int) bool { return step[i] > 0 }); at >= 0 && !f.Boxes {
			node := layer[at]
			_ = slices.Insert(slices.Delete(layer, at, at+1), len(layer)/2, node) // in place
		}
	}
	f.place(g, layers, times)
	index, layerOf := map[int]*flowNode{}, map[int]int{}
	for i := range f.Nodes {
		n := &f.Nodes[i]
		index[n.ID], n.Critical = n, step[n.ID] > 0
	}
	for at, layer := range layers {
		for _, i := range layer {
			layerOf[i] = at
		}
	}
	f.Omitted = max(0, len(links)-maxLinks)
	for _, l := range links[:len(links)-f.Omitted] {
		from, to := index[l.From], index[l.To]
		x0, x1, bow := from.X+from.W/2, to.X-to.W/2, 0.0
		if skipped := layerOf[l.To] - layerOf[l.From] - 1; f.Boxes && skipped > 0 {
			// It goes round the boxes in between, above and below in turn.
			bow = float64(skipped%2*2-1) * min(80, 30+10*float64(skipped))
		}
		reach := min((x1-x0)/2, 60)
		f.Links = append(f.Links, flowLink{
			From: l.From, To: l.To, Keys: shorten(strings.Join(l.Keys, ", "), 300), Critical: from.Critical && step[l.To] == step[l.From]+1,
			Path: fmt.Sprintf("M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f", x0, from.Y, x0+reach, from.Y+bow, x1-reach, to.Y+bow, x1, to.Y),
		})
	}
	// What is drawn last is on top.
	slices.SortStableFunc(f.Links, func(a, b flowLink) int { return rank(a.Critical) - rank(b.Critical) })
	slices.SortStableFunc(f.Nodes, func(a, b flowNode) int { return rank(a.Critical) - rank(b.Critical) })
	return f
}

func rank(critical bool) int {
	if critical {
		return 1
	}
	return 0
}

func (f *flowChart) place(g *interfaces.Graph, layers [][]int, times []float64) {
	const boxPitch, boxGap, dotPitch, margin, dotsHeight = 50, 44, 12, 16, 560
	tallest := float64(len(slices.MaxFunc(layers, func(a, b []int) int { return len(a) - len(b) })))
	f.H = min(tallest*dotPitch, dotsHeight) + 2*margin
	if f.Boxes {
		f.H = max(tallest*boxPitch+margin, min(140, float64(len(layers))*30))
	}
	longest, left := slices.Max(times), float64(margin)
	for _, layer := range layers {
		first, width := len(f.Nodes), 0.0
		pitch, middle := min(dotPitch, dotsHeight/float64(len(layer))), float64(len(layer)/2)
		if f.Boxes {
			pitch, middle = boxPitch, float64(len(layer)-1)/2
		}
		for at, i := range layer {
			n := flowNode{ID: i, Name: "input", Y: f.H/2 + pitch*(float64(at)-middle), R: 2.2}
			if i != flowgraph.Input {
				n.Name, n.Type = g.Nodes[i].Name, g.Nodes[i].Type
				if times[i] > 0 {
					n.Time, n.R = amount.Seconds(times[i]), n.R+6*math.Sqrt(times[i]/longest)
				}
			}
			if f.Boxes {
				n.Label = shorten(n.Name, 28)
				width = max(width, 70, 20+1.05*glyphWidth*float64(len([]rune(n.Label))))
			}
			f.Nodes = append(f.Nodes, n)
		}
		for i := range f.Nodes[first:] {
			f.Nodes[first+i].X, f.Nodes[first+i].W = left+width/2, width
		}
		f.W = left + width + margin
		if f.Boxes {
			left += width + boxGap
		} else {
			left += max(5, (flowWidth-2*margin)/float64(max(1, len(layers)-1)))
		}
	}
}

// Left is the box's left edge, from its centre.
func (n flowNode) Left() float64 { return -n.W / 2 }
