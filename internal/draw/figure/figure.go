// Package figure holds a drawing as a list of shapes, and writes it as PNG or PDF. The report makes SVG of the same list.
// The bytes of a file depend on the figure alone.
//
// Lines are thin boxes, which a PNG has on whole pixels. That keeps bins sharp, and is several times faster than
// the canvases of gonum/plot, whose PDF also has no Greek letters.
package figure

import (
	"image"
	"image/color"

	"github.com/athrun/athrun/internal/draw/label"
)

// Figure is shapes on a white page, the later above the earlier. Its y points down.
type Figure struct {
	Width, Height float64
	// Density is the pixels of a PNG to one unit.
	Density int
	Shapes  []Shape
}

// Shape is boxes, dots, a text or a picture.
type Shape struct {
	Colour color.RGBA
	Boxes  []Box
	// Hatched fills the boxes with diagonal lines.
	Hatched bool
	// Dots are the squares around some discs.
	Dots []Box
	Text *Text
	// Picture is stretched over the one box.
	Picture *image.Paletted
}

// The distance between the lines of a hatching, and their width, both along x.
const (
	HatchPitch = 7
	HatchWidth = 1.5
)

// Box is a rectangle.
type Box struct{ Left, Top, Right, Bottom float64 }

// Width is Right less Left.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height is Bottom less Top.
func (b Box) Height() float64 { return b.Bottom - b.Top }

// Between returns the box with two given corners, grown by a margin on every side.
func Between(x1, y1, x2, y2, margin float64) Box {
	return Box{min(x1, x2) - margin, min(y1, y2) - margin, max(x1, x2) + margin, max(y1, y2) + margin}
}

// Text begins at X and Y on its baseline.
type Text struct {
	Characters string
	Face       label.Face
	X, Y, Size float64
	// Length is what it takes in its face, for a viewer that has another font.
	Length float64
	// Upward turns it to read from bottom to top.
	Upward bool
}

// Fill adds boxes.
func (f *Figure) Fill(colour color.RGBA, boxes ...Box) {
	if len(boxes) > 0 {
		f.Shapes = append(f.Shapes, Shape{Colour: colour, Boxes: boxes})
	}
}

// Pen says how to write a label.
type Pen struct {
	Colour color.RGBA
	Size   float64
	// Align is the share of the label that comes before the given point: 0, 0.5 or 1.
	Align  float64
	Upward bool
	// Room, unless it is 0, shrinks a label that is longer, to at least half its size.
	Room float64
}

// Write adds a label, with its baseline through a point.
func (f *Figure) Write(pen Pen, x, y float64, text string) {
	l, size := label.Set(text), pen.Size
	if pen.Room > 0 && l.Width*size > pen.Room {
		size = max(size/2, pen.Room/l.Width)
	}
	at := func(along, above float64) (float64, float64) {
		along, above = (along-pen.Align*l.Width)*size, above*size
		if pen.Upward {
			return x - above, y - along
		}
		return x + along, y - above
	}
	for _, run := range l.Runs {
		t := &Text{Characters: run.Text, Face: run.Face, Size: size * run.Size, Length: size * run.Width, Upward: pen.Upward}
		t.X, t.Y = at(run.X, run.Y)
		f.Shapes = append(f.Shapes, Shape{Colour: pen.Colour, Text: t})
	}
	for _, rule := range l.Rules {
		const thickness = 0.055
		x1, y1 := at(rule.From, rule.Y-thickness/2)
		x2, y2 := at(rule.To, rule.Y+thickness/2)
		f.Fill(pen.Colour, Between(x1, y1, x2, y2, 0))
	}
}
