package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/plotting"
)

// chart is a pair of axes around an area of W by H, with what is drawn in it. It is not gonum/plot's SVG,
// which would bypass html/template and take no colours from the page's style sheet.
type chart struct {
	Class          string
	W, H           float64
	XLabel, YLabel string
	X, Y           []tick
	// Line, Area and Errors are SVG paths.
	Line, Area, Errors string
	// Cells is a heat map, and Z the ticks of its Legend. They alone are pictures.
	Cells, Legend template.URL
	Z             []tick
}

type tick struct {
	At    float64
	Label string
}

// ViewBox leaves room for the labels.
func (c chart) ViewBox() string {
	right := 20.0
	if c.Cells != "" {
		right = 90
	}
	return fmt.Sprintf("-72 -10 %s %s", px(c.W+72+right), px(c.H+56))
}

// ticksOf places the labelled ticks between the pixels from and to.
func ticksOf(s plotting.Scale, from, to float64) (ticks []tick) {
	for _, t := range s.Ticks() {
		if !t.IsMinor() {
			ticks = append(ticks, tick{from + (to-from)*s.Position(t.Value), t.Label})
		}
	}
	return ticks
}

// steps is the outline of some bins.
type steps struct {
	path strings.Builder
	y    string
}

// to goes vertically to y, and then horizontally to x.
func (s *steps) to(x, y float64) {
	if next := px(y); s.path.Len() == 0 {
		s.path.WriteString("M0 " + next)
	} else if next != s.y {
		s.path.WriteString("V" + next)
	}
	s.path.WriteString("H" + px(x))
	s.y = px(y)
}

func (c *chart) fill(outline *steps, baseline float64) {
	c.Line = outline.path.String()
	c.Area = c.Line + "V" + px(baseline) + "H0Z"
}

func throughputChart(samples []sample) *chart {
	const fewest, eventsPerStep = 8, 20
	for len(samples) >= 2*fewest && samples[len(samples)-1].events < eventsPerStep*int64(len(samples)) {
		samples = halve(samples)
	}
	if len(samples) < fewest || samples[len(samples)-1].events < eventsPerStep*fewest/2 {
		return nil
	}
	rates, before := make([]float64, len(samples)), sample{}
	for i, s := range samples {
		rates[i], before = float64(s.events-before.events)/(s.seconds-before.seconds), s
	}
	c := &chart{W: 1020, H: 130, XLabel: "Seconds in the event loop", YLabel: "Events a second"}
	if slices.Max(rates) >= 5e5 {
		c.YLabel = "Million events a second"
		for i := range rates {
			rates[i] /= 1e6
		}
	}
	x, y := plotting.Scale{High: before.seconds}, plotting.ContentScale(rates, false, 0.08)
	c.X, c.Y = ticksOf(x, 0, c.W), ticksOf(y, c.H, 0)
	var outline steps
	for i, s := range samples {
		outline.to(c.W*x.Position(s.seconds), c.H*(1-y.Position(rates[i])))
	}
	c.fill(&outline, c.H)
	return c
}

// plot is a histogram on both scales, of which a switch shows one.
type plot struct {
	Histogram
	Figures []string
	Charts  []chart
}

func plotOf(h Histogram) plot {
	p, draw := plot{Histogram: h, Figures: plotting.Figures(h.HistogramContents)}, draw1D
	if len(h.Axes) == 2 {
		draw = draw2D
	}
	for _, class := range []string{"linear", "log"} {
		c := draw(h.HistogramContents, class == "log")
		c.Class, c.XLabel = class, shorten(cmp.Or(h.Axes[0].Label, "x"), 70)
		c.X = ticksOf(plotting.Scale{Low: h.Axes[0].Low, High: h.Axes[0].High}, 0, c.W)
		p.Charts = append(p.Charts, c)
	}
	return p
}

func draw1D(h interfaces.HistogramContents, log bool) chart {
	c, axis := chart{W: 440, H: 250, YLabel: plotting.ContentLabel(h)}, h.Axes[0]
	reach := slices.Clone(h.SumW[1 : axis.Bins+1])
	for bin := 1; bin <= axis.Bins; bin++ {
		reach = append(reach, h.SumW[bin]+math.Copysign(math.Sqrt(h.SumW2[bin]), h.SumW[bin]))
	}
	x, y := plotting.Scale{Low: axis.Low, High: axis.High}, plotting.ContentScale(reach, log, 0.06)
	c.Y = ticksOf(y, c.H, 0)
	row := func(value float64) float64 { return c.H * (1 - y.Position(value)) }
	var outline steps
	var errors strings.Builder
	if axis.Bins > int(c.W) {
		// Each pixel spans its bins' least and greatest.
		for i, s := range plotting.PixelBins(axis, int(c.W)) {
			outline.to(float64(i)+0.5, row(slices.Max(h.SumW[s.First:s.End])))
			outline.to(float64(i)+1, row(slices.Min(h.SumW[s.First:s.End])))
		}
	}
	for bin, left := 1, 0.0; bin <= axis.Bins && axis.Bins <= int(c.W); bin++ {
		right, w, bar := c.W*float64(bin)/float64(axis.Bins), h.SumW[bin], math.Sqrt(h.SumW2[bin])
		if len(axis.Edges) > 0 {
			right = c.W * x.Position(axis.Edges[bin])
		}
		outline.to(right, row(w))
		if right-left >= 3 && row(w-bar)-row(w+bar) >= 2 {
			fmt.Fprintf(&errors, "M%s %sV%s", px((left+right)/2), px(row(w+bar)), px(row(w-bar)))
		}
		left = right
	}
	c.fill(&outline, row(0))
	c.Errors = errors.String()
	return c
}

func draw2D(h interfaces.HistogramContents, log bool) chart {
	c := chart{W: 370, H: 250, YLabel: shorten(cmp.Or(h.Axes[1].Label, "y"), 40)}
	c.Y = ticksOf(plotting.Scale{Low: h.Axes[1].Low, High: h.Axes[1].High}, c.H, 0)
	// A pixel is a bin where the bins are equal and few enough.
	pixels := func(axis interfaces.Axis, room float64) []plotting.Span {
		if len(axis.Edges) == 0 {
			return plotting.PixelBins(axis, min(axis.Bins, int(room)))
		}
		return plotting.PixelBins(axis, int(room))
	}
	columns, rows := pixels(h.Axes[0], c.W), pixels(h.Axes[1], c.H)
	values := make([]float64, 0, len(columns)*len(rows))
	for _, row := range slices.Backward(rows) {
		for _, column := range columns {
			values = append(values, plotting.Strongest(h, column, row))
		}
	}
	z := plotting.ContentScale(values, log, 0)
	cells := image.NewNRGBA(image.Rect(0, 0, len(columns), len(rows)))
	for i, value := range values {
		if value > 0 || value < 0 && !z.Log { // empty cells stay clear
			cells.Set(i%len(columns), i/len(columns), plotting.Heat(z.Position(value)))
		}
	}
	const shades = 64
	legend := image.NewNRGBA(image.Rect(0, 0, 1, shades))
	for i := range shades {
		legend.Set(0, shades-1-i, plotting.Heat((float64(i)+0.5)/shades))
	}
	c.Cells, c.Legend, c.Z = dataURL(cells), dataURL(legend), ticksOf(z, c.H, 0)
	return c
}

func dataURL(picture image.Image) template.URL {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // it is not empty, and a Buffer cannot fail
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}
