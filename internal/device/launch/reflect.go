package launch

import (
	"reflect"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// SliceReader is Converter to a slice whose type is known only at run time. It returns nil unless
// from is a kernel.Array.
func SliceReader(from reflect.Type) (elem reflect.Type, read func(c *slot.Cursor, product any) reflect.Value) {
	if elem = arrayElem(from); elem == nil {
		return nil, nil
	}
	return elem, func(c *slot.Cursor, product any) reflect.Value {
		v := product.(interface{ view() View }).view()
		data, err := v.host(c)
		if err != nil {
			guard.Fail("%w", err)
		}
		return reflect.SliceAt(elem, data, v.n)
	}
}
