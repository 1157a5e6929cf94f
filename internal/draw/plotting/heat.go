package plotting

import (
	"image"
	"image/color"
	"math"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/histogram"
)

// heatLevels is few enough to share a PNG's palette with a plot's other colours.
const heatLevels = 190

// heatPalette has a clear colour for empty cells, and then runs from dark blue through green to yellow. It grows
// steadily lighter, so it also reads in grey.
var heatPalette = sync.OnceValue(func() color.Palette {
	stops := [...][3]float64{{45, 20, 95}, {50, 90, 145}, {30, 150, 140}, {105, 200, 95}, {250, 230, 50}}
	palette := color.Palette{color.RGBA{}}
	for level := range heatLevels {
		t := float64(level) / (heatLevels - 1) * float64(len(stops)-1)
		i := min(int(t), len(stops)-2)
		mix := func(c int) uint8 { return uint8(stops[i][c] + float64((stops[i+1][c]-stops[i][c])*(t-float64(i)))) }
		palette = append(palette, color.RGBA{mix(0), mix(1), mix(2), 0xFF})
	}
	return palette
})

func heatIndex(position float64) uint8 { return 1 + uint8(position*(heatLevels-1)) }

// heatValues gives what each cell shows, and NaN for an empty one or one outside the axes.
func heatValues(h interfaces.HistogramContents) []float64 {
	values := make([]float64, len(h.SumW))
	for cell, w := range h.SumW {
		if _, ok := binsOf(h.Axes, cell); !ok || w == 0 {
			w = math.NaN()
		} else if h.SumWV != nil {
			w = histogram.Mean(h, cell)
		}
		values[cell] = w
	}
	return values
}

// strongest returns, of some cells in rows of a width, the value farthest from zero.
func strongest(values []float64, width int, columns, rows span) float64 {
	found := math.NaN()
	for row := rows.first; row < rows.end; row++ {
		for _, x := range values[row*width+columns.first : row*width+columns.end] {
			if math.IsNaN(found) || math.Abs(x) > math.Abs(found) {
				found = x
			}
		}
	}
	return found
}

// heatMap draws a histogram or profile of two dimensions.
func (c *canvas) heatMap(h interfaces.HistogramContents, log bool, room figure.Box) {
	values := heatValues(h)
	scale := ContentScale(values, log, 0)
	if h.SumWV != nil {
		scale = rangeScale(values, log, 0)
	}
	z := valueAxis(scale, contentLabel(h), 7)
	inner := room
	inner.Right -= math.Round(c.widest(z) + 2.6*c.em)
	p := c.newPanel(inner, c.binAxis(h.Axes[0], "x", 0.8*inner.Width()), c.binAxis(h.Axes[1], "y", 0.8*inner.Height()))

	cells := image.NewPaletted(image.Rect(0, 0, max(1, int(p.Width())), max(1, int(p.Height()))), heatPalette())
	columns := pixelBins(h.Axes[0], cells.Rect.Dx())
	for j, rows := range pixelBins(h.Axes[1], cells.Rect.Dy()) {
		for i, s := range columns {
			if value := strongest(values, h.Axes[0].Bins+2, s, rows); value > 0 || value <= 0 && !z.Log {
				cells.SetColorIndex(i, cells.Rect.Dy()-1-j, heatIndex(z.Position(value)))
			}
		}
	}
	c.Shapes = append(c.Shapes, figure.Shape{Picture: cells, Boxes: []figure.Box{p.Box}})
	p.frame(room.Left)
	p.labelX(room.Bottom)
	p.colourBar(z, room.Right)
}

// colourBar stands between the panel and right.
func (p *panel) colourBar(z axis, right float64) {
	bar := figure.Box{Left: p.Right + math.Round(0.7*p.em), Top: p.Top, Right: p.Right + math.Round(1.7*p.em), Bottom: p.Bottom}
	shades := image.NewPaletted(image.Rect(0, 0, 1, heatLevels), heatPalette())
	for i := range shades.Pix {
		shades.Pix[i] = uint8(heatLevels - i)
	}
	p.Shapes = append(p.Shapes, figure.Shape{Picture: shades, Boxes: []figure.Box{bar}})
	lines := p.outline(bar)
	for _, t := range z.ticks {
		if y := bar.Bottom - z.Position(t.Value)*bar.Height(); t.Label != "" {
			lines = append(lines, line(bar.Right-0.3*p.em, y, bar.Right, y))
			p.Write(p.pen(Ink, p.tickSize(), 0), bar.Right+0.35*p.em, y+0.35*p.tickSize(), t.Label)
		}
	}
	p.Fill(Ink, lines...)
	p.Write(figure.Pen{Colour: Ink, Size: p.em, Align: 1, Upward: true, Room: bar.Height()}, right-0.7*p.em, bar.Top, z.title)
}

// projections draws a histogram of three dimensions as its sums along each axis in turn.
func (c *canvas) projections(h interfaces.HistogramContents, log bool, room figure.Box) {
	small := &canvas{c.Figure, 0.75 * c.em}
	width, height := math.Floor(room.Width()/2), math.Floor(room.Height()/2)
	for i, kept := range [][2]int{{0, 1}, {2, 1}, {0, 2}} { // neighbours share an axis
		left, top := room.Left+width*float64(i%2), room.Top+height*float64(i/2)
		small.heatMap(project(h, kept), log, figure.Box{Left: left, Top: top, Right: left + width, Bottom: top + height})
	}
	x, y := room.Left+1.5*width, room.Top+1.4*height
	c.Write(c.pen(Note, small.em, 0.5), x, y, "Each map is summed over")
	c.Write(c.pen(Note, small.em, 0.5), x, y+1.4*small.em, "the bins of the third axis")
}

func project(h interfaces.HistogramContents, kept [2]int) (flat interfaces.HistogramContents) {
	for _, i := range kept {
		a := h.Axes[i]
		if a.Label == "" {
			a.Label = "xyz"[i : i+1]
		}
		flat.Axes = append(flat.Axes, a)
	}
	width := flat.Axes[0].Bins + 2
	flat.SumW, flat.SumW2 = make([]float64, width*(flat.Axes[1].Bins+2)), make([]float64, width*(flat.Axes[1].Bins+2))
	for cell := range h.SumW {
		if bins, ok := binsOf(h.Axes, cell); ok {
			flat.SumW[bins[kept[0]]+width*bins[kept[1]]] += h.SumW[cell]
			flat.SumW2[bins[kept[0]]+width*bins[kept[1]]] += h.SumW2[cell]
		}
	}
	return flat
}
