package crosscheck

import (
	"math"
	"reflect"
	"sync"
	"testing"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/reduce"
)

// openHost leaves a host device open.
var openHost = sync.OnceValues(func() (*interfaces.Stream, error) {
	d, err := device.OpenHost(0, device.Limits{})
	if err != nil {
		return nil, err
	}
	return d.NewStream()
})

// tryCounted runs a task whose lengths only a device knows: the GPU, or else a host device. Each slice has room
// to the end of its guard, and a task of one dimension for a few more indices.
func tryCounted(t *testing.T, dims int, args []any, task func([]reflect.Value) *kernel.Task) *attempt {
	stream := GPU(t)
	if stream == nil {
		var err error
		if stream, err = openHost(); err != nil {
			t.Fatal(err)
		}
	}
	count := func(n int) kernel.Array[int32] {
		written, err := reduce.Gather(nil, &runner{stream: stream}, kernel.Wrap(nil, []int32{int32(n)}), kernel.Wrap(nil, []int32{0}))
		if err != nil {
			t.Fatal(err)
		}
		return written
	}
	a := newAttempt("counts on a device", args, true)
	in, wrapped := a.arguments, map[*memory]func(int, int) reflect.Value{}
	for i, arg := range args {
		s, ok := arg.(Slice)
		if !ok {
			continue
		}
		padded := a.padded[s.memory]
		if wrapped[s.memory] == nil {
			wrapped[s.memory] = s.wrap(padded)
		}
		room := wrapped[s.memory](guard+s.from, padded.Len())
		in[i] = room.MethodByName("First").Call([]reflect.Value{reflect.ValueOf(count(s.to - s.from))})[0]
	}
	var indices kernel.Array[int32]
	if n := int(in[0].Int()); dims == 1 && n >= 0 && n <= math.MaxInt32 {
		in[0], indices = reflect.ValueOf(n+guard), count(n)
	}
	a.printed = Printed(t, func() { a.err = execute(task(in).First(indices), stream) })
	return a
}
