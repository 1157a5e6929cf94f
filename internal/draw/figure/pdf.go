package figure

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"time"

	"codeberg.org/go-pdf/fpdf"
)

// WritePDF writes the figure as one page, with a point to the unit. Only heat maps are pixels.
func (f *Figure) WritePDF(out io.Writer) error {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: fpdf.UnitPoint, Size: fpdf.SizeType{Wd: f.Width, Ht: f.Height}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetProducer("athrun", false)
	doc.AddPage()
	doc.SetFillColor(0xFF, 0xFF, 0xFF)
	doc.Rect(0, 0, f.Width, f.Height, "F")
	for i, s := range f.Shapes {
		red, green, blue := int(s.Colour.R), int(s.Colour.G), int(s.Colour.B)
		doc.SetFillColor(red, green, blue)
		doc.SetTextColor(red, green, blue)
		switch {
		case s.Text != nil:
			pdfText(doc, s.Text)
		case s.Picture != nil:
			var file bytes.Buffer
			doc.SetError(png.Encode(&file, s.Picture))
			name, options, box := fmt.Sprint(i), fpdf.ImageOptions{ImageType: "PNG"}, s.Boxes[0]
			doc.RegisterImageOptionsReader(name, options, &file)
			doc.ImageOptions(name, box.Left, box.Top, box.Width(), box.Height(), false, options, 0, "")
		case s.Hatched:
			doc.SetDrawColor(red, green, blue)
			f.pdfHatch(doc, s.Boxes)
		case len(s.Boxes) > 0:
			pdfPath(doc, s.Boxes)
			doc.DrawPath("F") // as one path, so that viewers leave no seams between bins
		}
		for _, dot := range s.Dots {
			radius := dot.Width() / 2
			doc.Circle(dot.Left+radius, dot.Top+radius, radius, "F")
		}
	}
	return doc.Output(out)
}

func pdfPath(doc *fpdf.Fpdf, boxes []Box) {
	for _, b := range boxes {
		doc.MoveTo(b.Left, b.Top)
		doc.LineTo(b.Right, b.Top)
		doc.LineTo(b.Right, b.Bottom)
		doc.LineTo(b.Left, b.Bottom)
		doc.ClosePath()
	}
}

func (f *Figure) pdfHatch(doc *fpdf.Fpdf, boxes []Box) {
	doc.SetLineWidth(0.7 * HatchWidth)
	doc.RawWriteStr("q")
	pdfPath(doc, boxes)
	doc.RawWriteStr("W n") // clips to the path, which fpdf does for single shapes only
	for x := 0.0; x < f.Width+f.Height; x += HatchPitch {
		doc.Line(x, 0, x-f.Height, f.Height)
	}
	doc.RawWriteStr("Q")
}

func pdfText(doc *fpdf.Fpdf, t *Text) {
	family := fmt.Sprint("sans", t.Face)
	if doc.GetFontDesc(family, "").Ascent == 0 {
		doc.AddUTF8FontFromBytes(family, "", bytes.Clone(t.Face.TTF())) // fpdf writes to the bytes
	}
	doc.SetFont(family, "", t.Size)
	if t.Upward {
		doc.TransformBegin()
		defer doc.TransformEnd()
		doc.TransformRotate(90, t.X, t.Y)
	}
	doc.Text(t.X, t.Y, t.Face.Drawable(t.Characters))
}
