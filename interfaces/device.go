package interfaces

import (
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/guard"
)

// DeviceInfo describes a device.
type DeviceInfo struct {
	ID   int
	Name string
	// GPU is false for the host device, which imitates one on goroutines.
	GPU                bool
	MaxThreadsPerBlock int
	ConcurrentKernels  bool
	Multiprocessors    int
	// Memory is the total, in bytes.
	Memory int64
}

// Device is an opened GPU or host device. Package core/device opens devices and has the typed calls
// for memory, copies and launches.
type Device gpu.Device

func (d *Device) inner() *gpu.Device { return (*gpu.Device)(d) }

// Info describes the device.
func (d *Device) Info() DeviceInfo { return DeviceInfo(d.inner().Info()) }

// NewStream makes a stream, which the caller must close.
func (d *Device) NewStream() (*Stream, error) {
	s, err := d.inner().NewStream()
	return (*Stream)(s), err
}

// NewEvent makes an event, which the caller must close.
func (d *Device) NewEvent() (*StreamEvent, error) {
	e, err := d.inner().NewEvent(true)
	return (*StreamEvent)(e), err
}

// Close frees the device and all its memory. Close its streams first.
func (d *Device) Close() error { return d.inner().Close() }

// Stream runs a device's work in order, asynchronously. Any goroutine may use it. A nil *Stream,
// which is what an empty StreamHolder has, is the synchronous stream: Call runs in the caller, and
// there is nothing to record or wait for.
type Stream gpu.Stream

func (s *Stream) inner() *gpu.Stream { return (*gpu.Stream)(s) }

// Device is the stream's device, or nil for the synchronous stream.
func (s *Stream) Device() *Device {
	if s == nil {
		return nil
	}
	return (*Device)(s.inner().Device())
}

// Call runs f after the stream's earlier work; later work waits for it. Its error or panic is
// reported by the next Synchronize or recorded event. f may allocate, copy and launch, and may wait
// for other streams. It must not wait for later work of its own stream, nor for another callback.
func (s *Stream) Call(f func() error) error {
	if s == nil {
		return guard.Call(f)
	}
	return s.inner().Call(f)
}

// Record marks the stream's present end with an event of the same device. If the event was last recorded
// on another stream, that record must have been reached.
func (s *Stream) Record(e *StreamEvent) error {
	if s == nil {
		return nil
	}
	s.inner().CheckRecord(e.inner())
	return s.inner().Record(e.inner())
}

// WaitFor makes the stream's later work wait for the event's latest record.
func (s *Stream) WaitFor(e *StreamEvent) error {
	if s == nil {
		return e.Wait()
	}
	return s.inner().WaitFor(e.inner())
}

// Synchronize waits for all the work enqueued so far.
func (s *Stream) Synchronize() error {
	if s == nil {
		return nil
	}
	return s.inner().Synchronize()
}

// Close waits for the stream's work and destroys it.
func (s *Stream) Close() error {
	if s == nil {
		return nil
	}
	return s.inner().Close()
}

// StreamEvent marks a point in a stream. One that was never recorded counts as reached.
type StreamEvent gpu.Event

func (e *StreamEvent) inner() *gpu.Event { return (*gpu.Event)(e) }

// Query reports whether the work before the latest record has ended, and its error.
func (e *StreamEvent) Query() (done bool, err error) { return e.inner().Query() }

// Wait sleeps until that work has ended.
func (e *StreamEvent) Wait() error { return e.inner().Wait() }

// Close destroys the event.
func (e *StreamEvent) Close() error { return e.inner().Close() }
