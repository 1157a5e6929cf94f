package plotting

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/draw/figure"
)

// Variation is the plot of one systematic uncertainty.
type Variation struct {
	Name string
	// Draw shows its variations over the nominal sum of the processes that it changes, and their ratios to that.
	Draw func() *figure.Figure
}

// Variations lists the uncertainties in a stack's band.
func (p Plot) Variations() (list []Variation) {
	if !p.IsStack() {
		return nil
	}
	p = p.coarse()
	for _, s := range p.sources() {
		list = append(list, Variation{s.name, func() *figure.Figure {
			c := newCanvas(370, 310, 12)
			c.variation(p, s)
			return c.Figure
		}})
	}
	return list
}

func (c *canvas) variation(plot Plot, s *source) {
	weights, squares := plot.total(s.processes)
	nominal := newMeasured(len(weights))
	for cell, w := range weights {
		nominal.set(cell, w, math.Sqrt(squares[cell]), math.Sqrt(squares[cell]))
	}
	keys, reach := []key{{"nominal ± stat.", Faint, fillMark}}, slices.Concat(inside(weights), inside(nominal.high))
	var varied, ratios [][]float64
	for _, shift := range s.shifts {
		values := slices.Clone(weights)
		for cell, by := range shift.by {
			values[cell] += by
		}
		varied, ratios = append(varied, values), append(ratios, over(values, weights))
		keys, reach = append(keys, key{shift.variation, directionColour(shift.variation), lineMark}), append(reach, inside(values)...)
	}

	main, lower := c.twoPanels(plot, reach, len(keys), ratioAxis("Ratio", ratios...))
	columns, band := main.columns(plot.Axes[0]), nominal.over(weights)
	main.Fill(Faint, main.band(columns, nominal.low, nominal.high)...)
	main.steps(columns, weights, Ink, 1)
	lower.Fill(Faint, lower.band(columns, band.low, band.high)...)
	lower.Fill(Ink, line(lower.Left, lower.atY(1), lower.Right, lower.atY(1)))
	for i, k := range keys[1:] {
		main.steps(columns, varied[i], k.colour, 1.4)
		for cell, ratio := range ratios[i] {
			if math.IsNaN(ratio) {
				ratios[i][cell] = 1
			}
		}
		lower.steps(columns, ratios[i], k.colour, 1.4)
	}
	main.legend(keys)
	var names []string
	for _, part := range s.processes {
		names = append(names, plot.labelOf(part.Process))
	}
	c.Write(figure.Pen{Colour: Note, Size: c.tickSize(), Room: main.Width()}, main.Left, main.Top-0.5*c.em, strings.Join(names, " + "))
	c.frames(main, lower)
}

func directionColour(variation string) color.RGBA {
	if strings.HasSuffix(strings.ToLower(variation), "down") {
		return Blue
	}
	return Red
}
