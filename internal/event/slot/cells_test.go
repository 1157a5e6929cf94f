package slot

import (
	"reflect"
	"runtime"
	"testing"
)

func TestSlotsShareNoCacheLineOfProducts(t *testing.T) {
	layout := &Layout{Products: 4}
	layout.Add(func() any { return new(float64) })
	layout.Add(func() any { return new([2 * smallCell]byte) })
	layout.Add(func() any { return new([]int) })
	layout.Add(func() any { return new(bool) })
	owners := map[uintptr]int{}
	for index := range 20 {
		for i, cell := range New(index, layout).Cells {
			if !reflect.DeepEqual(cell, layout.Cells[i]()) {
				t.Fatalf("cell %d is %#v", i, cell)
			}
			defer runtime.KeepAlive(cell) // keeps its memory from being used again
			line := reflect.ValueOf(cell).Pointer() / 64
			if owner, taken := owners[line]; taken && owner != index {
				t.Fatalf("cell %d of slot %d is on a line of slot %d", i, index, owner)
			}
			owners[line] = index
		}
	}
}
