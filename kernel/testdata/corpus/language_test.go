package corpus

import (
	"cmp"
	"embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel/internal/cpupath"
	c "github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/testdata/corpus/geometry"
)

const n = 1003

func some[T any](n int) c.Slice { return c.Of(c.Random[T](rand.New(rand.NewPCG(uint64(n), 1)), n)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLanguage(t *testing.T) {
	for _, size := range []int{0, 1, 17, n} {
		must(t, c.Forms(scale, scaleCPU, scaleTask).Run(t, 1, size, some[float32](n), some[float32](size), float32(1.23)))
	}
	must(t, c.Forms(countOutside, countOutsideCPU, countOutsideTask).Run(t, 1, n, some[int32](1), some[float32](n), float32(-1), float32(3)))
	must(t, c.Forms(wrapAround, wrapAroundCPU, wrapAroundTask).Run(t, 1, n, some[integers](n), some[int64](n), some[int64](n+1)))
	must(t, c.Forms(order, orderCPU, orderTask).Run(t, 1, n, some[[8]int](n)))
	must(t, c.Forms(difference, differenceCPU, differenceTask).Run(t, 1, n, some[float64](n), some[float64](n)))
	must(t, c.Forms(transpose, transposeCPU, transposeTask).Run(t, 2, 59, 17, some[uint16](n), some[uint16](n), int32(59), int32(17)))
	must(t, c.Forms(negate{}.Apply, negate{}.ApplyCPU, negate{}.ApplyTask).Run(t, 1, n, some[int](n), some[int](n+1), 5, true))
	must(t, c.Forms(turn, turnCPU, turnTask).Run(t, 1, n, some[point](n), some[point](n+1), some[point](n+2)))
	must(t, c.Forms(head, headCPU, headTask).Run(t, 1, n, some[int32](n), some[[3]int32](n), some[int32](2*n)))

	large := &c.Random[calibration](rand.New(rand.NewPCG(1, 1)), 1)[0]
	large.axis = geometry.At[float32](0, 0.6, 0.8)
	must(t, c.Forms(large.apply, large.applyCPU, large.applyTask).Run(t, 1, n, some[hit](n)))
	must(t, c.Forms(probe, probeCPU, probeTask).Run(t, 1, n, some[float32](n), some[uint16](n), c.Random[field](rand.New(rand.NewPCG(1, 1)), 1)[0]))
	must(t, c.Forms(wave, waveCPU, waveTask).Run(t, 1, n, some[float32](n), some[float32](n), some[float32](n)))
	must(t, c.Forms(fused, fusedCPU, fusedTask).Run(t, 1, n, some[float32](n), some[float32](n+1), some[float32](n+2), some[float64](n)))
	must(t, c.Forms(halves, halvesCPU, halvesTask).Run(t, 1, 2*n, some[[2]int8](n)))
}

func TestANegatedFMAGivesMinusZero(t *testing.T) {
	ones := func() c.Slice { return c.Of(slices.Repeat([]float32{1}, n)) }
	last := slices.Repeat([]float64{1}, n)
	must(t, c.Forms(negatedFMA, negatedFMACPU, negatedFMATask).Run(t, 1, n, ones(), ones(), ones(), ones(), c.Of(last)))
	if last[0] != 0 || !math.Signbit(last[0]) {
		t.Errorf("got %v", last[0])
	}
}

func TestJaggedData(t *testing.T) {
	offsets, sums := make([]int32, n+1), make([]float32, n)
	for i := range n {
		offsets[i+1] = offsets[i] + int32(i%5)
	}
	ones := slices.Repeat([]float32{1}, int(offsets[n]))
	must(t, c.Forms(leading, leadingCPU, leadingTask).Run(t, 1, n, c.Of(sums), some[float32](n), c.Of(ones), c.Of(offsets)))
	if !slices.Equal(sums[:6], []float32{0, 1, 2, 3, 4, 0}) {
		t.Errorf("the rows sum to %v", sums[:6])
	}
}

func TestOverlappingSlices(t *testing.T) {
	x, y := some[int32](2*n), some[float32](n)
	must(t, c.Forms(overlap, overlapCPU, overlapTask).Run(t, 1, n, x, x))
	must(t, c.Forms(overlap, overlapCPU, overlapTask).Run(t, 1, n, x, x.Sub(n, 2*n)))
	must(t, c.Forms(scale, scaleCPU, scaleTask).Run(t, 1, n, y, y, float32(3)))
}

func TestFloatsSaturateAsIntegers(t *testing.T) {
	x := append([]float64{math.NaN(), 1e30, -1e30, -0.9, 0x1p63}, c.Random[float64](rand.New(rand.NewPCG(1, 1)), n)...)
	out := make([]converted, len(x))
	must(t, c.Forms(nil, saturateCPU, saturateTask).Run(t, 1, len(x), c.Of(out), c.Of(x)))
	want := []converted{
		{}, {math.MaxInt8, math.MaxUint16, math.MaxInt32, math.MaxUint32, math.MaxInt64, math.MaxUint64},
		{i8: math.MinInt8, i32: math.MinInt32, i64: math.MinInt64}, {},
		{math.MaxInt8, math.MaxUint16, math.MaxInt32, math.MaxUint32, math.MaxInt64, 1 << 63},
	}
	if !slices.Equal(out[:len(want)], want) {
		t.Errorf("got %v, want %v", out[:len(want)], want)
	}
}

//go:embed language.go functions.go groups.go geometry/geometry.go
var sources embed.FS

// lineOf finds the position that a fault should report.
func lineOf(t *testing.T, file, text string) string {
	source, err := sources.ReadFile(file)
	must(t, err)
	before, _, found := strings.Cut(string(source), text)
	if !found {
		t.Fatalf("%s lacks %q", file, text)
	}
	return fmt.Sprintf("%s:%d", file, 1+strings.Count(before, "\n"))
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, test := range []struct {
		spoil      func(table, at, divisor []int32, shift []int8)
		index      int
		file, text string
		problem    string
	}{
		{spoil: func(_, at, _ []int32, _ []int8) { at[700] = -1 }, index: 700, text: "v := table", problem: "index out of range: table[-1] with length 1003"},
		{spoil: func(_, at, _ []int32, _ []int8) { at[9] = math.MaxInt32 }, index: 9, text: "v := table", problem: "index out of range: table[2147483647] with length 1003"},
		{spoil: func(_, _, divisor []int32, _ []int8) { divisor[n-1] = 0 }, index: n - 1, text: "v /= ", problem: "integer division by zero"},
		{spoil: func(_, _, _ []int32, shift []int8) { shift[256] = -1 }, index: 256, text: "v <<= ", problem: "negative shift amount"},
		{spoil: func(table, _, _ []int32, _ []int8) { table[5] = 12345 }, index: 5, text: "panic(", problem: "the forbidden value"},
		{spoil: func(_, at, _ []int32, _ []int8) { at[0] = 2 }, file: "geometry/geometry.go", text: "func Row",
			problem: "slice bounds out of range: values[2:1] (from the argument table), in Row called at " + lineOf(t, "language.go", "geometry.Row(table")},
	} {
		table, at, divisor, shift := make([]int32, n), make([]int32, n), slices.Repeat([]int32{1}, n), make([]int8, n)
		for i := range at {
			at[i] = int32(i)
		}
		run := func() error {
			return c.Forms(gather, gatherCPU, gatherTask).Run(t, 1, n, some[int32](n), c.Of(table), c.Of(at), c.Of(divisor), c.Of(shift))
		}
		must(t, run()) // also shows that the last fault left the device usable
		test.spoil(table, at, divisor, shift)
		want := fmt.Sprintf("kernel corpus.gather at index %d: %s: %s", test.index, lineOf(t, cmp.Or(test.file, "language.go"), test.text), test.problem)
		if err := run(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheTestBeforeLaunchIsSound(t *testing.T) {
	refused := func(err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "index out of range") {
			t.Errorf("got %v, want an index out of range", err)
		}
	}
	refused(c.Forms(scale, scaleCPU, scaleTask).Run(t, 1, n, some[float32](n-1), some[float32](n), float32(2)))
	refused(c.Forms(scale, scaleCPU, scaleTask).Run(t, 1, n, some[float32](n), some[float32](0), float32(2)))
	refused(c.Forms(transpose, transposeCPU, transposeTask).Run(t, 2, 59, 17, some[uint16](n), some[uint16](n), int32(60), int32(17)))
	for _, stride := range []int{-1, 2, 1 << 56, math.MinInt64 + 1} { // 256 * 2^56 wraps to 0
		refused(c.Forms(strided, stridedCPU, stridedTask).Run(t, 1, 257, some[int32](512), stride))
	}
	// A check that no index reaches must not fail.
	must(t, c.Forms(countOutside, countOutsideCPU, countOutsideTask).Run(t, 1, n, some[int32](0), c.Of(make([]float32, n)), float32(-1), float32(1)))
	for _, space := range [][2]int{{-1, 1}, {1, -1}, {1 << 30, 1 << 30}, {1 << 32, 1 << 32}} {
		if err := transposeCPU(space[0], space[1], nil, nil, 0, 0); err == nil || !strings.Contains(err.Error(), "index space") {
			t.Errorf("%v indices gave %v", space, err)
		}
	}
	must(t, transposeCPU(0, math.MaxInt64, nil, nil, 0, 0))
}

func TestCheckingModeFindsSharedElements(t *testing.T) {
	defer cpupath.Set(cpupath.Set(cpupath.Check))
	x, f := make([]int32, 9), make([]float32, 9)
	for _, test := range []struct {
		err  error
		want string
	}{
		{scatterCPU(4, x, []int32{0, 5, 2, 5}, 0), "index 3: " + lineOf(t, "language.go", "func scatter") + ": another index touches out[5]"},
		{shiftLeftCPU(8, x), "index 1: " + lineOf(t, "language.go", "func shiftLeft") + ": another index touches x[1]"},
		{scaleCPU(8, f[1:], f, 2), "index 1: " + lineOf(t, "language.go", "func scale") + ": another index touches in[1]"},
		{mixAtomicsCPU(2, make([]int64, 1)), "index 1: " + lineOf(t, "language.go", "atomic.Max") + ": another index"},
	} {
		if test.err == nil || !strings.Contains(test.err.Error(), test.want) {
			t.Errorf("got %v, want %s", test.err, test.want)
		}
	}
}

func TestAccessIsWorkedOut(t *testing.T) {
	const read, write, covers, streams, atomic = launch.Read, launch.Write, launch.Covers, launch.Streams, launch.Atomic
	want := map[string][]launch.Access{
		"scale":             {write | covers | streams, read | streams},
		"countOutside":      {read | write | atomic, read | streams},
		"overlap":           {write | covers | streams, read | write | streams},
		"leading":           {write | covers | streams, write | covers | streams, read, read},
		"difference":        {write | streams, read},
		"transpose":         {write, read},
		"order":             {read | write | streams},
		"calibration.apply": {read | write | streams},
		"negate.Apply":      {write | streams, read | streams},
		"scatter":           {write, read | streams},
	}
	for _, k := range launch.Kernels() {
		name := strings.TrimPrefix(k.Name, "corpus.")
		for i, access := range want[name] {
			if k.Slices[i].Access != access {
				t.Errorf("%s of %s has access %05b, want %05b", k.Slices[i].Name, name, k.Slices[i].Access, access)
			}
		}
		delete(want, name)
	}
	if len(want) > 0 {
		t.Errorf("not registered: %v", want)
	}
}

func TestCallsDoNotAllocate(t *testing.T) {
	if os.Getenv(cpupath.Variable) == "check" {
		t.Skip("checking mode allocates")
	}
	x := make([]float32, n)
	allocations := testing.AllocsPerRun(10, func() {
		var bad [1]int32
		must(t, scaleCPU(n, x, x, 2))
		must(t, countOutsideCPU(n, bad[:], x, 1, 2))
		if bad[0] != n {
			t.Errorf("counted %d", bad[0])
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
