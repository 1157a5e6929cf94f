package corpus

import (
	"cmp"
	"fmt"

	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/group"
)

//athrun:kernel group=256
func blockSums(g kernel.Group, out, in []float32) {
	var shared [256]float32
	for t := range g.Threads() {
		shared[t] = in[g.Index()*256+t]
	}
	out[g.Index()] = group.Sum(g, shared[:])
}

// rowStatistics has a warp for each row, and keeps its arrays in registers.
//
//athrun:kernel group=32
func rowStatistics(g kernel.Group, out [][5]float64, values []float64, offsets []int32) {
	row := values[offsets[g.Index()]:offsets[g.Index()+1]]
	if len(row) == 0 {
		return
	}
	var moments [2][32]float64
	for t := range g.Threads() {
		for k := t; k < len(row); k += g.Size() {
			moments[0][t] += row[k]
			moments[1][t] += row[k] * row[k]
		}
	}
	for k := range moments {
		out[g.Index()][k] = group.Sum(g, moments[k][:])
	}
	out[g.Index()][2], out[g.Index()][3], out[g.Index()][4] = group.Min(g, row), group.Max(g, row), group.Sum(g, row)
}

//athrun:kernel group=96
func sortAndScan(g kernel.Group, sorted, scanned []int32, pairs []ranked, totals []int32, offsets []int32) {
	from, to := offsets[g.Index()], offsets[g.Index()+1]
	group.Sort(g, sorted[from:to])
	group.SortFunc(g, pairs[from:to], func(a, b ranked) int { return cmp.Compare(b.key, a.key) })
	for k := range g.Range(int(to - from)) {
		scanned[int(from)+k] = sorted[int(to)-1-k]
	}
	totals[g.Index()] = group.Scan(g, scanned[from:to])
}

// spread repeats a phase until no thread changes anything: each label becomes the least of its run.
//
//athrun:kernel group=64
func spread(g kernel.Group, out []int32, joined []bool) {
	var label, next [100]int32
	for k := range g.Range(len(label)) {
		label[k] = int32(k)
	}
	changed, rounds := int32(1), int32(0)
	for changed != 0 {
		changed = 0
		for k := range g.Range(len(label)) {
			next[k] = label[k]
			if k > 0 && joined[g.Index()*100+k] && label[k-1] < label[k] {
				next[k] = label[k-1]
				atomic.Or(&changed, 1)
			}
		}
		label = next
		rounds++
	}
	for k := range g.Range(len(label)) {
		out[g.Index()*100+k] = label[k] + 1000*rounds
	}
}

//athrun:kernel 2d group=128
func tiled(g kernel.Group, out, in []uint16, width, height int) {
	var tile [16][17]uint16
	column, row := g.XY()
	for k := range g.Range(256) {
		if x, y := column*16+k%16, row*16+k/16; x < width && y < height {
			tile[k/16][k%16] = in[y*width+x]
		}
	}
	for k := range g.Range(256) {
		if x, y := column*16+k/16, row*16+k%16; x < width && y < height {
			out[x*height+y] = tile[k%16][k/16]
		}
	}
}

//athrun:kernel group=64
func sharedCounts(g kernel.Group, counts []int32, in []uint8) {
	var bins [200]int32
	part := in[g.Index()*300:][:300]
	for k := range g.Range(len(part)) {
		atomic.Add(&bins[part[k]], 1)
	}
	for bin := range g.Range(len(bins)) {
		atomic.Add(&counts[bin], bins[bin])
	}
}

//athrun:kernel group=32
func racing(g kernel.Group, out []int32, how int) {
	var shared [33]int32
	var last int
	for t := range g.Threads() {
		switch how {
		case 0:
			shared[t] = shared[t+1]
		case 1:
			out[g.Index()*32+t/2] = 1
		case 2:
			last = t
		case 3:
			out[t] = 1
		}
	}
	_ = last
}

//athrun:kernel group=64
func chattyGroup(g kernel.Group) {
	fmt.Println("start")
	for round := range 2 {
		for t := range g.Threads() {
			if t%40 == 0 {
				fmt.Println(round, t)
			}
		}
	}
	fmt.Printf("end")
}
