package plotting

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"regexp"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/draw/label"
)

// processColours are M. Petroff's ten (arXiv:2107.02270), which people with any colour vision can tell apart.
var processColours = []color.RGBA{
	{0x3F, 0x90, 0xDA, 0xFF}, {0xFF, 0xA9, 0x0E, 0xFF}, {0xBD, 0x1F, 0x01, 0xFF}, {0x94, 0xA4, 0xA2, 0xFF}, {0x83, 0x2D, 0xB6, 0xFF},
	{0xA9, 0x6B, 0x59, 0xFF}, {0xE7, 0x63, 0x00, 0xFF}, {0xB9, 0xAC, 0x70, 0xFF}, {0x71, 0x75, 0x81, 0xFF}, {0x92, 0xDA, 0xDD, 0xFF},
}

// The band is dark above colours, and lighter where it has only points to compete with.
var darkHatch, lightHatch = color.RGBA{0x3A, 0x3A, 0x3A, 0xFF}, color.RGBA{0x88, 0x88, 0x88, 0xFF}

// layer is a process in a stack. top is its sum with those below it.
type layer struct {
	key
	top []float64
}

// layers stacks the simulation, the largest process on top and first. A process has the same colour in every plot,
// unless there are more than colours: then the smallest are drawn as one.
func (p Plot) layers() (layers []layer) {
	simulated, _ := p.nominals()
	ordered := slices.Clone(simulated)
	slices.SortStableFunc(ordered, func(a, b interfaces.HistogramPart) int { return cmp.Compare(sum(inside(b.SumW)), sum(inside(a.SumW))) })
	crowded := len(ordered) > len(processColours)
	for i, part := range ordered[:min(len(ordered), len(processColours))] {
		name, colour := p.labelOf(part.Process), i
		if !crowded {
			colour = slices.IndexFunc(simulated, func(other interfaces.HistogramPart) bool { return other.Process == part.Process })
		} else if i == len(processColours)-1 {
			name = fmt.Sprintf("%d others", len(ordered)-i)
		}
		top, _ := p.total(ordered[i:])
		layers = append(layers, layer{key{name, processColours[colour], fillMark}, top})
	}
	return layers
}

var unitPattern = regexp.MustCompile(`\[([^\[\]]+)\]\s*$|\(([kMGT]?eV)\)\s*$`)

// yieldLabel gives the width of the bins if they have one, in the unit that ends the axis's label.
func yieldLabel(a interfaces.Axis) string {
	width := (a.High - a.Low) / float64(a.Bins)
	unit := unitPattern.FindStringSubmatch(a.Label)
	switch {
	case len(a.Edges) > 0:
		return "Events / bin"
	case unit != nil:
		return fmt.Sprintf("Events / %.3g %s", width, unit[1]+unit[2])
	case width == 1:
		return "Events"
	}
	return fmt.Sprintf("Events / %.3g", width)
}

// stack draws the processes, the collisions and the band of uncertainty, and below them their ratios to the simulation.
func (c *canvas) stack(plot Plot, title string) {
	plot = plot.coarse()
	layers, predicted, observed := plot.layers(), plot.prediction(), plot.observation()
	var keys []key
	ratioTitle := "Rel. unc."
	if _, collisions := plot.nominals(); len(collisions) > 0 {
		name := "data"
		if len(collisions) == 1 {
			name = collisions[0].Process
		}
		keys, ratioTitle = append(keys, key{plot.labelOf(name), Ink, dotMark}), "Data / Pred."
	}
	reach := slices.Concat(inside(predicted.high), inside(predicted.value), inside(observed.value), inside(observed.high))
	for _, l := range layers {
		keys, reach = append(keys, l.key), append(reach, inside(l.top)...)
	}
	switch {
	case len(plot.sources()) > 0:
		keys = append(keys, key{"Stat. + syst.", darkHatch, hatchMark})
	case len(layers) > 0:
		keys = append(keys, key{"Stat. unc.", darkHatch, hatchMark})
	default:
		ratioTitle = ""
	}

	band, ratio := predicted.over(predicted.value), observed.over(predicted.value)
	main, lower := c.twoPanels(plot, reach, len(keys), ratioAxis(ratioTitle, band.low, band.high, ratio.low, ratio.high))
	columns := main.columns(plot.Axes[0])
	for _, l := range layers {
		main.Fill(l.colour, main.band(columns, make([]float64, len(l.top)), l.top)...)
	}
	main.hatch(columns, predicted, darkHatch)
	main.points(columns, observed, Ink)
	main.annotate(plot, title, main.legend(keys))
	if lower != nil {
		lower.grid()
		lower.hatch(columns, band, lightHatch)
		lower.Fill(Note, line(lower.Left, lower.atY(1), lower.Right, lower.atY(1)))
		for cell, n := range observed.value {
			if n > 0 && predicted.value[cell] <= 0 {
				ratio.value[cell] = math.Inf(1) // an arrow marks data where nothing is predicted
			}
		}
		lower.points(columns, ratio, Ink)
	}
	c.frames(main, lower)
}

func (p *panel) hatch(columns []column, m measured, colour color.RGBA) {
	if boxes := p.band(columns, m.low, m.high); len(boxes) > 0 {
		p.Shapes = append(p.Shapes, figure.Shape{Colour: colour, Boxes: boxes, Hatched: true})
	}
}

// ratioAxis is centred on 1. It holds most of the values, so that a few bins with hardly an event do not flatten the rest.
func ratioAxis(title string, values ...[]float64) axis {
	const share = 0.85
	needed := 0.0
	for _, series := range values {
		var distances []float64
		for _, x := range inside(series) {
			if !math.IsNaN(x) {
				distances = append(distances, math.Abs(x-1))
			}
		}
		slices.Sort(distances)
		if len(distances) > 0 {
			needed = max(needed, distances[int(share*float64(len(distances)))])
		}
	}
	steps := []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5}
	i, _ := slices.BinarySearch(steps, needed/1.4)
	step := steps[min(i, len(steps)-1)]
	reach := 1.6 * step
	if i == len(steps) {
		reach = 1.99 * step
	}
	a := axis{Scale: Scale{Low: 1 - reach, High: 1 + reach}, title: title}
	for halves := -3; halves <= 3; halves++ {
		t := Tick{Value: 1 + float64(halves)*step/2}
		if halves%2 == 0 {
			t.Label = tickLabel(t.Value)
		}
		a.ticks = append(a.ticks, t)
	}
	return a
}

// twoPanels lays out a panel for some values and a legend above them, and one for ratios unless those have no title.
func (c *canvas) twoPanels(plot Plot, values []float64, keys int, ratios axis) (main, lower *panel) {
	room, x := figure.Box{Top: math.Round(1.2 * c.em), Right: c.Width, Bottom: c.Height}, c.binAxis(plot.Axes[0], "x", 0.85*c.Width)
	whole := c.newPanel(room, x, ratios)
	divide := whole.Bottom
	if ratios.title != "" {
		divide -= math.Round(0.26 * whole.Height())
	}
	taken := min(0.6, (c.legendDepth(max(keys, 2))+0.3*c.em)/(divide-whole.Top))
	y := valueAxis(headroomScale(values, plot.Log, taken), yieldLabel(plot.Axes[0]), 8)
	main = &panel{c, whole.Box, x, y}
	main.Left, main.Bottom = max(whole.Left, c.newPanel(room, x, y).Left), divide
	if ratios.title != "" {
		lower = &panel{c, whole.Box, x, ratios}
		lower.Left, lower.Top = main.Left, divide+math.Round(0.5*c.em)
	}
	return main, lower
}

func (c *canvas) frames(main, lower *panel) {
	main.frame(0)
	if lower != nil {
		lower.frame(0)
	}
	cmp.Or(lower, main).labelX(c.Height)
}

// annotate writes the heading and the luminosity above the panel, and the title and any warning left of the legend.
func (p *panel) annotate(plot Plot, title string, legendLeft float64) {
	pen, y := p.pen(Ink, p.em, 1), p.Top-0.4*p.em
	lumi := ""
	if plot.Split.Luminosity > 0 {
		lumi = luminosity(plot.Split.Luminosity)
	}
	p.Write(pen, p.Right, y, lumi)
	pen.Align, pen.Room = 0, p.Width()-(label.Set(lumi).Width+1)*p.em
	p.Write(pen, p.Left, y, plot.Heading)

	x := p.Left + 0.9*p.em
	pen.Size, pen.Room, y = p.tickSize(), legendLeft-x-0.5*p.em, p.Top+1.65*p.em
	if title != "" {
		p.Write(pen, x, y, title)
		y += 1.2 * p.em
	}
	if plot.Split.Partial {
		pen.Colour = Red
		p.Write(pen, x, y, "#bf{"+partialMark+"}")
	}
}
