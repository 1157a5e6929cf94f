// Package group has what all the threads of a kernel.Group do together: sums, minima, maxima, scans and
// sorts. Call them between phases, on a shared array or on the group's own part of a slice.
//
// Each works in an order that depends on the number of values alone, so floats give the same bits on
// every device and for every size of group.
package group

import (
	"cmp"

	"github.com/athrun/athrun/kernel"
)

// Number is an integer or a float.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// lanes is how many threads of a GPU can exchange values without memory.
const lanes = 32

// Sum returns the sum of the values. Values 32 apart are added in order, and those 32 sums pairwise.
func Sum[T Number](g kernel.Group, values []T) T {
	if len(values) == lanes {
		return sumLanes(g, values)
	}
	var sums [lanes]T
	columns(g, &sums, values, 0, func(a, b T) T { return a + b })
	return sumLanes(g, sums[:])
}

// Min returns the least of the values, or NaN if any is. It fails if there are none.
func Min[T Number](g kernel.Group, values []T) T {
	if len(values) == lanes {
		return minLanes(g, values)
	}
	if len(values) == 0 {
		panic("group.Min of no values")
	}
	var least [lanes]T
	columns(g, &least, values, values[0], func(a, b T) T { return min(a, b) })
	return minLanes(g, least[:])
}

// Max returns the greatest of the values, or NaN if any is. It fails if there are none.
func Max[T Number](g kernel.Group, values []T) T {
	if len(values) == lanes {
		return maxLanes(g, values)
	}
	if len(values) == 0 {
		panic("group.Max of no values")
	}
	var greatest [lanes]T
	columns(g, &greatest, values, values[0], func(a, b T) T { return max(a, b) })
	return maxLanes(g, greatest[:])
}

// columns combines, into each lane, the values whose position leaves it as remainder.
func columns[T Number](g kernel.Group, into *[lanes]T, values []T, start T, combine func(a, b T) T) {
	for lane := range g.Range(lanes) {
		total := start
		for row := range len(values) / lanes {
			total = combine(total, values[row*lanes+lane])
		}
		if k := len(values)/lanes*lanes + lane; k < len(values) {
			total = combine(total, values[k])
		}
		into[lane] = total
	}
}

// The compiler knows these three, and has a GPU's lanes exchange their values.
func sumLanes[T Number](_ kernel.Group, v []T) T { return tree(v, func(a, b T) T { return a + b }) }
func minLanes[T Number](_ kernel.Group, v []T) T { return tree(v, func(a, b T) T { return min(a, b) }) }
func maxLanes[T Number](_ kernel.Group, v []T) T { return tree(v, func(a, b T) T { return max(a, b) }) }

func tree[T Number](values []T, combine func(a, b T) T) T {
	v := [lanes]T(values)
	for half := lanes / 2; half > 0; half /= 2 {
		for lane := range half {
			v[lane] = combine(v[lane], v[lane+half])
		}
	}
	return v[0]
}

// Scan replaces each value by the sum of those before it, and returns the sum of all. It cuts the values
// into 32 runs, and starts each from the sums of the earlier runs.
func Scan[T Number](g kernel.Group, values []T) T {
	run := (len(values) + lanes - 1) / lanes
	var sums [lanes]T
	for lane := range g.Range(lanes) {
		var sum T
		for k := lane * run; k < min(len(values), (lane+1)*run); k++ {
			sum += values[k]
		}
		sums[lane] = sum
	}
	for lane := range g.Range(lanes) {
		var sum T
		for earlier := range lanes {
			if earlier < lane {
				sum += sums[earlier]
			}
		}
		for k := lane * run; k < min(len(values), (lane+1)*run); k++ {
			sum, values[k] = sum+values[k], sum
		}
	}
	var total T
	for _, sum := range &sums {
		total += sum
	}
	return total
}

// Sort puts the values in increasing order, with NaNs first.
func Sort[T Number](g kernel.Group, values []T) { SortFunc(g, values, cmp.Compare[T]) }

// SortFunc puts the values in the order that compare gives, as slices.SortFunc does. Equal ones may
// change places, in the same way on every device.
func SortFunc[T any](g kernel.Group, values []T, compare func(a, b T) int) {
	// A bitonic network whose comparisons all point upwards, so that places beyond the end can be left out.
	n, pairs := len(values), 1
	for 2*pairs < n {
		pairs *= 2
	}
	for size := 2; size/2 < n; size *= 2 {
		for stride := size / 2; stride > 0; stride /= 2 {
			partner := stride
			if stride == size/2 {
				partner = size - 1
			}
			for pair := range g.Range(pairs) {
				low := pair&^(stride-1)<<1 | pair&(stride-1)
				if high := low ^ partner; high < n && compare(values[high], values[low]) < 0 {
					values[low], values[high] = values[high], values[low]
				}
			}
		}
	}
}
