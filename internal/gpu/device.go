package gpu

import (
	"errors"
	"sync"
)

// Limits are a device's budgets.
type Limits struct {
	DeviceMemory, PinnedMemory int64
	// Callbacks is how many stream callbacks may run at once.
	Callbacks int
}

// Device is a driver with its pools. interfaces.Device is this type under another name, which is
// why it exports no field.
type Device struct {
	driver         Driver
	info           Info
	memory, pinned *Pool
	callbacks      chan struct{} // a semaphore

	programs sync.Map // *Program to func() ([]Function, error)
}

// NewDevice takes over a driver.
func NewDevice(driver Driver, limits Limits) *Device {
	return &Device{
		driver:    driver,
		info:      driver.Info(),
		memory:    newPool(driver, false, limits.DeviceMemory),
		pinned:    newPool(driver, true, limits.PinnedMemory),
		callbacks: make(chan struct{}, limits.Callbacks),
	}
}

// Driver is the device's driver.
func (d *Device) Driver() Driver { return d.driver }

// Info describes the device.
func (d *Device) Info() Info { return d.info }

// Memory is the pool of device memory.
func (d *Device) Memory() *Pool { return d.memory }

// Pinned is the pool of pinned host memory.
func (d *Device) Pinned() *Pool { return d.pinned }

// Load returns a program's entry points, compiling it on the first call.
func (d *Device) Load(p *Program) ([]Function, error) {
	load, ok := d.programs.Load(p)
	if !ok {
		load, _ = d.programs.LoadOrStore(p, sync.OnceValues(func() ([]Function, error) { return d.driver.Load(*p) }))
	}
	return load.(func() ([]Function, error))()
}

// Close frees all of the device's memory. Its streams must be closed first.
func (d *Device) Close() error {
	return errors.Join(d.memory.close(), d.pinned.close(), d.driver.Close())
}
