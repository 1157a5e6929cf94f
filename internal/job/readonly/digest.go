package readonly

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"sync"

	"github.com/athrun/athrun/core"
)

// digest sums up what can be reached from a value, so that a change shows. It leaves out what may
// change with good reason: components, structs with a lock or an atomic field, and whatever is behind an
// unexported pointer or interface, as in a file or a kernel.Array.
func digest(v reflect.Value) uint64 {
	d := digester{met: map[target]bool{}}
	d.add(v)
	total := d.sum
	// Each target is summed on its own, so the order in which a map leads to them does not matter.
	for len(d.pending) > 0 {
		last := len(d.pending) - 1
		reference := d.pending[last]
		d.pending = d.pending[:last]
		total += d.follow(reference)
	}
	return total
}

type digester struct {
	sum uint64
	// met holds the targets of the references found so far, which may form a cycle, and pending those
	// references that have still to be followed.
	met     map[target]bool
	pending []reflect.Value
}

type target struct {
	address uintptr
	length  int
	typ     reflect.Type
	// exported is whether pointers in it are followed.
	exported bool
}

var textSeed = maphash.MakeSeed()

func (d *digester) mix(word uint64) { d.sum = bits.RotateLeft64((d.sum^word)*0x9e3779b97f4a7c15+1, 29) }

// refer mixes in a pointer, slice or map, and notes its target.
func (d *digester) refer(v reflect.Value, length int) {
	t := target{v.Pointer(), length, v.Type(), v.CanInterface()}
	d.mix(uint64(t.address))
	d.mix(uint64(length))
	if t.address != 0 && !d.met[t] {
		d.met[t] = true
		d.pending = append(d.pending, v)
	}
}

// follow returns the sum of a reference's target.
func (d *digester) follow(v reflect.Value) (sum uint64) {
	d.sum = uint64(v.Pointer())
	switch v.Kind() {
	case reflect.Pointer:
		d.add(v.Elem())
	case reflect.Slice:
		d.addElements(v)
	case reflect.Map:
		for key, item := range v.Seq2() {
			d.sum = uint64(v.Pointer())
			d.add(key)
			d.add(item)
			sum += d.sum
		}
		return sum
	}
	return d.sum
}

func (d *digester) addElements(v reflect.Value) {
	for i := range v.Len() {
		d.add(v.Index(i))
	}
}

func (d *digester) add(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		d.mix(1)
	case kind == reflect.Bool:
		d.mix(0)
	case v.CanInt():
		d.mix(uint64(v.Int()))
	case v.CanUint():
		d.mix(v.Uint())
	case v.CanFloat():
		d.mix(math.Float64bits(v.Float()))
	case v.CanComplex():
		d.mix(math.Float64bits(real(v.Complex())))
		d.mix(math.Float64bits(imag(v.Complex())))
	case kind == reflect.String:
		d.mix(maphash.String(textSeed, v.String()))
	case kind == reflect.Array:
		d.addElements(v)
	case kind == reflect.Struct && !ChangesItself(v.Type()):
		for i := range v.NumField() {
			d.add(v.Field(i))
		}
	case kind == reflect.Interface && v.CanInterface():
		d.add(v.Elem())
	case kind == reflect.Pointer && v.CanInterface():
		d.refer(v, 1)
	case kind == reflect.Slice, kind == reflect.Map:
		d.refer(v, v.Len())
	}
}

var selfChanging sync.Map // reflect.Type to bool

// ChangesItself reports whether a struct is a component, or is made to be changed by several goroutines.
func ChangesItself(t reflect.Type) bool {
	if known, ok := selfChanging.Load(t); ok {
		return known.(bool)
	}
	changes := reflect.PointerTo(t).Implements(reflect.TypeFor[core.Component]())
	for f := range t.Fields() {
		held := f.Type
		if held.Kind() == reflect.Pointer {
			held = held.Elem()
		}
		changes = changes || held.PkgPath() == "sync" || held.PkgPath() == "sync/atomic"
	}
	selfChanging.Store(t, changes)
	return changes
}

// holdsReferences reports whether a copy of a value may share memory with it that digest would see.
func holdsReferences(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return true
	case reflect.Array:
		return holdsReferences(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			hidden := !f.IsExported() && (f.Type.Kind() == reflect.Pointer || f.Type.Kind() == reflect.Interface)
			if !hidden && holdsReferences(f.Type) {
				return true
			}
		}
	}
	return false
}
