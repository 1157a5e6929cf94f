package kernel

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin"
)

type ref[T any] = launch.Ref[T]

// Array is a kernel's data. It knows where its elements are and which task is still writing them,
// and they move only when needed. Copies of an Array share the elements; the zero Array is empty.
//
// T is a number, a bool, or a fixed array or struct of these. Only the algorithm that made an array
// may write it.
type Array[T any] struct{ ref[T] }

func arrayOf[T any](v launch.View) Array[T] { return Array[T]{launch.RefTo[T](v)} }

// Make returns n zeroed elements of pooled memory, which live as long as the event. It fails the
// event if T has pointers, n is negative or the size is over 256 GiB. Outside a job evt is nil.
func Make[T any](evt *interfaces.Event, n int) Array[T] {
	return arrayOf[T](launch.Make[T](twin.Cursor(evt), n, true))
}

// MakeUnzeroed is Make for a caller that writes every element before reading it.
func MakeUnzeroed[T any](evt *interfaces.Event, n int) Array[T] {
	return arrayOf[T](launch.Make[T](twin.Cursor(evt), n, false))
}

// Wrap makes an ordinary slice an array of the event. What a task writes is in the slice once the
// task has ended; the slice may be changed only while no task has it. It costs one more copy than
// Make on the way to and from a device, and is uploaded again for a task that follows the end of another.
func Wrap[T any](evt *interfaces.Event, values []T) Array[T] {
	return arrayOf[T](launch.Wrap(twin.Cursor(evt), values))
}

// Constant returns a read-only copy of a table that every event may use. It is uploaded to each
// device once.
func Constant[T any](values []T) Array[T] { return arrayOf[T](launch.Constant(values)) }

// Len is the number of elements. If only a device knows it yet (see [Array.First]), Len waits for that,
// and holds its worker meanwhile.
func (a Array[T]) Len() int { return launch.ViewOf(a.ref).Len() }

// First returns an array of the first count[0] elements, without waiting for the task that writes the
// count. Kernels, Host and readers of a product all see just those elements, and the others need not move.
//
// count has one element. Each task reads it as it starts, and fails unless it is from 0 to Cap. An empty
// count changes nothing, so that this suits any array a:
//
//	results := kernel.MakeUnzeroed[float32](evt, a.Cap()).First(a.Count())
//	err := runner.Execute(evt, fitTask(a.Cap(), results, a).First(a.Count()))
func (a Array[T]) First(count Array[int32]) Array[T] {
	return arrayOf[T](launch.ViewOf(a.ref).First(launch.ViewOf(count.ref)))
}

// Cap is the most elements that an array from First can have, and the length of any other. It never waits.
func (a Array[T]) Cap() int { return launch.ViewOf(a.ref).Cap() }

// Count returns what was given to First. For any other array it is empty.
func (a Array[T]) Count() Array[int32] { return arrayOf[int32](launch.ViewOf(a.ref).Count()) }

// Slice returns the elements from index from up to to, as a[from:to] would. Tasks and Host wait for
// and move only the elements that they are given. Slice itself waits as Len does.
func (a Array[T]) Slice(from, to int) Array[T] {
	return arrayOf[T](launch.ViewOf(a.ref).Slice(from, to))
}

// Host returns the elements, after waiting for the task that writes them and copying them back. The
// wait frees evt's worker; the error is that of the task or the copy.
//
// The slice is good until the array is next given to a task, or the event ends.
func (a Array[T]) Host(evt *interfaces.Event) ([]T, error) {
	return launch.Host[T](twin.Cursor(evt), launch.ViewOf(a.ref))
}
