package inferencesvc

import (
	"reflect"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/kernel"
)

// feature is the handle of one key, whatever its type.
type feature interface {
	Key() string
	SetKey(key string)
	// depth is 0 for a number, 1 for a list and 2 for a list of lists.
	depth() int
	// count is the length of the outer list.
	count(evt *core.Event) int
}

// flat is a feature that can give one number for each row.
type flat interface {
	// copy writes those of count rows, from the first on, at a stride.
	copy(evt *core.Event, to []float32, stride, first, count int)
}

// lists is a feature that can give one list for each row.
type lists interface {
	length(evt *core.Event, row int) int
	// copyLists writes those of some rows from the first on, which should have the given lengths. It returns
	// the first row that does not, or -1.
	copyLists(evt *core.Event, to destination, first int, lengths []int) (unequal int)
}

// destination has room for length entries of each row's list, stride apart.
type destination struct {
	numbers                 []float32
	rowSize, length, stride int
}

// features makes a handle for each type that can be read.
var features = map[reflect.Type]func() feature{
	reflect.TypeFor[kernel.Array[float32]](): func() feature { return new(array) },
}

func init() {
	addFeatures(spread[float32])
	addFeatures(spread[float64])
	addFeatures(spread[int])
	addFeatures(spread[int8])
	addFeatures(spread[int16])
	addFeatures(spread[int32])
	addFeatures(spread[int64])
	addFeatures(spread[uint])
	addFeatures(spread[uint8])
	addFeatures(spread[uint16])
	addFeatures(spread[uint32])
	addFeatures(spread[uint64])
	addFeatures(spreadBools)
}

// spreader writes values as float32, stride apart.
type spreader[T any] func(to []float32, stride int, values []T)

func addFeatures[T any](spread spreader[T]) {
	features[reflect.TypeFor[T]()] = func() feature { return &number[T]{spread: spread} }
	features[reflect.TypeFor[[]T]()] = func() feature { return &list[T]{spread: spread} }
	features[reflect.TypeFor[[][]T]()] = func() feature { return &nested[T]{spread: spread} }
}

func spread[T columnar.Number | int | uint](to []float32, stride int, values []T) {
	for i, x := range values {
		to[i*stride] = float32(x)
	}
}

func spreadBools(to []float32, stride int, values []bool) {
	for i, set := range values {
		to[i*stride] = 0
		if set {
			to[i*stride] = 1
		}
	}
}

// number belongs to the event, and so to each of its rows.
type number[T any] struct {
	core.In[T]
	spread spreader[T]
}

func (*number[T]) depth() int            { return 0 }
func (*number[T]) count(*core.Event) int { return 1 }

func (f *number[T]) copy(evt *core.Event, to []float32, stride, _, count int) {
	f.spread(to, stride, []T{f.Get(evt)})
	for row := 1; row < count; row++ {
		to[row*stride] = to[0]
	}
}

// list has a number for each row, or is the list of the event's one row.
type list[T any] struct {
	core.In[[]T]
	spread spreader[T]
}

func (*list[T]) depth() int                          { return 1 }
func (f *list[T]) count(evt *core.Event) int         { return len(f.Get(evt)) }
func (f *list[T]) length(evt *core.Event, _ int) int { return len(f.Get(evt)) }

func (f *list[T]) copy(evt *core.Event, to []float32, stride, first, count int) {
	f.spread(to, stride, f.Get(evt)[first:][:count])
}

func (f *list[T]) copyLists(evt *core.Event, to destination, _ int, lengths []int) int {
	values := f.Get(evt)
	if len(values) != lengths[0] {
		return 0
	}
	f.spread(to.numbers, to.stride, values[:min(len(values), to.length)])
	return -1
}

type nested[T any] struct {
	core.In[[][]T]
	spread spreader[T]
}

func (*nested[T]) depth() int                            { return 2 }
func (f *nested[T]) count(evt *core.Event) int           { return len(f.Get(evt)) }
func (f *nested[T]) length(evt *core.Event, row int) int { return len(f.Get(evt)[row]) }

func (f *nested[T]) copyLists(evt *core.Event, to destination, first int, lengths []int) int {
	for i, values := range f.Get(evt)[first:][:len(lengths)] {
		if len(values) != lengths[i] {
			return first + i
		}
		f.spread(to.numbers[i*to.rowSize:], to.stride, values[:min(len(values), to.length)])
	}
	return -1
}

// copyFour is copyLists for the first four features, whose entries lie side by side. Beside a GPU this copy is
// most of a worker's time. It reports whether they were all of float32, and of the right lengths.
func copyFour(evt *core.Event, features []feature, to destination, first int, lengths []int) bool {
	var four [4][][]float32
	if len(features) < len(four) {
		return false
	}
	for i := range four {
		f, ok := features[i].(*nested[float32])
		if !ok {
			return false
		}
		four[i] = f.Get(evt)[first:]
	}
	for row, n := range lengths {
		a, b, c, d := four[0][row], four[1][row], four[2][row], four[3][row]
		if len(a) != n || len(b) != n || len(c) != n || len(d) != n {
			return false
		}
		interleave(to.numbers[row*to.rowSize:], to.stride, a[:min(n, to.length)], b, c, d)
	}
	return true
}

func interleave(to []float32, stride int, a, b, c, d []float32) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for i, at := 0, 0; i < len(a); i, at = i+1, at+stride {
		entry := to[at : at+4 : at+4]
		entry[0], entry[1], entry[2], entry[3] = a[i], b[i], c[i], d[i]
	}
}

// array is a list that may be on a device, and is not brought back.
type array struct{ core.In[kernel.Array[float32]] }

func (*array) depth() int                  { return 1 }
func (f *array) count(evt *core.Event) int { return f.Get(evt).Len() }
