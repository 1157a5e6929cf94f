package device_test

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/core/device"
)

// A round trip through a device's memory, with a callback when the values are back. OpenGPU in place
// of OpenHost does the same on a GPU.
func Example() {
	d, err := device.OpenHost(0, device.Limits{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer d.Close()
	stream, noStream := d.NewStream()
	buffer, noBuffer := device.Alloc[float32](d, 3)
	if err := errors.Join(noStream, noBuffer); err != nil {
		fmt.Println(err)
		return
	}
	defer stream.Close()
	defer buffer.Free()

	back := make([]float32, 3)
	fmt.Println(errors.Join(
		buffer.CopyIn(stream, []float32{1, 2, 3}),
		buffer.CopyOut(stream, back),
		stream.Call(func() error { fmt.Println(back); return nil }),
		stream.Synchronize(),
	))
	// Output:
	// [1 2 3]
	// <nil>
}
