package plotting

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/testenv"
)

func contents(f func(x, y int) float64, axes ...interfaces.Axis) interfaces.HistogramContents {
	h := interfaces.HistogramContents{Name: "h", Title: "A title with μ⁺μ⁻, t#bar{t} and $\\sqrt{s}$", Axes: axes, Entries: 1000}
	rows := 1
	for _, a := range axes[1:] {
		rows *= a.Bins + 2
	}
	for y := range rows {
		for x := range axes[0].Bins + 2 {
			h.SumW, h.SumW2 = append(h.SumW, f(x, y)), append(h.SumW2, math.Abs(f(x, y)))
		}
	}
	return h
}

func part(process, variation string, a interfaces.Axis, f func(x float64) float64) interfaces.HistogramPart {
	h := contents(func(x, _ int) float64 { return f(float64(x)) }, a)
	for i := range h.SumW2 {
		if process != "data" {
			h.SumW2[i] /= 4
		}
	}
	return interfaces.HistogramPart{HistogramContents: h, Process: process, Variation: variation, Simulated: process != "data"}
}

func stackOf(parts ...interfaces.HistogramPart) Plot {
	return Plot{HistogramContents: parts[0].HistogramContents, Split: interfaces.HistogramSplit{Parts: parts, Luminosity: 3378}}
}

// analysis looks like the result of one.
func analysis() Plot {
	a := interfaces.Axis{Label: "m_{bjj} [GeV]", Bins: 25, Low: 50, High: 550}
	top := func(x float64) float64 { return 900/(1+(x-7)*(x-7)/4) + 30*x*x*math.Exp(-x/3.5) }
	w := func(x float64) float64 { return 25 * x * x * math.Exp(-x/2.8) }
	p := stackOf(part("ttbar", "", a, top),
		part("ttbar", "jes_up", a, func(x float64) float64 { return 1.06 * top(x-0.15) }),
		part("ttbar", "jes_down", a, func(x float64) float64 { return 0.95 * top(x+0.15) }),
		part("wjets", "", a, w), part("single_top", "", a, func(x float64) float64 { return top(x) / 12 }),
		part("data", "", a, func(x float64) float64 {
			n := top(x)*13/12 + w(x)
			return math.Round(n + 1.3*math.Sqrt(n)*math.Sin(x*x))
		}))
	p.Title, p.Heading = "#geq 4 jets, #geq 2 b-tags", "#bf{Experiment} #it{Preliminary}"
	p.Legend = map[string]string{"ttbar": "t#bar{t}", "wjets": "W + jets"}
	return p
}

func encode(t *testing.T, write func(io.Writer) error) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// render also keeps the pictures in $ATHRUN_TEST_PLOTS, for a person to look at.
func render(t *testing.T, f *figure.Figure) image.Image {
	t.Helper()
	files := map[string][]byte{".png": encode(t, f.WritePNG)}
	if dir := os.Getenv("ATHRUN_TEST_PLOTS"); dir != "" {
		files[".pdf"] = encode(t, f.WritePDF)
		for ending, file := range files {
			if err := os.WriteFile(filepath.Join(dir, filepath.Base(t.Name())+ending), file, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	picture, err := png.Decode(bytes.NewReader(files[".png"]))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// coloured is the box around the pixels in an area that are not grey.
func coloured(picture image.Image, area image.Rectangle) (box image.Rectangle) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if c := picture.At(x, y).(color.RGBA); c.R != c.B {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func textOf(f *figure.Figure) string {
	var text strings.Builder
	for _, s := range f.Shapes {
		if s.Text != nil {
			text.WriteString(s.Text.Characters + "|")
		}
	}
	return text.String()
}

func TestOneFullBinIsDrawnInItsPlace(t *testing.T) {
	t.Run("one-in-a-million", func(t *testing.T) {
		h := contents(func(x, _ int) float64 { return float64(max(0, 1000-1000*(x-750_000)*(x-750_000))) }, interfaces.Axis{Bins: 1e6, High: 1})
		if box := coloured(render(t, Plot{HistogramContents: h}.Standalone()), image.Rect(0, 0, 800, 420)); box.Dx() > 3 || box.Min.X < 570 || box.Min.X > 620 || box.Min.Y > 120 {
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
		if box := coloured(render(t, Plot{HistogramContents: h}.Standalone()), image.Rect(0, 0, 670, 560)); box.Dx() < 55 || box.Dx() > 70 || box.Min.X > 100 || box.Max.Y > 300 {
			t.Errorf("the cell is at %v", box)
		}
	})
}

func TestAnyContentsCanBeDrawn(t *testing.T) {
	mass := interfaces.Axis{Label: "m_{#mu#mu} [GeV]", Bins: 120, High: 120}
	eta := interfaces.Axis{Label: `$\eta^\mathrm{jet}$`, Bins: 5, Low: -2.5, High: 2.5, Edges: []float64{-2.5, -1, -0.2, 0.2, 1, 2.5}}
	channels := interfaces.Axis{Bins: 3, High: 3, BinLabels: []string{"ee", "e#mu", "#mu#mu"}}
	triggers := interfaces.Axis{Label: "Trigger", Bins: 20, High: 20}
	huge := interfaces.Axis{Bins: 8, Low: 1e15, High: 1e15 + 1}
	peak := func(x, y int) float64 { return math.Round(3 + float64(900*(y+1))/(1+float64((x-91)*(x-91))/6)) }
	extreme := func(x, _ int) float64 { return []float64{math.Inf(1), math.NaN(), 1e-320, 1e299}[x%4] }
	var crowd []interfaces.HistogramPart
	for i := range triggers.Bins {
		triggers.BinLabels = append(triggers.BinLabels, fmt.Sprint("HLT_IsoMu", 5*i))
		crowd = append(crowd, part(fmt.Sprint("process_", i), "", eta, func(x float64) float64 { return 1e5 * (x + float64(i)) }))
	}
	profile := func(axes ...interfaces.Axis) Plot {
		h := contents(func(x, _ int) float64 { return float64(x % 9) }, axes...)
		for cell, w := range h.SumW {
			mean := 90 + math.Sin(float64(cell)/20)
			h.SumWV, h.SumWV2 = append(h.SumWV, w*mean), append(h.SumWV2, w*(mean*mean+0.1))
		}
		h.ValueLabel = `#LTE_{T}^{miss}#GT, #vec{p}, #tilde{g}, #frac{1}{N}, #slash{E}`
		return Plot{HistogramContents: h}
	}
	logStack, partial := analysis(), analysis()
	logStack.Log, partial.Split.Partial = true, true
	for name, p := range map[string]Plot{
		"peak":          {HistogramContents: contents(peak, mass)},
		"log":           {HistogramContents: contents(peak, mass), Log: true},
		"map":           {HistogramContents: contents(peak, mass, eta), Log: true},
		"cube":          {HistogramContents: contents(peak, mass, eta, channels)},
		"labelled":      {HistogramContents: contents(peak, triggers)},
		"negative":      {HistogramContents: contents(func(x, _ int) float64 { return 7.5 * float64(x-2) }, eta)},
		"empty":         {HistogramContents: contents(func(int, int) float64 { return 0 }, mass), Log: true},
		"extreme":       {HistogramContents: contents(extreme, huge), Log: true},
		"profile":       profile(mass),
		"profile-map":   profile(eta, channels),
		"stack":         analysis(),
		"stack-log":     logStack,
		"stack-partial": partial,
		"stack-crowded": stackOf(crowd...),
		"stack-data":    stackOf(part("data", "", channels, func(x float64) float64 { return x })),
		"stack-fine":    stackOf(part("a", "", interfaces.Axis{Bins: 10_001, High: 1}, func(x float64) float64 { return 100 * math.Sin(x/1000) })),
		"stack-extreme": stackOf(part("a", "", huge, func(x float64) float64 { return extreme(int(x), 0) }), part("data", "", huge, math.Sqrt)),
	} {
		t.Run(name, func(t *testing.T) {
			f := p.Standalone()
			for _, s := range f.Shapes {
				for _, b := range slices.Concat(s.Boxes, s.Dots) {
					if !(b.Left >= 0 && b.Top >= 0 && b.Right <= f.Width && b.Bottom <= f.Height) {
						t.Fatalf("%v is off the page", b)
					}
				}
			}
			picture := render(t, f)
			if box := coloured(picture, picture.Bounds()); box.Dx() < picture.Bounds().Dx()/2 && name != "empty" && name != "stack-data" {
				t.Errorf("the bins cover only %v", box)
			}
		})
	}
}

func TestTheBandAndTheDataErrors(t *testing.T) {
	a := interfaces.Axis{Bins: 1, High: 1}
	flat := func(process, variation string, n float64) interfaces.HistogramPart {
		return part(process, variation, a, func(float64) float64 { return n })
	}
	p := stackOf(flat("a", "", 60), flat("a", "jes_up", 63), flat("a", "jes_down", 59), flat("a", "model", 58),
		flat("b", "", 40), flat("b", "jes_up", 41), flat("b", "scaleUp", 39), flat("b", "scaleDown", 37), flat("data", "", 1))
	// The statistical error is 5. jes gives +4 -1, model ±2, and scale -3.
	if m := p.prediction(); m.value[1] != 100 || m.high[1] != 100+math.Sqrt(25+16+4) || m.low[1] != 100-math.Sqrt(25+1+4+9) {
		t.Errorf("the prediction is %v", m)
	}
	if m := p.observation(); math.Abs(m.low[1]-0.1728) > 1e-4 || math.Abs(m.high[1]-3.2995) > 1e-4 {
		t.Errorf("one event has the interval %v", m)
	}
	if layers := p.layers(); len(layers) != 2 || layers[0].label != "a" || layers[0].top[1] != 100 || layers[1].top[1] != 40 {
		t.Errorf("the layers are %v", layers)
	}
	variations := p.Variations()
	if len(variations) != 3 || variations[2].Name != "scale" || !strings.Contains(textOf(variations[0].Draw()), "jes_up|jes_down|a + b|") {
		t.Errorf("the variations are %v", variations)
	}
}

func TestAStackSaysWhatItShows(t *testing.T) {
	p := analysis()
	for _, partial := range []bool{false, true} {
		p.Split.Partial = partial
		text := textOf(p.Standalone())
		for _, want := range []string{"3.38 fb|−1|", "Events / 20 GeV", "Data|", "W + jets", "single_top", "Stat. + syst.", "Data / Pred.", "≥ 4 jets"} {
			if !strings.Contains(text, want) {
				t.Errorf("no %s in %s", want, text)
			}
		}
		if strings.Contains(text, partialMark) != partial {
			t.Errorf("partial is %v, and the text %s", partial, text)
		}
	}
}

func TestDataWithoutAPredictionIsMarkedInTheRatio(t *testing.T) {
	a := interfaces.Axis{Bins: 3, High: 3}
	p := stackOf(part("a", "", a, func(x float64) float64 { return x - 1 }), part("data", "", a, func(float64) float64 { return 1 }))
	if text := textOf(p.Inline()); strings.Count(text, "▲") != 1 {
		t.Errorf("want one arrow in %s", text)
	}
}

func TestAViewerReadsThePDF(t *testing.T) {
	file := encode(t, analysis().Standalone().WritePDF)
	for range 5 {
		if !bytes.Equal(file, encode(t, analysis().Standalone().WritePDF)) {
			t.Fatal("the same plot gave other bytes")
		}
	}
	command := exec.Command(testenv.Program(t, "pdftotext"), "-", "-")
	command.Stdin = bytes.NewReader(file)
	text, err := command.CombinedOutput()
	if err != nil || !bytes.Contains(text, []byte("≥ 4 jets")) || bytes.Contains(text, []byte("Error")) {
		t.Errorf("%v: %s", err, text)
	}
}

func BenchmarkPlot(b *testing.B) {
	plain := Plot{HistogramContents: contents(func(x, _ int) float64 { return float64(x) }, interfaces.Axis{Bins: 120, High: 120})}
	for name, p := range map[string]Plot{"plain": plain, "stack": analysis()} {
		for format, write := range map[string]func(*figure.Figure, io.Writer) error{"png": (*figure.Figure).WritePNG, "pdf": (*figure.Figure).WritePDF} {
			b.Run(name+"/"+format, func(b *testing.B) {
				for b.Loop() {
					if err := write(p.Standalone(), io.Discard); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
