package histogramsvc

import (
	"cmp"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/plotting"
)

// The picture has 72 dots to the inch, so a vg.Length is a pixel.
const (
	pictureWidth, pictureHeight = 800, 560
	colourBarRoom               = 110
)

// picture is one plot. gonum/plot lays out and draws the axes and the text. The bins are painted
// pixel by pixel, which keeps their edges sharp and costs the same for a million as for ten.
type picture struct {
	h      interfaces.HistogramContents
	log    bool
	image  *image.RGBA
	canvas draw.Canvas
	area   image.Rectangle // inside the axes
}

// missingGlyphs stands in for signs that physicists type and that the font would leave blank.
var missingGlyphs = strings.NewReplacer("⁺", "+", "⁻", "−", "ₜ", "T", "⟨", "<", "⟩", ">")

// writePlot draws a histogram as PNG. log makes the scale of its contents logarithmic.
func writePlot(out io.Writer, h interfaces.HistogramContents, log bool) error {
	h.Title, h.Axes = missingGlyphs.Replace(h.Title), slices.Clone(h.Axes)
	for i := range h.Axes {
		h.Axes[i].Label = missingGlyphs.Replace(h.Axes[i].Label)
	}
	canvas := vgimg.NewWith(vgimg.UseWH(pictureWidth, pictureHeight), vgimg.UseDPI(72))
	p := picture{h: h, log: log, image: canvas.Image().(*image.RGBA), canvas: draw.New(canvas)}
	if len(h.Axes) == 1 {
		p.draw1D()
	} else {
		p.draw2D()
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(out, toPalette(p.image))
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func style(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: color.Black, Font: sans(size), XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler}
}

// drawFrame draws the title, a line of figures under it, and the axes.
func (p *picture) drawFrame(y plotting.Scale, yLabel string, rightMargin vg.Length) {
	x := p.h.Axes[0]
	frame := plot.New()
	frame.BackgroundColor = nil
	setAxis(&frame.X, plotting.Scale{Low: x.Low, High: x.High}, cmp.Or(x.Label, "x"))
	setAxis(&frame.Y, y, yLabel)
	canvas := draw.Crop(p.canvas, 14, -rightMargin, 12, -66)
	frame.Draw(canvas)
	inside := frame.DataCanvas(canvas)
	round := func(l vg.Length) int { return int(math.Round(float64(l))) }
	p.area = image.Rect(round(inside.Min.X), pictureHeight-round(inside.Max.Y), round(inside.Max.X), pictureHeight-round(inside.Min.Y))

	middle := inside.Center().X
	p.fitText(style(20, text.XCenter, text.YTop), vg.Point{X: middle, Y: pictureHeight - 10}, cmp.Or(p.h.Title, p.h.Name))
	note := style(13, text.XCenter, text.YTop)
	note.Color = noteColour
	p.fitText(note, vg.Point{X: middle, Y: pictureHeight - 38}, strings.Join(plotting.Figures(p.h), "     "))
}

// fitText shrinks a line until it is no wider than the axes.
func (p *picture) fitText(s text.Style, at vg.Point, line string) {
	if width, room := s.Width(line), vg.Length(p.area.Dx()); width > room {
		s.Font.Size = max(8, s.Font.Size*room/width)
	}
	p.canvas.FillText(s, at, line)
}

func setAxis(a *plot.Axis, s plotting.Scale, label string) {
	a.Min, a.Max, a.Padding = s.Low, s.High, 0
	a.Label.Text, a.Label.TextStyle.Font, a.Label.Padding = label, sans(16), 8
	a.Tick.Label.Font, a.Tick.Marker, a.Tick.Length = sans(14), plot.ConstantTicks(s.Ticks()), 7
	a.Width, a.Tick.Width = 0, 1 // outline draws the axes' lines
	if s.Log {
		a.Scale = plot.LogScale{}
	}
}

func (p *picture) paint(r image.Rectangle, c color.RGBA) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			p.image.SetRGBA(x, y, c)
		}
	}
}

func (p *picture) outline(r image.Rectangle) {
	p.paint(image.Rect(r.Min.X-1, r.Min.Y-1, r.Max.X+1, r.Min.Y), frameColour)
	p.paint(image.Rect(r.Min.X-1, r.Max.Y, r.Max.X+1, r.Max.Y+1), frameColour)
	p.paint(image.Rect(r.Min.X-1, r.Min.Y, r.Min.X, r.Max.Y), frameColour)
	p.paint(image.Rect(r.Max.X, r.Min.Y, r.Max.X+1, r.Max.Y), frameColour)
}

func (p *picture) draw1D() {
	h := p.h
	values := h.SumW[1 : len(h.SumW)-1]
	reach := slices.Clone(values)
	for i, w := range values {
		bar := math.Sqrt(h.SumW2[i+1])
		reach = append(reach, w+math.Copysign(bar, w))
	}
	y := plotting.ContentScale(reach, p.log, 0.06)
	p.drawFrame(y, plotting.ContentLabel(p.h), 28)
	row := func(value float64) int { return p.area.Max.Y - int(math.Round(y.Position(value)*float64(p.area.Dy()))) }
	column := func(x, from, to int, c color.RGBA) {
		p.paint(image.Rect(x, from, x+1, to).Intersect(p.area), c)
	}
	for _, tick := range y.Ticks() {
		if !tick.IsMinor() {
			p.paint(image.Rect(p.area.Min.X, row(tick.Value), p.area.Max.X, row(tick.Value)+1).Intersect(p.area), gridColour)
		}
	}
	spans := plotting.PixelBins(h.Axes[0], p.area.Dx())
	start := 0 // the first pixel of the bin being drawn
	for i, s := range spans {
		x, shown := p.area.Min.X+i, h.SumW[s.First:s.End]
		top, bottom := row(slices.Max(shown)), row(slices.Min(shown))
		column(x, min(top, row(0)), max(bottom, row(0)), fillColour)
		if i > 0 { // the step from the previous bin
			before := row(h.SumW[spans[i-1].End-1])
			top, bottom = min(top, before), max(bottom, before)
		}
		column(x, top-1, bottom+1, lineColour)
		if i+1 == len(spans) || spans[i+1].First != s.First {
			if w, bar := h.SumW[s.First], math.Sqrt(h.SumW2[s.First]); i-start >= 3 {
				column(p.area.Min.X+(start+i+1)/2, row(w+bar), row(w-bar), lineColour)
			}
			start = i + 1
		}
	}
	p.outline(p.area)
}

func (p *picture) draw2D() {
	h := p.h
	width := h.Axes[0].Bins + 2
	var values []float64
	for row := 1; row <= h.Axes[1].Bins; row++ {
		values = append(values, h.SumW[row*width+1:(row+1)*width-1]...)
	}
	z := plotting.ContentScale(values, p.log, 0)
	p.drawFrame(plotting.Scale{Low: h.Axes[1].Low, High: h.Axes[1].High}, cmp.Or(h.Axes[1].Label, "y"), 28+colourBarRoom)
	columns := plotting.PixelBins(h.Axes[0], p.area.Dx())
	for j, rows := range plotting.PixelBins(h.Axes[1], p.area.Dy()) {
		for i, s := range columns {
			strongest := plotting.Strongest(h, s, rows)
			if strongest > 0 || strongest < 0 && !z.Log { // empty cells stay white
				p.image.SetRGBA(p.area.Min.X+i, p.area.Max.Y-1-j, plotting.Heat(z.Position(strongest)))
			}
		}
	}
	p.outline(p.area)
	p.drawColourBar(z)
}

func (p *picture) drawColourBar(z plotting.Scale) {
	bar := image.Rect(p.area.Max.X+20, p.area.Min.Y, p.area.Max.X+40, p.area.Max.Y)
	for j := range bar.Dy() {
		p.paint(image.Rect(bar.Min.X, bar.Max.Y-1-j, bar.Max.X, bar.Max.Y-j), plotting.Heat((float64(j)+0.5)/float64(bar.Dy())))
	}
	p.outline(bar)
	for _, tick := range z.Ticks() {
		if !tick.IsMinor() {
			row := bar.Max.Y - int(math.Round(z.Position(tick.Value)*float64(bar.Dy())))
			p.paint(image.Rect(bar.Max.X, row, bar.Max.X+6, row+1), frameColour)
			p.canvas.FillText(style(14, text.XLeft, text.YCenter), vg.Point{X: vg.Length(bar.Max.X + 9), Y: vg.Length(pictureHeight - row + 2)}, tick.Label)
		}
	}
	label := style(16, text.XCenter, text.YBottom)
	label.Rotation = math.Pi / 2
	p.canvas.FillText(label, vg.Point{X: pictureWidth - 14, Y: vg.Length(pictureHeight - (bar.Min.Y+bar.Max.Y)/2)}, plotting.ContentLabel(p.h))
}
