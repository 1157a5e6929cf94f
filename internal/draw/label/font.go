package label

import (
	"strings"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Face is a style of Liberation Sans, whose letters are as wide as Helvetica's and Arial's.
type Face uint8

// The faces.
const (
	Regular Face = iota
	Italic
	Bold
)

// TTF is the face's font file.
func (f Face) TTF() []byte {
	return [...][]byte{liberationsansregular.TTF, liberationsansitalic.TTF, liberationsansbold.TTF}[f]
}

var fonts = sync.OnceValue(func() (parsed [Bold + 1]*sfnt.Font) {
	for face := range Bold + 1 {
		parsed[face], _ = sfnt.Parse(face.TTF()) // the files are compiled in
	}
	return parsed
})

// Font is safe for concurrent use.
func (f Face) Font() *sfnt.Font { return fonts()[f] }

// Drawable puts a question mark for each character that the face lacks.
func (f Face) Drawable(text string) string {
	var buffer sfnt.Buffer
	return strings.Map(func(r rune) rune {
		if glyph, _ := f.Font().GlyphIndex(&buffer, r); glyph == 0 {
			return '?'
		}
		return r
	}, text)
}

// measure returns the width of a text of size 1, and how far it reaches above the baseline.
func (f Face) measure(text string) (width, top float64) {
	const size fixed.Int26_6 = 2048
	var buffer sfnt.Buffer
	for _, r := range text {
		glyph, _ := f.Font().GlyphIndex(&buffer, r) // one that is missing has the width of a box
		bounds, advance, _ := f.Font().GlyphBounds(&buffer, glyph, size, font.HintingNone)
		width += float64(advance) / float64(size)
		top = max(top, -float64(bounds.Min.Y)/float64(size))
	}
	return width, top
}
