// Package geometry gives the corpus helpers and types from another package,
// with fields that it cannot name.
package geometry

import "github.com/athrun/athrun/kernel/kmath"

// Vector is a point in space.
type Vector[T kmath.Float] struct{ x, y, z T }

// At returns a vector.
func At[T kmath.Float](x, y, z T) Vector[T] { return Vector[T]{x, y, z} }

// Dot returns the scalar product.
func (v Vector[T]) Dot(w Vector[T]) T { return v.x*w.x + v.y*w.y + v.z*w.z }

// Normalise scales v to length 1, and returns its former length.
func (v *Vector[T]) Normalise() (length T) {
	if length = kmath.Sqrt(v.Dot(*v)); length == 0 {
		return
	}
	v.x, v.y, v.z = v.x/length, v.y/length, v.z/length
	return
}

// Row returns one row of jagged data.
func Row[T any](values []T, offsets []int32, i int) []T { return values[offsets[i]:offsets[i+1]] }

// Points is a struct of slices from a package that has no kernels.
type Points struct{ X, Y []float32 }
