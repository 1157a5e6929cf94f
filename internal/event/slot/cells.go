package slot

import (
	"reflect"
	"strconv"

	"github.com/athrun/athrun/internal/cacheline"
)

// A product is written in every event. Were a small one's cell allocated by itself, it would share a cache line
// with those of other slots, and their cores would keep taking the line from each other. So a slot's small cells
// are the fields of one struct.

// smallCell is the size of the largest of them.
const smallCell = 1 << 10

// packing is such a struct. Its first and last fields are padding.
type packing struct {
	of reflect.Type
	// cells has the cell of each other field.
	cells []int
}

func (l *Layout) pack() packing {
	var p packing
	pad := reflect.TypeFor[cacheline.Pad]()
	fields := []reflect.StructField{{Name: "Before", Type: pad}}
	for cell, newCell := range l.Cells[:l.Products] {
		if t := reflect.TypeOf(newCell()).Elem(); t.Size() <= smallCell {
			fields, p.cells = append(fields, reflect.StructField{Name: "C" + strconv.Itoa(cell), Type: t}), append(p.cells, cell)
		}
	}
	p.of = reflect.StructOf(append(fields, reflect.StructField{Name: "After", Type: pad}))
	return p
}

// newCells makes those of an event's slot.
func (l *Layout) newCells() []any {
	l.packOnce.Do(func() { l.packing = l.pack() })
	cells, small := cacheline.Slice[any](len(l.Cells)), reflect.New(l.packing.of).Elem()
	for i, cell := range l.packing.cells {
		cells[cell] = small.Field(i + 1).Addr().Interface()
	}
	for i, newCell := range l.Cells {
		if cells[i] == nil {
			cells[i] = newCell()
		}
	}
	return cells
}
