package gemm

import (
	"cmp"
	"fmt"
	"math/bits"
	"runtime"

	"github.com/athrun/athrun/internal/device/gpu"
)

const (
	// largestEdge bounds the default tiles of C. An H200 does 4,300 multiply-adds in float64 while
	// its bus moves one element, so from that edge on, loading one operand hides behind the
	// arithmetic. Larger tiles only delay the first callback and lengthen the last copy.
	largestEdge  = 5120
	smallestEdge = 16
	// grain is the edge of the blocks in which cuBLAS computes.
	grain = 128
	// operandElements is the size of a default tile of A or B. Each step reads and writes its tile of
	// C, so deep steps are faster.
	operandElements = largestEdge * 7168
	// fastDepth is the least at which the rows of a tile are long enough to copy at full speed.
	fastDepth = 2048
	maxDepth  = 1 << 20
	// hostStep is the most multiply-adds in a default step on the CPU, which cannot be cancelled.
	hostStep = 1 << 31
	// ring is the number of slots that keep an operand streaming: one is read, one is written, and
	// one takes up the slack.
	ring = 3

	maxSlots     = 1 << 20
	maxStreams   = 32
	maxDimension = 1 << 40
)

// shape is what a plan depends on: C is m×n, and k products are summed in each element.
type shape struct {
	m, n, k  int
	size     int64 // of an element
	resident bool  // C stays on the device, outside the slots
}

// plan is how a product is cut up, and how many tiles of each matrix the device holds at once.
type plan struct {
	shape
	rows, cols, depth      int
	streams                int
	slotsA, slotsB, slotsC int
}

func newPlan(s shape, o Options, budget int64, onGPU bool) (plan, error) {
	p := plan{shape: s}
	p.m, p.n, p.k = max(s.m, 1), max(s.n, 1), max(s.k, 1)
	room := usable(budget)

	// The default tiles of C do not depend on k or on the kind of device, so that the ranks of a
	// reduction, which may differ in both, agree on them.
	for limit := largestEdge; ; limit -= min(grain, limit/2) {
		p.rows = min(cmp.Or(o.TileRows, edge(p.m, limit)), p.m)
		p.cols = min(cmp.Or(o.TileCols, edge(p.n, limit)), p.n)
		p.depth = cmp.Or(min(o.TileDepth, p.k), max(limit/8, smallestEdge))
		if p.bytes(ring, ring, 2) <= room || limit == smallestEdge {
			break
		}
	}
	if o.TileDepth == 0 {
		p.chooseDepth(room, onGPU)
	}

	// One kernel fills a GPU, and two at once are slower than one after the other. gonum's complex
	// products use one core each.
	if !onGPU {
		p.streams = min(runtime.GOMAXPROCS(0), 8, p.rows/grain)
	}
	p.streams = cmp.Or(o.Streams, p.streams, 1)

	if !p.assignSlots(room) {
		_, least := gpu.Class(min(p.bytes(1, 1, 1), gpu.MaxBytes))
		return p, fmt.Errorf("%w: a budget of %d bytes is below the %d that one tile needs (TileRows %d, TileCols %d, TileDepth %d); raise Memory or make the tiles smaller",
			gpu.ErrOutOfMemory, budget, least, p.rows, p.cols, p.depth)
	}
	return p, nil
}

// chooseDepth replaces the shallow depth with which the tiles of C were chosen.
func (p *plan) chooseDepth(room int64, onGPU bool) {
	slotsC := 2
	if p.bytes(ring, ring, slotsC) > room {
		slotsC = 1 // a second is not worth steps too shallow to be fast
	}
	p.depth = min(operandElements/max(p.rows, p.cols), maxDepth)
	if !onGPU {
		p.depth = min(p.depth, max(hostStep/p.rows/p.cols, grain))
	}
	p.depth = min(max(p.depth, smallestEdge), p.k)
	shrink := func(least, slots int) {
		for p.depth > least && p.bytes(slots, slots, slotsC) > room {
			p.depth = max(p.depth*7/8/smallestEdge*smallestEdge, least)
		}
	}
	shrink(fastDepth, ring+2) // so that some tiles can stay beside the rings
	shrink(smallestEdge, ring)
	p.depth = min(p.depth, even(p.k, ceilDiv(p.k, p.depth)))
}

// assignSlots shares out the room, first to overlap copies with arithmetic and then to spare copies.
func (p *plan) assignSlots(room int64) bool {
	p.slotsA, p.slotsB, p.slotsC = 1, 1, 1
	room -= p.bytes(1, 1, 1)
	if room < 0 {
		return false
	}
	down, across, deep := p.grid()
	// Each count is cut off before it is multiplied, against overflow.
	down, across, deep = min(down, maxSlots), min(across, maxSlots), min(deep, maxSlots)
	grow := func(slots *int, each int64, want, tiles int) {
		more := min(int64(min(want, tiles, maxSlots)-*slots), room/max(each, 1))
		if more > 0 {
			*slots += int(more)
			room -= more * each
		}
	}
	growA := func(want int) { grow(&p.slotsA, p.bytes(1, 0, 0), want, down*deep) }
	growB := func(want int) { grow(&p.slotsB, p.bytes(0, 1, 0), want, across*deep) }
	growC := func(want int) { grow(&p.slotsC, p.bytes(0, 0, 1), want, down*across) }
	growA(2)
	growB(2)
	growC(2)
	growA(ring)
	growB(ring)
	if across > 1 {
		growA(deep) // these serve a whole row of C's tiles
	}
	if down > 1 {
		growB(maxSlots) // and these every row
	}
	growC(ring)
	if across > 1 {
		growA(deep + ring)
	}
	return true
}

// grid counts the tiles along m, n and k.
func (p *plan) grid() (down, across, deep int) {
	return ceilDiv(p.m, p.rows), ceilDiv(p.n, p.cols), ceilDiv(p.k, p.depth)
}

// bytes is the memory that so many slots take.
func (p *plan) bytes(a, b, c int) int64 {
	if p.resident {
		c = 0
	}
	return int64(a)*p.slotBytes(p.rows, p.depth) + int64(b)*p.slotBytes(p.depth, p.cols) + int64(c)*p.slotBytes(p.rows, p.cols)
}

// slotBytes has room for a tile or its transpose. It is beyond any budget if it would overflow.
func (p *plan) slotBytes(rows, cols int) int64 {
	if int64(padded(rows)) > gpu.MaxBytes/p.size/int64(padded(cols)) {
		return 2 * gpu.MaxBytes
	}
	return (int64(padded(rows))*int64(padded(cols))*p.size + 255) &^ 255
}

// padded is the stride of a tile on the device. Aligned rows let cuBLAS use its widest loads.
func padded(cols int) int {
	if cols < 64 {
		return cols
	}
	return roundUp(cols, 16)
}

// usable is the largest block that a pool lends without going over the budget.
func usable(budget int64) int64 {
	shift := max(bits.Len64(uint64(budget))-3, 8)
	return min(budget>>shift<<shift, gpu.MaxBytes)
}

// edge cuts a dimension into tiles of at most limit, and into four if they stay large enough: a
// single tile would overlap with nothing.
func edge(n, limit int) int {
	return min(limit, even(n, max(ceilDiv(n, limit), min(4, n/(2*grain)))))
}

// even is the length that cuts n into at most so many nearly equal parts, in whole grains.
func even(n, parts int) int {
	length := ceilDiv(n, parts)
	if length < grain {
		return length
	}
	return roundUp(length, grain)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }
