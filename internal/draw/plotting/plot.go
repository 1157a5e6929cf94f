// Package plotting turns histograms into figures, for the PNG and PDF files and for the report.
package plotting

import (
	"cmp"
	"image/color"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
)

// The colours that are not a process's. The report replaces them by those of its theme.
var (
	Ink   = color.RGBA{0, 0, 0, 0xFF}
	Note  = color.RGBA{0x55, 0x55, 0x55, 0xFF}
	Grid  = color.RGBA{0xE8, 0xE8, 0xE8, 0xFF}
	Blue  = color.RGBA{0x1B, 0x4F, 0x8F, 0xFF}
	Faint = color.RGBA{0xC3, 0xD9, 0xF0, 0xFF}
	Red   = color.RGBA{0xC9, 0x2A, 0x2A, 0xFF}
)

// Plot is a histogram and how to draw it.
type Plot struct {
	interfaces.HistogramContents
	// Split has no parts unless the job has samples or variations.
	Split interfaces.HistogramSplit
	// Log makes the scale of the contents logarithmic.
	Log bool
	// Heading stands above a stack, and Legend has labels for processes, by their names.
	Heading string
	Legend  map[string]string
}

// Of returns a histogram's plot, with the default choices.
func Of(h interfaces.IHistogram) Plot {
	p := Plot{HistogramContents: h.Contents()}
	if split, ok := h.(interfaces.ISplitHistogram); ok {
		p.Split = split.Split()
	}
	return p
}

// Chooser is a histogram service that has a say in the report's plots.
type Chooser interface {
	Plot(h interfaces.IHistogram) Plot
}

// IsStack reports whether the plot shows processes on top of each other.
func (p Plot) IsStack() bool { return len(p.Split.Parts) > 0 && len(p.Axes) == 1 && p.SumWV == nil }

// Standalone draws the plot for a file of its own, with its title.
func (p Plot) Standalone() *figure.Figure {
	if p.IsStack() {
		c := newCanvas(800, 760, 21)
		c.Density = 2
		c.stack(p, cmp.Or(p.Title, p.Name))
		return c.Figure
	}
	c := newCanvas(800, 560, 16)
	centred := figure.Pen{Colour: Ink, Size: 20, Align: 0.5, Room: c.Width - 40}
	c.Write(centred, c.Width/2, 29, cmp.Or(p.Title, p.Name))
	centred.Colour, centred.Size = Note, 13
	c.Write(centred, c.Width/2, 52, strings.Join(p.Notes(), "     "))
	c.single(p, figure.Box{Top: 58, Right: c.Width, Bottom: c.Height})
	return c.Figure
}

// Inline draws the plot for a page that gives its title and notes.
func (p Plot) Inline() *figure.Figure {
	if p.IsStack() {
		c := newCanvas(530, 470, 13)
		c.stack(p, "")
		return c.Figure
	}
	c := newCanvas(530, 320, 13)
	c.single(p, figure.Box{Right: c.Width, Bottom: c.Height})
	return c.Figure
}

// single draws anything but a stack.
func (c *canvas) single(p Plot, room figure.Box) {
	switch {
	case len(p.Axes) == 3:
		c.projections(p.HistogramContents, p.Log, room)
	case len(p.Axes) == 2:
		c.heatMap(p.HistogramContents, p.Log, room)
	case p.SumWV != nil:
		c.profile(p, room)
	default:
		c.bars(p.HistogramContents, p.Log, room)
	}
}
