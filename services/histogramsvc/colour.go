package histogramsvc

import (
	"image"
	"image/color"
)

var (
	fillColour  = color.RGBA{0xC3, 0xD9, 0xF0, 0xFF}
	lineColour  = color.RGBA{0x1B, 0x4F, 0x8F, 0xFF}
	noteColour  = color.RGBA{0x55, 0x55, 0x55, 0xFF}
	gridColour  = color.RGBA{0xE8, 0xE8, 0xE8, 0xFF}
	frameColour = color.RGBA{0, 0, 0, 0xFF}
)

// A picture has these greys for its text and axes, the levels of plotting.Heat, and the two colours of 1-D bins.
const greys = 64

// toPalette gives the picture with one byte for each pixel, which PNG encodes several times faster.
func toPalette(picture *image.RGBA) *image.Paletted {
	out := image.NewPaletted(picture.Rect, nil)
	for i := range greys {
		out.Palette = append(out.Palette, color.Gray{Y: uint8(i * 255 / (greys - 1))})
	}
	indices := map[color.RGBA]uint8{}
	var last color.RGBA
	var index uint8
	for i := range out.Pix {
		pixel := picture.Pix[4*i : 4*i+3]
		if c := (color.RGBA{pixel[0], pixel[1], pixel[2], 0xFF}); c != last {
			last = c
			if c.R == c.G && c.G == c.B {
				index = c.R / (256 / greys)
			} else if known, ok := indices[c]; ok {
				index = known
			} else {
				if len(out.Palette) < 256 {
					out.Palette = append(out.Palette, c)
				}
				index = uint8(out.Palette.Index(c))
				indices[c] = index
			}
		}
		out.Pix[i] = index
	}
	return out
}
