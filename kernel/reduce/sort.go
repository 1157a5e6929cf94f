package reduce

import (
	_ "embed"
	"fmt"
	"math"
	"math/bits"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
)

// SortBy lists the positions of keys from the lowest key to the highest, and those of equal keys in
// increasing order. As for cmp.Compare, NaN comes first and -0 equals 0. The keys stay as they are;
// [Gather] puts any array in the order.
func SortBy[K Number](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, keys kernel.Array[K]) (order kernel.Array[int32], err error) {
	if err := checkLength("sort", keys.Cap()); err != nil || keys.Cap() == 0 {
		return order, err
	}
	key := builtin.TypeOf[K]()
	return radixSort(evt, runner, sortKernel, keys, kernel.Array[int32]{}, key, int64(key.Bytes))
}

// Group sorts positions into numbered groups, such as hits into tiles. The positions i at which
// group[i] is g are members[starts[g]:starts[g+1]], in increasing order. Those with a negative number
// belong to no group, and come last, from starts[groups] on.
//
// A number of groups or more fails the event.
func Group(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, group kernel.Array[int32], groups int) (starts, members kernel.Array[int32], err error) {
	if err := checkLength("group", group.Cap()); err != nil {
		return starts, members, err
	}
	if groups < 0 || groups > math.MaxInt32 {
		return starts, members, fmt.Errorf("cannot make %d groups: there may be from 0 to 2^31-1", groups)
	}
	starts = kernel.MakeUnzeroed[int32](evt, groups+1)
	steps := max(1, int64(bits.Len(uint(groups))+7)/8)
	members, err = radixSort(evt, runner, groupKernel, group, starts, builtin.NumberType{Class: groupNumber, Bytes: 4}, steps)
	return starts, members, err
}

//go:embed sort.cu
var sortCUDA string

// These sizes are those of the CUDA.
const (
	sortThreads   = 512
	sortTile      = sortThreads * 16
	shortTile     = sortThreads * 4
	digits        = 256
	maxSteps      = 8
	boundsThreads = 256
	boundsTile    = 1024
)

// groupNumber is one more class of key: an int32 that Group sorts by.
const groupNumber = builtin.Float + 1

// sortArgs is the parameter block of both SortBy, which has no starts, and Group.
type sortArgs struct {
	builtin.Header
	order, starts, keys builtin.Span
	// counters is where a GPU's tiles count digits, if there are several. spare has three words for each key.
	counters, spare builtin.Span //nolint:unused // the CUDA reads counters
	key             builtin.NumberType
	// steps is how many bytes of a key count.
	steps int64
	// tile is how many keys a thread block takes.
	tile int64
}

// fewKeys in tiles of sortTile would leave most of a GPU idle, so they go in those of shortTile.
const fewKeys = 128 * shortTile

func radixSort[K any](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, k *builtin.Kernel[sortArgs], keys kernel.Array[K], starts kernel.Array[int32], key builtin.NumberType, steps int64) (kernel.Array[int32], error) {
	n := keys.Cap()
	order := kernel.MakeUnzeroed[int32](evt, n).First(keys.Count())
	spare := kernel.MakeUnzeroed[uint32](evt, 3*n)
	var counters kernel.Array[uint32]
	tile := int64(sortTile)
	if n > sortTile && n <= fewKeys {
		tile = shortTile
	}
	if n > sortTile {
		counters = kernel.Make[uint32](evt, int(steps*(1+builtin.Tiles(int64(n), tile))*digits))
	}
	task, a := k.NewTask(n+starts.Len(), launch.ViewOf(order), launch.ViewOf(starts), launch.ViewOf(keys), launch.ViewOf(counters), launch.ViewOf(spare))
	a.key, a.steps, a.tile = key, steps, tile
	return order, submit(evt, runner, task, keys.Count())
}

var (
	sortKernel  = registerSort("reduce.SortBy", (*sortArgs).sort)
	groupKernel = registerSort("reduce.Group", (*sortArgs).group)
)

func registerSort(name string, cpu func(*sortArgs)) *builtin.Kernel[sortArgs] {
	const enoughBlocks = 1024
	passes := []builtin.Pass[sortArgs]{
		{Entry: "count", Threads: sortThreads, Blocks: func(a *sortArgs) int64 {
			if a.keys.Len <= sortTile {
				return 0
			}
			return min(builtin.Tiles(a.keys.Len, min(2*a.tile, sortTile)), enoughBlocks)
		}},
	}
	for step := range int32(maxSteps) {
		passes = append(passes, builtin.Pass[sortArgs]{Entry: "scatter", Step: step, Threads: sortThreads, Blocks: func(a *sortArgs) int64 {
			if int64(step) >= a.steps || step > 0 && a.keys.Len <= sortTile {
				return 0
			}
			return builtin.Tiles(a.keys.Len, a.tile)
		}})
	}
	passes = append(passes, builtin.Pass[sortArgs]{Entry: "bounds", Threads: boundsThreads, Blocks: func(a *sortArgs) int64 {
		return builtin.Tiles(a.starts.Len, boundsTile)
	}})
	return builtin.Register(builtin.Spec[sortArgs]{
		Name: name, CUDA: sortCUDA, CPU: cpu, Passes: passes,
		Arrays: []launch.Slice{builtin.Output("order"), builtin.Output("starts"), builtin.Input("keys"), builtin.ZeroedWork(), builtin.Work()},
		Faults: []string{"the number of this element's group is not below the number of groups"},
	})
}

// group is a counting sort.
func (a *sortArgs) group() {
	members, starts, keys := builtin.Elements[int32](a.order), builtin.Elements[int32](a.starts), builtin.Elements[int32](a.keys)
	none := uint32(len(starts) - 1)
	clear(starts)
	for i, key := range keys {
		if key >= int32(none) {
			a.Fail(0, i)
			return
		}
		starts[min(uint32(key), none)]++
	}
	var end int32
	for g, count := range starts {
		end += count
		starts[g] = end
	}
	for i := len(keys) - 1; i >= 0; i-- {
		start := &starts[min(uint32(keys[i]), none)]
		*start--
		members[*start] = int32(i)
	}
}

// sort sorts by one 32-bit half of the keys at a time.
func (a *sortArgs) sort() {
	order, n := builtin.Elements[int32](a.order), a.keys.Len
	work := builtin.Elements[uint32](a.spare)
	words := work[:n]
	spare := column{work[n : 2*n], builtin.Recast[int32](a.spare, 3*n)[2*n:]}
	for i := range order {
		order[i] = int32(i)
	}
	if a.key.Bytes == 4 {
		for i, raw := range builtin.Elements[uint32](a.keys) {
			words[i] = sortable(a.key.Class, raw, 1<<31, 0xff<<23)
		}
		sortWords(column{words, order}, spare)
		return
	}
	keys := builtin.Elements[uint64](a.keys)
	for _, half := range [...]int{0, 32} {
		for i, position := range order {
			words[i] = uint32(sortable(a.key.Class, keys[position], 1<<63, 0x7ff<<52) >> half)
		}
		sortWords(column{words, order}, spare)
	}
}

// sortable maps the bits of a key to an unsigned number of the same order, with NaN lowest and -0 as 0.
func sortable[U uint32 | uint64](class int32, raw, sign, infinity U) U {
	switch {
	case class == builtin.Unsigned:
		return raw
	case class == builtin.Signed:
		return raw ^ sign
	case raw&^sign > infinity:
		return 0
	case raw > sign:
		return ^raw
	}
	return raw | sign
}

// column is positions, each with the word that it is sorted by.
type column struct {
	words []uint32
	order []int32
}

// sortWords sorts c.order stably, and spoils the rest.
func sortWords(c, spare column) {
	const fewWords = 48
	if len(c.words) <= fewWords {
		c.insertionSort()
		return
	}
	var counts [4][digits]uint32
	for _, word := range c.words {
		counts[0][uint8(word)]++
		counts[1][uint8(word>>8)]++
		counts[2][uint8(word>>16)]++
		counts[3][word>>24]++
	}
	from, to := c, spare
	for step := range counts {
		next, bit := &counts[step], uint(8*step)&31
		if int(next[uint8(from.words[0]>>bit)]) == len(from.words) {
			continue // all have the same digit
		}
		var start uint32
		for digit, count := range next {
			next[digit] = start
			start += count
		}
		for i, word := range from.words {
			at := next[uint8(word>>bit)]
			next[uint8(word>>bit)] = at + 1
			to.words[at], to.order[at] = word, from.order[i]
		}
		from, to = to, from
	}
	copy(c.order, from.order)
}

func (c column) insertionSort() {
	for i, word := range c.words {
		position, at := c.order[i], i
		for ; at > 0 && c.words[at-1] > word; at-- {
			c.words[at], c.order[at] = c.words[at-1], c.order[at-1]
		}
		c.words[at], c.order[at] = word, position
	}
}
