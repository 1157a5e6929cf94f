package plotting

import (
	"cmp"
	"image/color"
	"math"
	"sort"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/draw/label"
)

// canvas is a figure being drawn. All its lengths follow em, the size of an axis's title.
type canvas struct {
	*figure.Figure
	em float64
}

func newCanvas(width, height, em float64) *canvas {
	return &canvas{&figure.Figure{Width: width, Height: height, Density: 1}, em}
}

// tickSize is that of the numbers along an axis, and of a legend.
func (c *canvas) tickSize() float64 { return 0.86 * c.em }

func (c *canvas) pen(colour color.RGBA, size, align float64) figure.Pen {
	return figure.Pen{Colour: colour, Size: size, Align: align}
}

// axis is one side of a panel.
type axis struct {
	Scale
	title string
	ticks []Tick
	// named means that the labelled ticks are names in the middle of bins.
	named bool
}

// valueAxis has at most about so many numbers.
func valueAxis(s Scale, title string, most int) axis {
	a := axis{Scale: s, title: title, ticks: s.Ticks(most)}
	for i, t := range a.ticks {
		a.ticks[i].Label = typeset(t.Label)
	}
	return a
}

// typeset writes a number's minus and power of ten as a book would.
func typeset(number string) string {
	digits, power, hasPower := strings.Cut(number, "e")
	if hasPower {
		power = strings.NewReplacer("+0", "", "+", "", "-0", "-").Replace(power)
		number = strings.TrimPrefix(digits+"×10^{"+power+"}", "1×")
	}
	return strings.ReplaceAll(number, "-", "−")
}

// binAxis is a histogram's axis, of some length. Names are left out evenly if they would overlap.
func (c *canvas) binAxis(a interfaces.Axis, fallback string, length float64) axis {
	scale := Scale{Low: a.Low, High: a.High}
	if len(a.BinLabels) == 0 {
		const emsPerNumber = 3.3
		return valueAxis(scale, cmp.Or(a.Label, fallback), min(9, max(3, int(length/c.em/emsPerNumber))))
	}
	named := axis{Scale: scale, title: a.Label, named: true}
	every := 1 + int(float64(a.Bins)*0.9*c.tickSize()/length)
	for i := 0; i < a.Bins; i += every {
		named.ticks = append(named.ticks, Tick{Value: float64(i)}, Tick{Value: float64(i) + 0.5, Label: a.BinLabels[i]})
	}
	return named
}

// widest is the length of an axis's longest number or name, up to what a figure can spare.
func (c *canvas) widest(a axis) (width float64) {
	for _, t := range a.ticks {
		if t.Label != "" {
			width = max(width, label.Set(t.Label).Width*c.tickSize())
		}
	}
	return min(width, 9*c.em)
}

// standsUp reports whether the names along an x axis are too long to lie side by side.
func (c *canvas) standsUp(x axis, length float64) bool {
	return x.named && 0.8*c.widest(x) > 0.9*length/x.High
}

// panel is an area between two axes.
type panel struct {
	*canvas
	figure.Box
	x, y axis
}

// newPanel leaves space in a room for the axes' text.
func (c *canvas) newPanel(room figure.Box, x, y axis) *panel {
	p := &panel{c, room, x, y}
	p.Left += math.Round(c.widest(y) + 2.3*c.em)
	p.Right -= math.Round(1.4 * c.em)
	p.Top += math.Round(0.6 * c.em)
	depth := c.em
	if c.standsUp(x, p.Width()) {
		depth = c.widest(x)
	}
	p.Bottom -= math.Round(depth + 2.2*c.em)
	return p
}

func (p *panel) atX(x float64) float64 { return p.Left + p.x.Position(x)*p.Width() }
func (p *panel) atY(y float64) float64 { return p.Bottom - p.y.Position(y)*p.Height() }

// frame draws the outline with ticks on all four sides, and the text of the y axis, whose title is at titleX.
func (p *panel) frame(titleX float64) {
	lines := p.outline(p.Box)
	for _, t := range p.x.ticks {
		if x, length := p.atX(t.Value), p.tickLength(p.x, t); length > 0 {
			lines = append(lines, line(x, p.Bottom, x, p.Bottom-length), line(x, p.Top, x, p.Top+length))
		}
	}
	numbers := p.pen(Ink, p.tickSize(), 1)
	numbers.Room = p.widest(p.y)
	for _, t := range p.y.ticks {
		y := p.atY(t.Value)
		if length := p.tickLength(p.y, t); length > 0 {
			lines = append(lines, line(p.Left, y, p.Left+length, y), line(p.Right, y, p.Right-length, y))
		}
		p.Write(numbers, p.Left-0.4*p.em, y+0.35*numbers.Size, t.Label)
	}
	p.Fill(Ink, lines...)
	p.Write(figure.Pen{Colour: Ink, Size: p.em, Align: 1, Upward: true, Room: p.Height()}, titleX+1.3*p.em, p.Top, p.y.title)
}

func (p *panel) tickLength(a axis, t Tick) float64 {
	switch {
	case t.Label == "":
		return math.Round(0.25 * p.em)
	case a.named:
		return 0
	}
	return math.Round(0.5 * p.em)
}

// labelX writes the text of the x axis, with the title just above bottom.
func (p *panel) labelX(bottom float64) {
	upward := p.standsUp(p.x, p.Width())
	for _, t := range p.x.ticks {
		pen, x, y := p.pen(Ink, p.tickSize(), 0.5), p.atX(t.Value), p.Bottom+1.2*p.em
		if upward {
			pen.Align, pen.Upward, pen.Room = 1, true, p.widest(p.x)
			x, y = x+0.35*pen.Size, p.Bottom+0.4*p.em
		} else if p.x.named {
			pen.Size *= min(1, 0.9*p.Width()/p.x.High/p.widest(p.x))
		}
		p.Write(pen, x, y, t.Label)
	}
	p.Write(figure.Pen{Colour: Ink, Size: p.em, Align: 1, Room: p.Width()}, p.Right, bottom-0.65*p.em, p.x.title)
}

// line is horizontal or vertical, and one unit wide.
func line(x1, y1, x2, y2 float64) figure.Box { return figure.Between(x1, y1, x2, y2, 0.5) }

func (*canvas) outline(b figure.Box) []figure.Box {
	return []figure.Box{
		line(b.Left, b.Top, b.Right, b.Top), line(b.Left, b.Bottom, b.Right, b.Bottom),
		line(b.Left, b.Top, b.Left, b.Bottom), line(b.Right, b.Top, b.Right, b.Bottom),
	}
}

// span is the bins from first up to end, counted from 1 as cells are.
type span struct{ first, end int }

// pixelBins gives each of n pixels along an axis the bins that it shows, at least one. No bin
// is left out, so a narrow peak stays visible.
func pixelBins(a interfaces.Axis, n int) []span {
	binAt := func(pixel int) int {
		if len(a.Edges) == 0 {
			return 1 + pixel*a.Bins/n
		}
		x := a.Low + (a.High-a.Low)*(float64(pixel)/float64(n))
		return sort.Search(len(a.Edges), func(i int) bool { return a.Edges[i] > x })
	}
	spans := make([]span, n)
	for i := range spans {
		first := min(binAt(i), a.Bins)
		spans[i] = span{first, max(first+1, binAt(i+1))}
	}
	spans[n-1].end = a.Bins + 1
	return spans
}

// lowerEdge is that of a bin counted from 1.
func lowerEdge(a interfaces.Axis, bin int) float64 {
	if len(a.Edges) > 0 {
		return a.Edges[bin-1]
	}
	return a.Low + (a.High-a.Low)*(float64(bin-1)/float64(a.Bins))
}

// column is a strip of a panel, and the bins that it shows.
type column struct {
	span
	left, right float64
}

func (c column) middle() float64 { return (c.left + c.right) / 2 }

// columns has one for each bin, or for each unit of length if there are more bins than that.
func (p *panel) columns(a interfaces.Axis) (columns []column) {
	if width := int(p.Width()); a.Bins > width {
		for i, s := range pixelBins(a, width) {
			columns = append(columns, column{s, p.Left + float64(i), p.Left + float64(i+1)})
		}
		return columns
	}
	for bin := 1; bin <= a.Bins; bin++ {
		columns = append(columns, column{span{bin, bin + 1}, p.atX(lowerEdge(a, bin)), p.atX(lowerEdge(a, bin+1))})
	}
	return columns
}
