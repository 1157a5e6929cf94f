package standin

// Ordered is a type that < compares.
type Ordered interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// Less stands for cmp.Less: NaN is less than every number.
func Less[T Ordered](x, y T) bool { return x != x && y == y || x < y } //nolint:staticcheck // the test for NaN

// Compare stands for cmp.Compare.
func Compare[T Ordered](x, y T) int {
	switch {
	case Less(x, y):
		return -1
	case Less(y, x):
		return 1
	}
	return 0
}

// Sort stands for slices.Sort.
func Sort[S ~[]E, E Ordered](x S) { sort(x, Less[E]) }

// SortFunc stands for slices.SortFunc.
func SortFunc[S ~[]E, E any](x S, compare func(a, b E) int) {
	sort(x, func(a, b E) bool { return compare(a, b) < 0 })
}

// maxInserted is the length up to which insertion beats a heap.
const maxInserted = 24

func sort[E any](x []E, less func(a, b E) bool) {
	if len(x) > maxInserted {
		heapSort(x, less)
		return
	}
	for next := 1; next < len(x); next++ {
		moved, hole := x[next], next
		for hole > 0 && less(moved, x[hole-1]) {
			x[hole] = x[hole-1]
			hole--
		}
		x[hole] = moved
	}
}

// heapSort needs no recursion. Each trip sinks one element: first to build the heap, then to take its top.
func heapSort[E any](x []E, less func(a, b E) bool) {
	root, end := len(x)/2, len(x)
	for end > 1 {
		if root > 0 {
			root--
		} else {
			end--
			x[0], x[end] = x[end], x[0]
		}
		moved, hole := x[root], root
		for 2*hole+1 < end {
			child := 2*hole + 1
			if child+1 < end && less(x[child], x[child+1]) {
				child++
			}
			if !less(moved, x[child]) {
				break
			}
			x[hole] = x[child]
			hole = child
		}
		x[hole] = moved
	}
}

// BinarySearch stands for slices.BinarySearch.
func BinarySearch[S ~[]E, E Ordered](x S, target E) (int, bool) {
	at := search(x, func(e E) bool { return Less(e, target) })
	return at, at < len(x) && !Less(target, x[at])
}

// BinarySearchFunc stands for slices.BinarySearchFunc.
func BinarySearchFunc[S ~[]E, E, T any](x S, target T, compare func(E, T) int) (int, bool) {
	at := search(x, func(e E) bool { return compare(e, target) < 0 })
	return at, at < len(x) && compare(x[at], target) == 0
}

// search returns the position of the first element that is not before the one sought.
func search[E any](x []E, before func(E) bool) int {
	low, high := 0, len(x)
	for low < high {
		if middle := (low + high) >> 1; before(x[middle]) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}
