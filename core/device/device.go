// Package device opens GPUs and has the calls for hand-written CUDA: allocate, copy, compile, launch.
// Kernels written in Go need none of it.
//
// Inside a job, StreamPoolSvc owns the devices and lends their streams.
package device

import (
	"cmp"
	"errors"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/cuda"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/host"
	"github.com/athrun/athrun/internal/twin"
)

// ErrOutOfMemory is wrapped by the error of an allocation that the device or a budget refuses.
var ErrOutOfMemory = gpu.ErrOutOfMemory

// Limits are a device's budgets. Zero means the default.
type Limits struct {
	// DeviceMemory is in bytes; by default nine tenths of the device's.
	DeviceMemory int64
	// PinnedMemory is in bytes; by default 16 GiB.
	PinnedMemory int64
	// Callbacks is how many stream callbacks may run at once; by default 4.
	Callbacks int
}

// GPUs describes the usable GPUs, numbered as CUDA_VISIBLE_DEVICES has them, or says why there are
// none.
func GPUs() ([]interfaces.DeviceInfo, error) {
	found, err := cuda.List()
	var infos []interfaces.DeviceInfo
	for _, info := range found {
		infos = append(infos, interfaces.DeviceInfo(info))
	}
	return infos, err
}

// OpenGPU opens a GPU, which the caller must close.
func OpenGPU(id int, limits Limits) (*interfaces.Device, error) {
	driver, err := cuda.Open(id)
	if err != nil {
		return nil, err
	}
	return open(driver, limits)
}

// OpenHost makes a host device, which imitates a GPU on goroutines: its streams are asynchronous and
// its memory is separate. It runs kernels written in Go, not CUDA C.
func OpenHost(id int, limits Limits) (*interfaces.Device, error) { return open(host.Open(id), limits) }

func open(driver gpu.Driver, limits Limits) (*interfaces.Device, error) {
	if limits.DeviceMemory < 0 || limits.PinnedMemory < 0 || limits.Callbacks < 0 {
		return nil, errors.Join(errors.New("a device's limits cannot be negative"), driver.Close())
	}
	return twin.PublicDevice(gpu.NewDevice(driver, gpu.Limits{
		DeviceMemory: cmp.Or(limits.DeviceMemory, driver.Info().Memory/10*9),
		PinnedMemory: cmp.Or(limits.PinnedMemory, 16<<30),
		Callbacks:    cmp.Or(limits.Callbacks, 4),
	})), nil
}
