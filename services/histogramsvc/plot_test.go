package histogramsvc

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/athrun/athrun/interfaces"
)

func contents(f func(x, y int) float64, axes ...interfaces.Axis) interfaces.HistogramContents {
	h := interfaces.HistogramContents{Name: "h", Title: "A title with μ⁺μ⁻", Axes: axes, Entries: 1000}
	rows := 1
	if len(axes) == 2 {
		rows = axes[1].Bins + 2
	}
	for y := range rows {
		for x := range axes[0].Bins + 2 {
			h.SumW, h.SumW2 = append(h.SumW, f(x, y)), append(h.SumW2, math.Abs(f(x, y)))
		}
	}
	return h
}

// render also keeps the picture in $ATHRUN_TEST_PLOTS, for a person to look at.
func render(t *testing.T, h interfaces.HistogramContents, log bool) *image.Paletted {
	t.Helper()
	var file bytes.Buffer
	if err := writePlot(&file, h, log); err != nil {
		t.Fatal(err)
	}
	if dir := os.Getenv("ATHRUN_TEST_PLOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(t.Name())+".png"), file.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	return picture.(*image.Paletted)
}

// coloured is the box around the pixels that are not grey, left of the colour bar's room.
func coloured(picture *image.Paletted, right, bottom int) (box image.Rectangle) {
	for y := range bottom {
		for x := range right {
			if picture.ColorIndexAt(x, y) >= greys {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestOneFullBinIsDrawnInItsPlace(t *testing.T) {
	t.Run("one-in-a-million", func(t *testing.T) {
		h := contents(func(x, _ int) float64 { return float64(max(0, 1000-1000*(x-750_000)*(x-750_000))) }, interfaces.Axis{Bins: 1e6, High: 1})
		if box := coloured(render(t, h, false), pictureWidth, pictureHeight*3/4); box.Dx() > 3 || box.Min.X < 570 || box.Min.X > 620 || box.Min.Y > 120 {
			t.Errorf("the peak is at %v", box)
		}
	})
	t.Run("top-left-cell", func(t *testing.T) {
		h := contents(func(x, y int) float64 {
			if x == 1 && y == 2 || x == 0 {
				return 1
			}
			return 0
		}, interfaces.Axis{Bins: 2, High: 10, Edges: []float64{0, 1, 10}}, interfaces.Axis{Bins: 2, High: 1})
		if box := coloured(render(t, h, false), pictureWidth-colourBarRoom-20, pictureHeight); box.Dx() < 50 || box.Dx() > 65 || box.Min.X > 100 || box.Max.Y > 300 {
			t.Errorf("the cell is at %v", box)
		}
	})
}

func TestAnyContentsCanBeDrawn(t *testing.T) {
	mass := interfaces.Axis{Label: "m(μμ) [GeV]", Bins: 120, High: 120}
	eta := interfaces.Axis{Label: "η", Bins: 5, Low: -2.5, High: 2.5, Edges: []float64{-2.5, -1, -0.2, 0.2, 1, 2.5}}
	peak := func(x, y int) float64 { return math.Round(3 + float64(900*(y+1))/(1+float64((x-91)*(x-91))/6)) }
	for name, c := range map[string]struct {
		h   interfaces.HistogramContents
		log bool
	}{
		"peak":     {contents(peak, mass), false},
		"log":      {contents(peak, mass), true},
		"map":      {contents(peak, mass, eta), true},
		"negative": {contents(func(x, _ int) float64 { return 7.5 * float64(x-2) }, eta), false},
		"empty":    {contents(func(int, int) float64 { return 0 }, mass), true},
		"extreme":  {contents(func(x, _ int) float64 { return []float64{math.Inf(1), math.NaN(), 1e-320, 1e299}[x%4] }, interfaces.Axis{Bins: 8, Low: 1e15, High: 1e15 + 1}), true},
	} {
		t.Run(name, func(t *testing.T) {
			if box := coloured(render(t, c.h, c.log), pictureWidth, pictureHeight); box.Dx() < pictureWidth/2 && name != "empty" {
				t.Errorf("the bins cover only %v", box)
			}
		})
	}
}

func BenchmarkPlot(b *testing.B) {
	h := contents(func(x, _ int) float64 { return float64(x) }, interfaces.Axis{Bins: 120, High: 120})
	for b.Loop() {
		if err := writePlot(new(bytes.Buffer), h, false); err != nil {
			b.Fatal(err)
		}
	}
}
