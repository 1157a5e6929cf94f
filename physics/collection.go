package physics

import "iter"

// Count returns how many objects pass a cut.
func Count[T any](objects []T, passes func(T) bool) (n int) {
	for i := range objects {
		if passes(objects[i]) {
			n++
		}
	}
	return n
}

// Select returns a new list of the objects that pass a cut, in their order. It allocates only if one does.
func Select[T any](objects []T, passes func(T) bool) (selected []T) {
	for i := range objects {
		if !passes(objects[i]) {
			continue
		}
		if selected == nil {
			selected = make([]T, 0, len(objects)-i)
		}
		selected = append(selected, objects[i])
	}
	return selected
}

// SumPt is the scalar sum of the objects' transverse momenta, taken in their order.
func SumPt[T Object](objects []T) (sum float64) {
	for i := range objects {
		sum += objects[i].Kinematics().Pt
	}
	return sum
}

// AppendP4 appends the four-vectors of objects, which embed [Particle], to vectors. Given
// make([]Vector, 0, 16), it allocates nothing for up to 16 objects.
func AppendP4[T interface{ P4() Vector }](vectors []Vector, objects []T) []Vector {
	for i := range objects {
		vectors = append(vectors, objects[i].P4())
	}
	return vectors
}

// Pairs yields the indices i < j of every two of n objects, in ascending order.
func Pairs(n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := range n {
			for j := i + 1; j < n; j++ {
				if !yield(i, j) {
					return
				}
			}
		}
	}
}

// Triple is the indices of three objects, with I < J < K.
type Triple struct{ I, J, K int }

// Sum adds the three objects' vectors.
func (t Triple) Sum(vectors []Vector) Vector { return vectors[t.I].Add(vectors[t.J]).Add(vectors[t.K]) }

// Triples yields every three of n objects, in ascending order.
func Triples(n int) iter.Seq[Triple] {
	return func(yield func(Triple) bool) {
		for i := range n {
			for j := i + 1; j < n; j++ {
				for k := j + 1; k < n; k++ {
					if !yield(Triple{i, j, k}) {
						return
					}
				}
			}
		}
	}
}

// Combinations goes through every choice of len(chosen) out of n objects, in ascending order. For each it
// puts the objects' indices in chosen, and yields the number of choices before it.
func Combinations(chosen []int, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if len(chosen) > n {
			return
		}
		for i := range chosen {
			chosen[i] = i
		}
		for count := 0; ; count++ {
			if !yield(count) || !nextCombination(chosen, n) {
				return
			}
		}
	}
}

// nextCombination raises the last index that can still rise, and restarts those after it.
func nextCombination(chosen []int, n int) bool {
	for i := len(chosen) - 1; i >= 0; i-- {
		if chosen[i] < n-len(chosen)+i {
			chosen[i]++
			for j := i + 1; j < len(chosen); j++ {
				chosen[j] = chosen[j-1] + 1
			}
			return true
		}
	}
	return false
}
