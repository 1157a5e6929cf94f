package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/color"
	"image/png"
	"strings"

	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/draw/label"
	"github.com/athrun/athrun/internal/draw/plotting"
)

// plot is a histogram on both scales, of which a switch shows one.
type plot struct {
	Name     string
	Title    []label.Run
	Log      bool
	Notes    [][]label.Run
	Drawings []drawing
}

// variedPlot is the systematic variations of one histogram.
type variedPlot struct {
	Name       string
	Variations []variation
	Omitted    int
}

type variation struct {
	Name    string
	Drawing drawing
}

func (p *page) addPlots(histograms []plotting.Plot) {
	room := maxVariations
	for _, h := range histograms[:min(len(histograms), maxPlots)] {
		p.Plots = append(p.Plots, plotOf(h))
		all := h.Variations()
		varied := variedPlot{Name: h.Name, Omitted: max(0, len(all)-room)}
		for _, v := range all[:len(all)-varied.Omitted] {
			varied.Variations = append(varied.Variations, variation{v.Name, drawingOf(v.Draw(), "", v.Name)})
		}
		room -= len(varied.Variations)
		if len(all) > 0 {
			p.Varied = append(p.Varied, varied)
		}
	}
	for _, h := range histograms[len(p.Plots):] {
		p.Undrawn = append(p.Undrawn, h.Name)
	}
}

func plotOf(h plotting.Plot) plot {
	p := plot{Name: h.Name, Title: label.Set(h.Title).Runs, Log: h.Log}
	for _, note := range h.Notes() {
		p.Notes = append(p.Notes, label.Set(note).Runs)
	}
	for _, class := range []string{"linear", "log"} {
		h.Log = class == "log"
		p.Drawings = append(p.Drawings, drawingOf(h.Inline(), class, h.Name))
	}
	return p
}

// drawing is a figure as the template needs it for SVG.
type drawing struct {
	Class, Description string
	W, H               float64
	Shapes             []shape
}

// shape is a text, a picture in a box, or a path.
type shape struct {
	Fill    template.CSS
	Text    *figure.Text
	Picture template.URL
	Box     figure.Box
	Path    string
}

// themed has the style sheet's colours for those of a figure.
var themed = map[color.RGBA]template.CSS{
	plotting.Ink: "var(--ink)", plotting.Note: "var(--note)", plotting.Grid: "var(--rule)",
	plotting.Blue: "var(--blue)", plotting.Faint: "var(--faint)", plotting.Red: "var(--hot)",
}

func drawingOf(f *figure.Figure, class, description string) drawing {
	d := drawing{Class: class, Description: description, W: f.Width, H: f.Height}
	for _, from := range f.Shapes {
		s := shape{Fill: themed[from.Colour], Text: from.Text}
		switch {
		case from.Hatched:
			s.Fill = "url(#hatch)"
		case s.Fill == "":
			s.Fill = template.CSS(fmt.Sprintf("#%02x%02x%02x", from.Colour.R, from.Colour.G, from.Colour.B))
		}
		if from.Picture != nil {
			var file bytes.Buffer
			_ = png.Encode(&file, from.Picture) // it is not empty, and a Buffer cannot fail
			s.Picture, s.Box = template.URL("data:image/png;base64,"+base64.StdEncoding.EncodeToString(file.Bytes())), from.Boxes[0]
		} else {
			s.Path = pathOf(from)
		}
		d.Shapes = append(d.Shapes, s)
	}
	return d
}

// pathOf goes clockwise around each part, so that overlaps stay filled.
func pathOf(s figure.Shape) string {
	var path strings.Builder
	for _, b := range s.Boxes {
		fmt.Fprintf(&path, "M%s %sH%sV%sH%[1]s", px(b.Left), px(b.Top), px(b.Right), px(b.Bottom))
	}
	for _, b := range s.Dots {
		fmt.Fprintf(&path, "M%s %sa1 1 0 0 1 %s 0a1 1 0 0 1-%[3]s 0", px(b.Left), px((b.Top+b.Bottom)/2), px(b.Width()))
	}
	return path.String()
}
