package launch

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/event/slot"
)

// Duplicate returns a new task that does what a begun one will, to copies of the arrays that it writes.
func (t *Task) Duplicate(c *slot.Cursor) (*Task, error) {
	if err := t.claimOnHost(c); err != nil {
		return nil, err
	}
	duplicate := t.clone()
	copies := map[*Buffer]View{}
	for i, v := range t.args {
		if b := v.buffer; b != nil && t.writes(b) {
			if _, made := copies[b]; !made {
				copies[b] = wrap(c, unsafe.Pointer(&bytes.Clone(b.host)[0]), len(b.host), reflect.TypeFor[byte]())
			}
			v.buffer, v.generation = copies[b].buffer, copies[b].generation
		}
		duplicate.args[i] = v
	}
	return duplicate, nil
}

func (t *Task) writes(b *Buffer) bool {
	return slices.ContainsFunc(t.uses, func(u use) bool { return u.buffer == b && u.write })
}

// Compare returns, as an error, the first difference between the results of a task that has run on the
// CPU and those of its duplicate, which has run on a device.
func (t *Task) Compare(duplicate *Task) error {
	for i, v := range t.args {
		access := t.kernel.Slices[i].Access
		if access&(Write|Atomic) == 0 || access&Scratch != 0 || v.buffer == nil {
			continue
		}
		from, to := v.offset, v.offset+v.bytes()
		if err := FirstDifference(v.buffer.elem, v.buffer.host[from:to], duplicate.args[i].buffer.host[from:to]); err != nil {
			return fmt.Errorf("kernel %s differs: argument %s, %w", t.kernel.Name, t.kernel.Slices[i].Name, err)
		}
	}
	return nil
}

// FirstDifference describes the first element that differs between two results. Padding and the
// payloads of NaNs do not count.
func FirstDifference(elem reflect.Type, cpu, device []byte) error {
	if bytes.Equal(cpu, device) {
		return nil
	}
	size := int(elem.Size())
	for at := 0; at < len(cpu); at += size {
		if bytes.Equal(cpu[at:at+size], device[at:at+size]) {
			continue
		}
		// Shortest decimals tell all numbers apart, signed zeros too, and print every NaN alike.
		show := func(b []byte) string { return fmt.Sprintf("%#v", reflect.NewAt(elem, unsafe.Pointer(&b[at])).Elem()) }
		if show(cpu) != show(device) {
			return fmt.Errorf("index %d: %s on the CPU, %s on the device", at/size, show(cpu), show(device))
		}
	}
	return nil
}

// SliceBytes returns the memory and the element type of a slice, or an error if it is not a slice of
// what an array can hold.
func SliceBytes(slice reflect.Value) ([]byte, reflect.Type, error) {
	if slice.Kind() != reflect.Slice || !plain(slice.Type().Elem()) {
		return nil, nil, fmt.Errorf("want a slice of numbers or of structs of them, got %v", slice.Kind())
	}
	elem := slice.Type().Elem()
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(elem.Size())), elem, nil
}
