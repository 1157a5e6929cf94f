package histogram

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/exact"
)

type (
	Axis = interfaces.Axis
	fill struct{ x, y, weight float64 }
)

func exactSum(values ...float64) float64 {
	var s exact.Sum
	for _, x := range values {
		s.Add(x)
	}
	return s.Value()
}

func add(to *Total, fills []fill) {
	batch := make([]Fill, len(fills))
	for i, f := range fills {
		batch[i] = Fill{To: to, X: f.x, Y: f.y, Weight: f.weight}
	}
	to.book.Take(batch)
}

func anyAxis(rng *rand.Rand) Axis {
	low := float64(rng.IntN(9) - 4)
	if rng.IntN(2) == 0 {
		return Axis{Bins: 1 << rng.IntN(4), Low: low, High: low + float64(int(1)<<rng.IntN(3))} // edges are exact
	}
	edges := []float64{low}
	for range 1 + rng.IntN(6) {
		edges = append(edges, edges[len(edges)-1]+0.01+rng.Float64())
	}
	return Axis{Edges: edges}
}

func edgesOf(a Axis) []float64 {
	if len(a.Edges) > 0 {
		return a.Edges
	}
	edges := make([]float64, a.Bins+1)
	for i := range edges {
		edges[i] = a.Low + (a.High-a.Low)*float64(i)/float64(a.Bins)
	}
	return edges
}

func anyCoordinate(rng *rand.Rand, edges []float64) float64 {
	switch rng.IntN(8) {
	case 0:
		return []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[rng.IntN(3)]
	case 1, 2:
		return edges[rng.IntN(len(edges))]
	}
	return edges[0] - 0.5 + (edges[len(edges)-1]-edges[0]+1)*rng.Float64()
}

func anyFills(rng *rand.Rand, axes []Axis) []fill {
	fills := make([]fill, rng.IntN(60))
	for i := range fills {
		fills[i] = fill{x: anyCoordinate(rng, edgesOf(axes[0])), weight: 1}
		if len(axes) == 2 {
			fills[i].y = anyCoordinate(rng, edgesOf(axes[1]))
		}
		if rng.IntN(2) == 0 {
			fills[i].weight = math.Ldexp(float64(rng.IntN(2001)-1000)/7, rng.IntN(120)-60)
		}
		if rng.IntN(40) == 0 {
			fills[i].weight = []float64{0, -1, 5e-324, 0x1p450, -0x1p451, 0x1p899, -0x1p901}[rng.IntN(7)]
		}
	}
	return fills
}

// plainContents fills a histogram by its definition.
func plainContents(axes []Axis, fills []fill) interfaces.HistogramContents {
	cells := 1
	for _, a := range axes {
		cells *= len(edgesOf(a)) + 1
	}
	w, w2 := make([][]float64, cells), make([][]float64, cells)
	var moments [5][]float64
	for _, f := range fills {
		cell, stride, inside := 0, 1, true
		for i, a := range axes {
			edges, x := edgesOf(a), []float64{f.x, f.y}[i]
			bin := 0
			for bin < len(edges) && !(x < edges[bin]) {
				bin++
			}
			cell, stride, inside = cell+bin*stride, stride*(len(edges)+1), inside && bin > 0 && bin < len(edges)
		}
		w[cell], w2[cell] = append(w[cell], f.weight), append(w2[cell], f.weight*f.weight)
		for i, term := range []float64{f.weight * f.x, f.weight * f.x * f.x, f.weight * f.y, f.weight * f.y * f.y, f.weight * f.x * f.y} {
			if inside {
				moments[i] = append(moments[i], term)
			}
		}
	}
	c := interfaces.HistogramContents{
		Entries: int64(len(fills)), SumWX: exactSum(moments[0]...), SumWX2: exactSum(moments[1]...),
		SumWY: exactSum(moments[2]...), SumWY2: exactSum(moments[3]...), SumWXY: exactSum(moments[4]...),
	}
	for cell := range cells {
		c.SumW, c.SumW2 = append(c.SumW, exactSum(w[cell]...)), append(c.SumW2, exactSum(w2[cell]...))
	}
	return c
}

func filledBins(t testing.TB, axes []Axis, fills []fill) *Total {
	t.Helper()
	b, err := NewBook().NewTotal(Shape{Axes: slices.Clone(axes)})
	if err != nil {
		t.Fatal(err)
	}
	add(b, fills)
	return b
}

func savedBins(t testing.TB, b *Total) string {
	t.Helper()
	saved, err := b.Save()
	if err != nil {
		t.Fatal(err)
	}
	return string(saved)
}

func TestHistogramsAreExactInAnyOrderAndGrouping(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 400 {
		axes := []Axis{anyAxis(rng), anyAxis(rng)}[:1+rng.IntN(2)]
		fills := anyFills(rng, axes)
		whole := filledBins(t, axes, fills)
		got, want := whole.Contents(), plainContents(axes, fills)
		if want.Axes = got.Axes; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("the fills %v give\n%+v, want\n%+v", fills, got, want)
		}
		rng.Shuffle(len(fills), func(i, j int) { fills[i], fills[j] = fills[j], fills[i] })
		merged := filledBins(t, axes, nil)
		for part := range slices.Chunk(fills, 1+rng.IntN(20)) {
			if rng.IntN(2) == 0 {
				merged.book.tallyBytes = rng.IntN(3000) // so that fills go every way
				add(merged, part)
			} else if err := merged.Merge([]byte(savedBins(t, filledBins(t, axes, part)))); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := savedBins(t, merged), savedBins(t, whole); got != want {
			t.Fatalf("in parts it is saved as\n%s, and as a whole as\n%s", got, want)
		}
	}
}

func TestValueJustBelowHighIsWhereROOTPutsIt(t *testing.T) {
	// The last edge, Low + 3*width, is rounded to just below 0.1, and to exactly 1.
	for want, a := range map[int]Axis{4: {Bins: 3, Low: -1e6, High: 0.1}, 3: {Bins: 3, Low: -1e10, High: 1}} {
		if got := findBin(&a, math.Nextafter(a.High, 0)); got != want {
			t.Errorf("on %+v it is in cell %d, want %d", a, got, want)
		}
	}
}

func TestBadAxesAreRefused(t *testing.T) {
	good := Axis{Bins: 5000, High: 1}
	for _, c := range []struct {
		want string
		axes []Axis
	}{
		{"axis X needs Bins", []Axis{{High: 1}}},
		{"axis X needs Bins", []Axis{{Edges: []float64{1}}}},
		{"axis Y needs a finite range", []Axis{good, {Bins: 1, Low: 2, High: 2}}},
		{"needs a finite range", []Axis{{Bins: 1, High: math.NaN()}}},
		{"needs a finite range", []Axis{{Bins: 1, Low: -math.MaxFloat64, High: math.MaxFloat64}}},
		{"needs a finite range", []Axis{{Edges: []float64{0, math.Inf(1)}}}},
		{"2 is followed by 2", []Axis{{Edges: []float64{1, 2, 2}}}},
		{"more than 16777216 cells", []Axis{good, good}},
		{"more than 16777216 cells", []Axis{{Bins: math.MaxInt, High: 1}}},
	} {
		if _, err := NewBook().NewTotal(Shape{Axes: c.axes}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v, want %q", c.axes, err, c.want)
		}
	}
}

func TestHistogramWithOtherBinsIsNotMerged(t *testing.T) {
	b := filledBins(t, []Axis{{Bins: 2, High: 2}}, []fill{{x: 1, weight: 3}})
	before := savedBins(t, b)
	for _, saved := range []string{
		savedBins(t, filledBins(t, []Axis{{Bins: 2, High: 3}}, nil)),
		savedBins(t, filledBins(t, []Axis{{Edges: []float64{0, 0.5, 2}}}, nil)),
		strings.Replace(before, `"2":`, `"4":`, 1),
		strings.Replace(before, `"Entries"`, `"Fills"`, 1),
		before[:len(before)-1], "null",
	} {
		if err := b.Merge([]byte(saved)); err == nil || savedBins(t, b) != before {
			t.Errorf("merging %s gives %v and %s", saved, err, savedBins(t, b))
		}
	}
}

func FuzzSavedHistogram(f *testing.F) {
	axes := []Axis{{Bins: 1, High: 2}, {Edges: []float64{0, 1}}}
	f.Add(savedBins(f, filledBins(f, axes, []fill{{1, 0.5, 3}, {1, 0.5, 1}})))
	f.Fuzz(func(t *testing.T, saved string) {
		if b := filledBins(t, axes, nil); b.Merge([]byte(saved)) == nil && len(b.Contents().SumW) != 9 {
			t.Errorf("%s changes the cells", saved)
		}
	})
}

func BenchmarkFill(b *testing.B) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"unweighted", "weighted"} {
		fills := make([]fill, 1<<16)
		for i := range fills {
			if fills[i] = (fill{x: 15 + 20*rng.ExpFloat64(), weight: 1}); name == "weighted" {
				fills[i].weight = rng.NormFloat64()
			}
		}
		total := filledBins(b, []Axis{{Bins: 100, Low: 15, High: 60}}, nil)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				add(total, fills)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(fills)), "ns/fill")
		})
	}
}

func TestEachIntegerLandsInItsOwnCell(t *testing.T) {
	for n := 1; n <= 200; n++ {
		axis := Axis{Bins: n, High: float64(n)}
		var diagonal []fill
		for i := range n {
			diagonal = append(diagonal, fill{float64(i), float64(i), 1})
		}
		line, grid := filledBins(t, []Axis{axis}, diagonal).Contents().SumW, filledBins(t, []Axis{axis, axis}, diagonal).Contents().SumW
		for bin := 1; bin <= n; bin++ {
			if inLine, inGrid := line[bin], grid[bin*(n+2)+bin]; inLine != 1 || inGrid != 1 {
				t.Fatalf("bin %d of %d has %v entries in one dimension and %v in two", bin, n, inLine, inGrid)
			}
		}
	}
}

func TestThreadsShareOneTotal(t *testing.T) {
	axes := []Axis{{Bins: 3000, High: 1}}
	rng := rand.New(rand.NewPCG(7, 8))
	fills := make([]fill, 40_000)
	for i := range fills {
		fills[i] = fill{x: rng.Float64(), weight: rng.NormFloat64()}
	}
	shared := filledBins(t, axes, nil)
	shared.book.tallyBytes = 40_000 // for a third of the cells
	shared.book.tallies[0].misses = staleMisses - 1000
	var threads sync.WaitGroup
	for part := range slices.Chunk(fills, 5000) {
		threads.Go(func() {
			for batch := range slices.Chunk(part, 50) {
				add(shared, batch)
			}
		})
	}
	threads.Wait()
	if savedBins(t, shared) != savedBins(t, filledBins(t, axes, fills)) {
		t.Error("eight threads give another total than one")
	}
}

func TestMemoryOfACell(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	rng := rand.New(rand.NewPCG(9, 10))
	for _, c := range []struct {
		name         string
		fills, bytes int
		weight       func() float64
	}{
		{"nearly empty", 10, 2, rng.NormFloat64},
		{"unweighted", 1 << 19, 10, func() float64 { return 1 }},
		{"weighted", 1 << 19, 36, func() float64 { return 1 + rng.Float64() }},
		{"weights over ten orders of magnitude", 1 << 19, 52, func() float64 { return math.Pow(10, 10*rng.Float64()) }},
	} {
		before := heap()
		total := filledBins(t, []Axis{{Bins: 400, High: 1}, {Bins: 400, High: 1}}, nil)
		for range c.fills {
			add(total, []fill{{rng.Float64(), rng.Float64(), c.weight()}})
		}
		total.book.collect(total)
		if got := (heap() - before) / total.cells; got > c.bytes {
			t.Errorf("%s: a cell takes %d bytes, want at most %d", c.name, got, c.bytes)
		}
	}
}

// A tally has its own way to a plain axis's bins and moments.
func TestPlainAxesAgreeWithTheGeneralWay(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for range 300 {
		low := math.Ldexp(rng.NormFloat64(), rng.IntN(40)-20)
		a := Axis{Bins: 1 + rng.IntN(300), Low: low, High: low + math.Abs(low)*math.Ldexp(1+rng.Float64(), rng.IntN(50)-35)}
		var fills []fill
		for i := range a.Bins + 1 {
			edge := a.Low + float64(float64(i)*((a.High-a.Low)/float64(a.Bins)))
			for _, x := range []float64{edge, math.Nextafter(edge, math.Inf(1)), math.Nextafter(edge, math.Inf(-1))} {
				fills = append(fills, fill{x: x, weight: 1})
			}
		}
		general := filledBins(t, []Axis{a}, nil)
		general.plain = plainAxis{}
		add(general, fills)
		if savedBins(t, filledBins(t, []Axis{a}, fills)) != savedBins(t, general) {
			t.Fatalf("the totals differ on %+v", a)
		}
	}
}

// BenchmarkCheckpoint saves and merges a histogram in which every cell has a few weights.
func BenchmarkCheckpoint(b *testing.B) {
	const cells = 100_000
	rng, axes, fills := rand.New(rand.NewPCG(7, 8)), []Axis{{Bins: cells, High: cells}}, make([]fill, 4*cells)
	for i := range fills {
		fills[i] = fill{x: float64(i % cells), weight: rng.NormFloat64()}
	}
	total := filledBins(b, axes, fills)
	saved := []byte(savedBins(b, total))
	for name, step := range map[string]func() error{
		"save":  func() error { _, err := total.Save(); return err },
		"merge": func() error { return total.Like().Merge(saved) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*cells), "ns/cell")
			b.ReportMetric(float64(len(saved))/cells, "bytes/cell")
		})
	}
}
