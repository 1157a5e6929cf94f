package figure

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// WritePNG writes the figure with a palette, which PNG encodes several times faster than full colour.
func (f *Figure) WritePNG(out io.Writer) error {
	r := newRaster(f)
	for _, s := range f.Shapes {
		switch {
		case s.Text != nil:
			r.text(s.Text, s.Colour)
		case s.Picture != nil:
			r.picture(s.Picture, r.pixels(s.Boxes[0]))
		default:
			for _, box := range s.Boxes {
				r.box(r.pixels(box), s.Colour, s.Hatched)
			}
			for _, dot := range s.Dots {
				r.dot(dot, s.Colour)
			}
		}
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(out, r.Paletted)
}

// greys is how many levels from white to black the palette begins with, for the edges of letters.
const greys = 32

type raster struct {
	*image.Paletted
	density float64
	indices map[color.RGBA]uint8
}

// newRaster gives the shapes' own colours their places in the palette. Blends at edges get what is left.
func newRaster(f *Figure) *raster {
	bounds := image.Rect(0, 0, int(f.Width)*f.Density, int(f.Height)*f.Density)
	r := &raster{image.NewPaletted(bounds, nil), float64(f.Density), map[color.RGBA]uint8{}}
	for i := range greys {
		level := uint8(255 - i*255/(greys-1))
		r.index(color.RGBA{level, level, level, 0xFF})
	}
	for _, s := range f.Shapes {
		if s.Picture == nil {
			r.index(s.Colour)
			continue
		}
		for _, c := range s.Picture.Palette[1:] {
			r.index(c.(color.RGBA))
		}
	}
	return r
}

func (r *raster) index(c color.RGBA) uint8 {
	index, known := r.indices[c]
	if !known {
		if len(r.Palette) < 256 {
			r.Palette = append(r.Palette, c)
		}
		index = uint8(r.Palette.Index(c))
		r.indices[c] = index
	}
	return index
}

// pixels rounds a box, and leaves it at least one pixel each way.
func (r *raster) pixels(b Box) image.Rectangle {
	round := func(x float64) int { return int(math.Floor(x*r.density + 0.5)) }
	left, top := round(b.Left), round(b.Top)
	return image.Rect(left, top, max(round(b.Right), left+1), max(round(b.Bottom), top+1)).Intersect(r.Rect)
}

func (r *raster) box(area image.Rectangle, c color.RGBA, hatched bool) {
	index, pitch, width := r.index(c), int(HatchPitch*r.density), int(HatchWidth*r.density)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := r.Pix[y*r.Stride:]
		for x := area.Min.X; x < area.Max.X; x++ {
			if !hatched || (x+y)%pitch < width {
				row[x] = index
			}
		}
	}
}

// blend covers a share of a pixel.
func (r *raster) blend(x, y int, c color.RGBA, share float64) {
	if share <= 0 || !image.Pt(x, y).In(r.Rect) {
		return
	}
	pixel := &r.Pix[y*r.Stride+x]
	under := r.Palette[*pixel].(color.RGBA)
	isGrey := c.R == c.G && c.G == c.B && under.R == under.G && under.G == under.B
	if !isGrey {
		share = math.Round(4*share) / 4 // to spare the palette
	}
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + float64(min(share, 1)*(float64(b)-float64(a)))) }
	if isGrey {
		*pixel = (255 - mix(under.R, c.R)) / (256 / greys)
		return
	}
	*pixel = r.index(color.RGBA{mix(under.R, c.R), mix(under.G, c.G), mix(under.B, c.B), 0xFF})
}

func (r *raster) dot(b Box, c color.RGBA) {
	radius := b.Width() / 2 * r.density
	centreX, centreY := b.Left*r.density+radius, b.Top*r.density+radius
	area := r.pixels(b).Inset(-1)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			r.blend(x, y, c, min(1, radius+0.5-math.Hypot(float64(x)+0.5-centreX, float64(y)+0.5-centreY)))
		}
	}
}

// picture leaves the page as it is where the picture has its first colour.
func (r *raster) picture(p *image.Paletted, area image.Rectangle) {
	var indices [256]uint8
	for i, c := range p.Palette[1:] {
		indices[i+1] = r.index(c.(color.RGBA))
	}
	for y := range area.Dy() {
		from, to := p.Pix[y*p.Rect.Dy()/area.Dy()*p.Stride:], r.Pix[r.PixOffset(area.Min.X, area.Min.Y+y):]
		for x := range area.Dx() {
			if index := from[x*p.Rect.Dx()/area.Dx()]; index != 0 {
				to[x] = indices[index]
			}
		}
	}
}

func (r *raster) text(t *Text, c color.RGBA) {
	face, _ := opentype.NewFace(t.Face.Font(), &opentype.FaceOptions{Size: t.Size * r.density, DPI: 72}) // it has no failure
	originX, originY := int(math.Round(t.X*r.density)), int(math.Round(t.Y*r.density))
	var pen fixed.Point26_6
	for _, character := range t.Face.Drawable(t.Characters) {
		area, mask, corner, advance, _ := face.Glyph(pen, character)
		pen.X += advance
		for y := range area.Dy() {
			for x := range area.Dx() {
				share := float64(mask.(*image.Alpha).AlphaAt(corner.X+x, corner.Y+y).A) / 255
				along, below := area.Min.X+x, area.Min.Y+y
				if t.Upward {
					along, below = below, -along-1
				}
				r.blend(originX+along, originY+below, c, share)
			}
		}
	}
}
