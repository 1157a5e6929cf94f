package corpus

import (
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/kernel/internal/cpupath"
	c "github.com/athrun/athrun/kernel/internal/crosscheck"
)

func counting[T float32 | float64 | uint16 | uint8](n, period int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(i % period)
	}
	return values
}

func TestGroupSums(t *testing.T) {
	sums := make([]float32, 7)
	must(t, c.Forms(blockSums, blockSumsCPU, blockSumsTask).Run(t, 1, 7, c.Of(sums), some[float32](7*256)))
	must(t, c.Forms(blockSums, blockSumsCPU, blockSumsTask).Run(t, 1, 7, c.Of(sums), c.Of(counting[float32](7*256, 256))))
	if sums[6] != 255*128 {
		t.Errorf("got %v", sums)
	}

	offsets := raggedOffsets(0, 1, 31, 32, 33, 64, 500, 5, 9)
	total, rows := int(offsets[9]), make([][5]float64, 9)
	forms := c.Forms(rowStatistics, rowStatisticsCPU, rowStatisticsTask)
	must(t, forms.Run(t, 1, 9, c.Of(rows), some[float64](total), c.Of(offsets)))
	must(t, forms.Run(t, 1, 9, c.Of(rows), c.Of(counting[float64](total, total)), c.Of(offsets)))
	if want := [5]float64{496, 10416, 1, 31, 496}; rows[2] != want {
		t.Errorf("got %v, want %v", rows[2], want)
	}
}

func TestGroupSortsAndScans(t *testing.T) {
	offsets := raggedOffsets(0, 1, 2, 3, 31, 64, 65, 777)
	total := int(offsets[8])
	sorted, scanned, pairs, totals := make([]int32, total), make([]int32, total), make([]ranked, total), make([]int32, 8)
	for i := range sorted {
		sorted[i], pairs[i] = int32(i*i%1009-500), ranked{int16(i * i % 13), int8(i)}
	}
	given := slices.Clone(sorted)
	must(t, c.Forms(sortAndScan, sortAndScanCPU, sortAndScanTask).Run(t, 1, 8, c.Of(sorted), c.Of(scanned), c.Of(pairs), c.Of(totals), c.Of(offsets)))
	for row := range totals {
		from, to := offsets[row], offsets[row+1]
		want := slices.Sorted(slices.Values(given[from:to]))
		if !slices.Equal(sorted[from:to], want) || !slices.IsSortedFunc(pairs[from:to], func(a, b ranked) int { return int(b.key - a.key) }) {
			t.Errorf("row %d is not sorted", row)
		}
		var sum int32
		for k, got := range scanned[from:to] {
			if got != sum {
				t.Fatalf("element %d of row %d is %d, want %d", k, row, got, sum)
			}
			sum += want[len(want)-1-k]
		}
		if totals[row] != sum {
			t.Errorf("row %d sums to %d, want %d", row, totals[row], sum)
		}
	}
}

func TestPhases(t *testing.T) {
	must(t, c.Forms(spread, spreadCPU, spreadTask).Run(t, 1, 10, some[int32](1000), some[bool](1000)))

	out := make([]uint16, 59*17)
	must(t, c.Forms(tiled, tiledCPU, tiledTask).Run(t, 2, 4, 2, c.Of(out), c.Of(counting[uint16](len(out), len(out))), 59, 17))
	if out[58*17+16] != 16*59+58 || out[1] != 59 {
		t.Error("the matrix was not transposed")
	}

	counts := make([]int32, 200)
	must(t, c.Forms(sharedCounts, sharedCountsCPU, sharedCountsTask).Run(t, 1, 4, c.Of(counts), c.Of(counting[uint8](1200, 200))))
	if !slices.Equal(counts, slices.Repeat([]int32{6}, 200)) {
		t.Errorf("got %v", counts)
	}
}

func TestFaultsInGroups(t *testing.T) {
	in := counting[uint8](1200, 200)
	in[2*300+77] = 201
	for want, err := range map[string]error{
		"in group 2, thread 77: " + lineOf(t, "groups.go", "bins[part[k]]") + ": index out of range: bins[201] with length 200": c.Forms(sharedCounts, sharedCountsCPU, sharedCountsTask).Run(t, 1, 4, some[int32](200), c.Of(in)),
		"in group 1, thread 255: " + lineOf(t, "groups.go", "shared[t] = in") + ": index out of range: in[511] with length 511": c.Forms(blockSums, blockSumsCPU, blockSumsTask).Run(t, 1, 2, some[float32](2), some[float32](511)),
		"in group 1: " + lineOf(t, "groups.go", "= group.Sum(g, shared") + ": index out of range: out[1] with length 1":         c.Forms(blockSums, blockSumsCPU, blockSumsTask).Run(t, 1, 2, some[float32](1), some[float32](512)),
		"in group (3, 1), thread 10: ": c.Forms(tiled, tiledCPU, tiledTask).Run(t, 2, 4, 2, some[uint16](59*17), some[uint16](59*17-1), 59, 17),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCheckingModeFindsRacesInAPhase(t *testing.T) {
	defer cpupath.Set(cpupath.Set(cpupath.Check))
	for how, want := range []string{
		"in group 0, thread 1: " + lineOf(t, "groups.go", "shared[t] = shared") + ": another thread of the phase touches shared[1] too",
		"in group 0, thread 1: " + lineOf(t, "groups.go", "t/2]") + ": another thread of the phase touches out[0] too",
		"another thread of the phase touches last too",
		"in group 1, thread 0: " + lineOf(t, "groups.go", "out[t] = 1") + ": another group touches out[0] too",
	} {
		if err := racingCPU(2, make([]int32, 64), how); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
