package gpu

import (
	"cmp"
	"errors"
	"sync"

	"github.com/athrun/athrun/internal/event/timeline"
)

var errDeviceClosed = errors.New("the device is closed")

// Limits are a device's budgets.
type Limits struct {
	DeviceMemory, PinnedMemory int64
	// Callbacks is how many stream callbacks may run at once.
	Callbacks int
}

// Device is a driver with its pools. interfaces.Device is this type under another name, which is
// why it exports no field. The fields without a guard are fixed before the first stream is made.
type Device struct {
	driver         Driver
	info           Info
	memory, pinned *Pool
	callbacks      chan struct{}    // a semaphore
	observer       *timeline.Device // nil unless the job is being observed

	// Launch tables are small and must not fail for want of budget.
	tableMemory, tablePinned *Pool

	programs sync.Map // *Program to func() ([]Function, error)

	copyMu sync.Mutex
	copier *Stream // guarded by copyMu; made on first use
	closed bool    // guarded by copyMu

	attach   sync.Once
	attached any // set by attach

	demand demand

	warnings warnings
}

// NewDevice takes over a driver.
func NewDevice(driver Driver, limits Limits) *Device {
	return &Device{
		driver:    driver,
		info:      driver.Info(),
		memory:    newPool(driver, false, limits.DeviceMemory),
		pinned:    newPool(driver, true, limits.PinnedMemory),
		callbacks: make(chan struct{}, limits.Callbacks),

		tableMemory: newPool(driver, false, MaxBytes),
		tablePinned: newPool(driver, true, MaxBytes),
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

// Tables are the pools for the runtime's own launch tables, outside the budgets.
func (d *Device) Tables() (memory, pinned *Pool) { return d.tableMemory, d.tablePinned }

// Attached returns the one value that the layer above keeps with the device.
func (d *Device) Attached(newValue func(*Device) any) any {
	d.attach.Do(func() { d.attached = newValue(d) })
	return d.attached
}

// Now runs one operation and waits for it, apart from all other streams.
func (d *Device) Now(op Op) (err error) {
	d.copyMu.Lock()
	defer d.copyMu.Unlock()
	if d.closed {
		return errDeviceClosed
	}
	if d.copier == nil {
		d.copier, err = d.NewStream()
		if err != nil {
			return err
		}
	}
	if err := d.copier.Enqueue(op); err != nil {
		return err
	}
	return d.copier.Synchronize()
}

// Close frees all of the device's memory. Its streams must be closed first. After a device fault
// every step fails alike, so only the first error is returned.
func (d *Device) Close() (err error) {
	d.copyMu.Lock()
	defer d.copyMu.Unlock()
	d.closed = true
	if d.copier != nil {
		err = d.copier.Close()
	}
	return cmp.Or(err, d.memory.close(), d.pinned.close(), d.tableMemory.close(), d.tablePinned.close(), d.driver.Close())
}
