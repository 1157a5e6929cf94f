package auditors

import (
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"slices"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/readonly"
)

// deepest bounds the nesting that is searched, as of a linked list.
const deepest = 1000

// A nanSearch goes through one product, kernel arrays included. It leaves out what is behind an unexported
// pointer or interface, which is usually not data.
type nanSearch struct {
	cursor *slot.Cursor
	met    map[reference]bool // since references may form a cycle
}

type reference struct {
	address uintptr
	length  int
	typ     reflect.Type
}

// in returns the way from v to its first NaN, such as "[3].Chi2".
func (s *nanSearch) in(v reflect.Value, depth int) (path string, found bool) {
	switch kind := v.Kind(); {
	case depth > deepest:
	case v.CanFloat():
		return "", math.IsNaN(v.Float())
	case v.CanComplex():
		return "", cmplx.IsNaN(v.Complex())
	case kind == reflect.Struct:
		return s.inStruct(v, depth+1)
	case kind == reflect.Array, kind == reflect.Slice && s.isNew(v, v.Len()):
		for i := range v.Len() {
			path, found = s.in(v.Index(i), depth+1)
			if found {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
	case kind == reflect.Map && s.isNew(v, v.Len()):
		return s.inMap(v, depth+1)
	case kind == reflect.Interface && v.CanInterface(), kind == reflect.Pointer && v.CanInterface() && s.isNew(v, 1):
		return s.in(v.Elem(), depth+1)
	}
	return "", false
}

func (s *nanSearch) inStruct(v reflect.Value, depth int) (path string, found bool) {
	if readonly.ChangesItself(v.Type()) {
		return "", false
	}
	_, elements := launch.SliceReader(v.Type())
	if elements != nil && v.CanAddr() {
		// NewAt reaches an array in an unexported field too.
		return s.in(elements(s.cursor, reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Interface()), depth)
	}
	for i := range v.NumField() {
		path, found = s.in(v.Field(i), depth)
		if found {
			return "." + v.Type().Field(i).Name + path, true
		}
	}
	return "", false
}

// inMap gives the same path whatever the order of the map.
func (s *nanSearch) inMap(v reflect.Value, depth int) (path string, found bool) {
	var paths []string
	for key, item := range v.Seq2() {
		path, found = s.in(item, depth)
		if found {
			paths = append(paths, fmt.Sprintf("[%v]%s", key, path))
		}
	}
	if paths == nil {
		return "", false
	}
	return slices.Min(paths), true
}

func (s *nanSearch) isNew(v reflect.Value, length int) bool {
	r := reference{v.Pointer(), length, v.Type()}
	if s.met[r] {
		return false
	}
	if s.met == nil {
		s.met = map[reference]bool{}
	}
	s.met[r] = true
	return true
}
