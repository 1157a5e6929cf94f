package launch

import (
	"reflect"
	"sync"
	"unsafe"
)

// sharedSlices maps the start of a condition that is a slice to its constant *Buffer.
var sharedSlices sync.Map

// Lifetime ties device memory to the value of a condition, so that it is freed as the condition expires
// and not when the garbage collector next runs.
//
// It covers the constants that were made while the condition's algorithm ran, wherever the value keeps
// them. If that takes in one of another algorithm's, the only harm is that it is uploaded once more.
type Lifetime struct {
	// The constants are those with serial numbers above after, up to last.
	after, last uint64
	shared      []*Buffer
}

// BeginLifetime is called before a condition's algorithm runs.
func BeginLifetime() Lifetime { return Lifetime{after: constantsMade.Load()} }

// Include is called with each value that the algorithm has put. Whoever reads a slice as an array then gets
// one constant, whatever the event.
func (l *Lifetime) Include(value reflect.Value) {
	if value.Kind() == reflect.Slice && value.Len() > 0 {
		elem := value.Type().Elem()
		if plain(elem) && elem.Size() > 0 {
			b := newConstant(value.UnsafePointer(), int64(value.Len())*int64(elem.Size()), elem)
			sharedSlices.Store(value.UnsafePointer(), b)
			l.shared = append(l.shared, b)
		}
	}
	l.last = constantsMade.Load()
}

// End frees the device memory.
func (l *Lifetime) End() {
	for _, b := range l.shared {
		sharedSlices.CompareAndDelete(unsafe.Pointer(&b.host[0]), b)
	}
	if l.last <= l.after {
		return
	}
	for _, k := range residents() {
		if l.after < k.serial && k.serial <= l.last {
			k.expire()
		}
	}
}
