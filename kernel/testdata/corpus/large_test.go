package corpus

import (
	"slices"
	"testing"

	"github.com/athrun/athrun/kernel"
	c "github.com/athrun/athrun/kernel/internal/crosscheck"
)

// In a large launch each GPU thread takes several indices, which the other tests never reach.
func TestGPULargeLaunches(t *testing.T) {
	gpu := c.Runners(t)["GPU"]
	if gpu == nil {
		t.Skip("needs a GPU")
	}
	for _, size := range []int{1_500_007, 12_000_017} {
		in, out, outside, counts := make([]float32, size), make([]float32, size+1), make([]int32, 1), make([]int64, 6)
		wide, total := make([]float64, size), make([]summary, 1)
		for i := range in {
			in[i], wide[i] = float32(i%1021), float64(i%1021)/256-1
		}
		x := kernel.Wrap(nil, in)
		must(t, gpu.Execute(nil, scaleTask(size, kernel.Wrap(nil, out), x, 3)))
		must(t, gpu.Execute(nil, countOutsideTask(size, kernel.Wrap(nil, outside), x, 10, 1000)))
		must(t, gpu.Execute(nil, summariseTask(size, kernel.Wrap(nil, total), kernel.Wrap(nil, counts), kernel.Wrap(nil, wide))))
		for i, v := range in {
			if out[i] != 3*v {
				t.Fatalf("element %d of %d is %v, want %v", i, size, out[i], 3*v)
			}
		}
		if out[size] != 0 {
			t.Errorf("the element after %d indices became %v", size, out[size])
		}
		wantOutside, wantCounts, wantTotal := make([]int32, 1), make([]int64, 6), make([]summary, 1)
		must(t, countOutsideCPU(size, wantOutside, in, 10, 1000))
		must(t, summariseCPU(size, wantTotal, wantCounts, wide))
		if outside[0] != wantOutside[0] || total[0] != wantTotal[0] || [6]int64(counts) != [6]int64(wantCounts) {
			t.Errorf("%d indices gave %v, %v and %v, want %v, %v and %v", size, outside, total, counts, wantOutside, wantTotal, wantCounts)
		}

		// A few of these phases are large enough for the cold part of the sine.
		twice, want := make([]float32, size), make([]float32, size)
		for i := 0; i < size; i += 997 {
			in[i] *= 100
		}
		must(t, gpu.Execute(nil, waveTask(size, kernel.Wrap(nil, twice), kernel.Wrap(nil, out), kernel.Wrap(nil, in))))
		must(t, waveCPU(size, twice, want, in))
		if !slices.Equal(out[:size], want) {
			t.Errorf("the sines of %d phases differ", size)
		}
	}
}
