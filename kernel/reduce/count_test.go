package reduce_test

import (
	"slices"
	"testing"

	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/reduce"
)

// counted returns the values as the first of an array that has room for more, with a count that a task has written.
func counted[T any](p place, values []T, rest T) kernel.Array[T] {
	const capacity = 20_000
	count, err := reduce.Gather(nil, p.runner, kernel.Wrap(nil, []int32{int32(len(values))}), kernel.Wrap(nil, []int32{0}))
	p.must(err)
	return array(p, slices.Concat(values, slices.Repeat([]T{rest}, capacity-len(values)))).First(count)
}

func TestOperationsOnCountedArrays(t *testing.T) {
	onEachDevice(t, func(p place) {
		both := func(array kernel.Array[int32], err error) kernel.Array[int32] {
			p.must(err)
			return array
		}
		same := func(what string, got, want kernel.Array[int32]) {
			values, err := want.Host(nil)
			p.must(err)
			check(p, what, got, values)
		}
		for _, n := range []int{0, 1, 1000, 8192, 8193, 19_999} {
			const wrong = 1 << 30 // fails each operation that looks at it
			numbers, flags := p.numbers(n, 0, 3), crosscheck.Random[bool](p.rng, n)
			plain, live, table := array(p, numbers), counted(p, numbers, wrong), array(p, p.numbers(3*n+3, 0, 100))

			offsets, liveOffsets := both(reduce.Offsets(nil, p.runner, plain)), both(reduce.Offsets(nil, p.runner, live))
			same("sums", both(reduce.Sums(nil, p.runner, table, liveOffsets)), both(reduce.Sums(nil, p.runner, table, offsets)))
			same("offsets", liveOffsets, offsets)
			same("gathered", both(reduce.Gather(nil, p.runner, table, live)), both(reduce.Gather(nil, p.runner, table, plain)))
			check(p, "order", both(reduce.SortBy(nil, p.runner, counted(p, numbers, -1))), stableOrder(numbers))

			starts, members, err := reduce.Group(nil, p.runner, plain, 3)
			p.must(err)
			liveStarts, liveMembers, err := reduce.Group(nil, p.runner, live, 3)
			p.must(err)
			same("starts", liveStarts, starts)
			same("members", liveMembers, members)

			positions, count, err := reduce.Compact(nil, p.runner, array(p, flags))
			p.must(err)
			livePositions, liveCount, err := reduce.Compact(nil, p.runner, counted(p, flags, true))
			p.must(err)
			same("positions", livePositions, positions)
			same("kept positions", livePositions.First(liveCount), positions.First(count))
		}
	})
}
