package plotting

import (
	"image/color"
	"math"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/histogram"
)

// measured is a value with its errors for each cell of one axis. A NaN is not drawn.
type measured struct{ value, low, high []float64 }

func newMeasured(cells int) measured {
	return measured{make([]float64, cells), make([]float64, cells), make([]float64, cells)}
}

// set takes the errors as distances.
func (m measured) set(cell int, value, below, above float64) {
	m.value[cell], m.low[cell], m.high[cell] = value, value-below, value+above
}

// inside drops the flow cells.
func inside(cells []float64) []float64 { return cells[1 : len(cells)-1] }

// between gives the boxes from one value to another in each column. Equal neighbours share one.
func (p *panel) between(columns []column, from, to []float64) (boxes []figure.Box) {
	for _, c := range columns {
		a, b := from[c.first:c.end], to[c.first:c.end]
		box := figure.Between(c.left, p.atY(min(slices.Min(a), slices.Min(b))), c.right, p.atY(max(slices.Max(a), slices.Max(b))), 0)
		last := len(boxes) - 1
		if last >= 0 && boxes[last].Top == box.Top && boxes[last].Bottom == box.Bottom {
			boxes[last].Right = box.Right
			continue
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// band is between, without the boxes that have no height.
func (p *panel) band(columns []column, from, to []float64) []figure.Box {
	return slices.DeleteFunc(p.between(columns, from, to), func(b figure.Box) bool { return b.Height() == 0 })
}

// steps draws the outline of some bins.
func (p *panel) steps(columns []column, values []float64, colour color.RGBA, thickness float64) {
	var lines []figure.Box
	levels := p.between(columns, values, values)
	for i, level := range levels {
		lines = append(lines, figure.Between(level.Left, level.Top, level.Right, level.Bottom, thickness/2))
		if i > 0 && (levels[i-1].Top > level.Bottom || levels[i-1].Bottom < level.Top) {
			lines = append(lines, figure.Between(level.Left, levels[i-1].Top, level.Left, level.Top, thickness/2))
		}
	}
	p.Fill(colour, lines...)
}

// points draws dots with error bars. An arrow stands for one that is off the scale.
func (p *panel) points(columns []column, m measured, colour color.RGBA) {
	shape := figure.Shape{Colour: colour}
	for _, c := range columns {
		bin := c.first
		for i := c.first; i < c.end && math.IsNaN(m.value[bin]); i++ {
			bin = i
		}
		x, value := c.middle(), m.value[bin]
		switch radius := min(0.22*p.em, max(0.4*(c.right-c.left), 1)); {
		case math.IsNaN(value), p.y.Log && value <= 0:
			continue
		case value > p.y.High:
			p.Write(p.pen(colour, 0.6*p.em, 0.5), x, p.Top+0.45*p.em, "▲")
		case value < p.y.Low:
			p.Write(p.pen(colour, 0.6*p.em, 0.5), x, p.Bottom-0.05*p.em, "▼")
		default:
			shape.Dots = append(shape.Dots, figure.Between(x, p.atY(value), x, p.atY(value), radius))
		}
		if from, to := p.atY(m.low[bin]), p.atY(m.high[bin]); from != to {
			shape.Boxes = append(shape.Boxes, figure.Between(x, from, x, to, max(0.5, math.Floor(p.em/7)/4)))
		}
	}
	p.Shapes = append(p.Shapes, shape)
}

func (p *panel) grid() {
	var lines []figure.Box
	for _, t := range p.y.ticks {
		if t.Label != "" {
			lines = append(lines, line(p.Left, p.atY(t.Value), p.Right, p.atY(t.Value)))
		}
	}
	p.Fill(Grid, lines...)
}

// bars draws a histogram of one dimension.
func (c *canvas) bars(h interfaces.HistogramContents, log bool, room figure.Box) {
	reach := slices.Clone(inside(h.SumW))
	for i, w := range inside(h.SumW) {
		reach = append(reach, w+math.Copysign(math.Sqrt(h.SumW2[i+1]), w))
	}
	p := c.newPanel(room, c.binAxis(h.Axes[0], "x", 0.85*room.Width()), valueAxis(ContentScale(reach, log, 0.06), contentLabel(h), 9))
	p.grid()
	columns := p.columns(h.Axes[0])
	p.Fill(Faint, p.band(columns, make([]float64, len(h.SumW)), h.SumW)...)
	p.steps(columns, h.SumW, Blue, math.Round(c.em/10))
	var errors []figure.Box
	for _, column := range columns {
		w, bar := h.SumW[column.first], math.Sqrt(h.SumW2[column.first])
		if box := line(column.middle(), p.atY(w-bar), column.middle(), p.atY(w+bar)); column.right-column.left >= 3 && box.Height() >= 3 {
			errors = append(errors, box)
		}
	}
	p.Fill(Blue, errors...)
	p.frame(room.Left)
	p.labelX(room.Bottom)
}

// means gives a profile's means with their errors, as ROOT does by default.
func means(h interfaces.HistogramContents) measured {
	m := newMeasured(len(h.SumW))
	for cell, w := range h.SumW {
		mean := histogram.Mean(h, cell)
		if w == 0 {
			mean = math.NaN()
		}
		spread := math.Sqrt(max(0, h.SumWV2[cell]/w-mean*mean))
		bar := spread * math.Sqrt(h.SumW2[cell]) / math.Abs(w)
		m.set(cell, mean, bar, bar)
	}
	return m
}

// profile draws the means of a profile of one dimension: with samples, those of simulation and of the collisions.
func (c *canvas) profile(plot Plot, room figure.Box) {
	all, keys := []measured{means(plot.HistogramContents)}, []key{{label: "Simulation", colour: Blue, mark: dotMark}}
	simulated, collisions := plot.nominals()
	for _, part := range collisions[:min(len(simulated), len(collisions), 1)] {
		all, keys = append(all, means(part.HistogramContents)), append(keys, key{label: plot.labelOf(part.Process), colour: Ink, mark: dotMark})
	}
	var reach []float64
	for _, m := range all {
		reach = slices.Concat(reach, inside(m.low), inside(m.high))
	}
	y := valueAxis(rangeScale(reach, plot.Log, 0.1*float64(len(all))), contentLabel(plot.HistogramContents), 9)
	p := c.newPanel(room, c.binAxis(plot.Axes[0], "x", 0.85*room.Width()), y)
	p.grid()
	for i, m := range all {
		p.points(p.columns(plot.Axes[0]), m, keys[i].colour)
	}
	if len(keys) > 1 {
		p.legend(keys)
	}
	p.frame(room.Left)
	p.labelX(room.Bottom)
}
