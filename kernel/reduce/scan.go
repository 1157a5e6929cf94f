package reduce

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
)

//go:generate go run github.com/athrun/athrun/kernel/gen

// tile is how many counts one index adds up.
const tile = 64

// Offsets returns the running total of counts, with one element more: element i
// is the sum of the counts before i, and the last is the sum of all. These are
// the offsets of jagged data. It does not wait for its tasks.
//
// A negative count, or a total over 2^31-1, fails the event.
func Offsets(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, counts kernel.Array[int32]) (kernel.Array[int32], error) {
	tiles := max(1, (counts.Len()+tile-1)/tile)
	var starts kernel.Array[int32]
	if tiles > 1 {
		totals := kernel.MakeUnzeroed[int32](evt, tiles)
		err := runner.Execute(evt, totalTilesTask(tiles, totals, counts))
		if err == nil {
			starts, err = Offsets(evt, runner, totals)
		}
		if err != nil {
			return kernel.Array[int32]{}, err
		}
	}
	offsets := kernel.MakeUnzeroed[int32](evt, counts.Len()+1)
	return offsets, runner.Execute(evt, spreadTilesTask(tiles, offsets, counts, starts))
}

// Compact lists the positions at which keep is true, in increasing order. They
// are the first count[0] elements of positions, whose other elements are 0. It
// does not wait for its tasks, so a later kernel can use both on the device.
func Compact(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, keep kernel.Array[bool]) (positions, count kernel.Array[int32], err error) {
	n := keep.Len()
	if n > math.MaxInt32 {
		return positions, count, fmt.Errorf("cannot compact %d elements: the limit is 2^31-1", n)
	}
	flags := kernel.MakeUnzeroed[int32](evt, n)
	if err := runner.Execute(evt, flagKeptTask(n, flags, keep)); err != nil {
		return positions, count, err
	}
	offsets, err := Offsets(evt, runner, flags)
	if err != nil {
		return positions, count, err
	}
	positions = kernel.Make[int32](evt, n)
	return positions, offsets.Slice(n, n+1), runner.Execute(evt, placeKeptTask(n, positions, offsets, keep))
}

func addCount(total, count int32) int32 {
	sum := total + count
	if count < 0 || sum < 0 {
		panic("a count is negative, or the total is over 2^31-1")
	}
	return sum
}

//athrun:kernel
func totalTiles(t int, totals, counts []int32) {
	var total int32
	for _, count := range counts[t*tile : min(t*tile+tile, len(counts))] {
		total = addCount(total, count)
	}
	totals[t] = total
}

//athrun:kernel
func spreadTiles(t int, offsets, counts, starts []int32) {
	var total int32
	if t == 0 {
		offsets[0] = 0
	} else {
		total = starts[t]
	}
	for i := t * tile; i < min(t*tile+tile, len(counts)); i++ {
		total = addCount(total, counts[i])
		offsets[i+1] = total
	}
}

//athrun:kernel
func flagKept(i int, flags []int32, keep []bool) {
	var flag int32
	if keep[i] {
		flag = 1
	}
	flags[i] = flag
}

//athrun:kernel
func placeKept(i int, positions, offsets []int32, keep []bool) {
	if keep[i] {
		positions[offsets[i]] = int32(i)
	}
}
