package plotting

import (
	"image/color"

	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/draw/label"
)

type mark int

const (
	fillMark mark = iota
	hatchMark
	dotMark
	lineMark
)

// key is one entry of a legend.
type key struct {
	label  string
	colour color.RGBA
	mark   mark
}

// legendRows fills one column with up to three keys, and otherwise two.
func legendRows(keys int) int {
	if keys <= 3 {
		return keys
	}
	return (keys + 1) / 2
}

// legendDepth is how far a legend reaches down from the top of its panel.
func (c *canvas) legendDepth(keys int) float64 { return (0.8 + 1.2*float64(legendRows(keys))) * c.em }

// legend lists the keys at the top right, and returns its left edge.
func (p *panel) legend(keys []key) (left float64) {
	rows, markWidth := legendRows(len(keys)), 1.3*p.em
	pen := p.pen(Ink, p.tickSize(), 0)
	pen.Room = 0.25 * p.Width()
	left = p.Right - 0.2*p.em
	for first := (len(keys) - 1) / max(rows, 1) * rows; first >= 0 && rows > 0; first -= rows {
		column, widest := keys[first:min(first+rows, len(keys))], 0.0
		for _, k := range column {
			widest = max(widest, min(pen.Room, label.Set(k.label).Width*pen.Size))
		}
		left -= widest + markWidth + 1.1*p.em
		for row, k := range column {
			y := p.Top + (1.35+1.2*float64(row))*p.em
			p.mark(k, figure.Box{Left: left, Top: y - 0.4*p.em, Right: left + markWidth, Bottom: y + 0.4*p.em})
			p.Write(pen, left+markWidth+0.35*p.em, y+0.35*pen.Size, k.label)
		}
	}
	return left
}

func (p *panel) mark(k key, box figure.Box) {
	x, y := (box.Left+box.Right)/2, (box.Top+box.Bottom)/2
	shape := figure.Shape{Colour: k.colour, Boxes: []figure.Box{box}, Hatched: k.mark == hatchMark}
	switch k.mark {
	case dotMark:
		shape.Boxes[0], shape.Dots = line(x, box.Top, x, box.Bottom), []figure.Box{figure.Between(x, y, x, y, 0.22*p.em)}
	case lineMark:
		shape.Boxes[0] = figure.Between(box.Left, y, box.Right, y, 1)
	}
	p.Shapes = append(p.Shapes, shape)
}
