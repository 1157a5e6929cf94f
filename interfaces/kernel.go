package interfaces

import "reflect"

// IKernelTask is work that can run on a device or on the CPU. The kernel compiler writes tasks
// from Go functions; implement it yourself for hand-written CUDA.
type IKernelTask interface {
	// Execute enqueues the work on the holder's stream and returns without waiting or releasing
	// the holder. An empty holder means: do the work here, on the CPU.
	Execute(stream StreamHolder) error
	// Finished is called exactly once, when the work has ended or could not start. synchronous is
	// whether it ran on the CPU in the caller. It must not block.
	Finished(err error, synchronous bool)
}

// IComparableTask is a hand-written task that "athrun compare" can check. Its Execute is then called
// twice, first with a stream, and must have put its results in place when that stream has drained.
type IComparableTask interface {
	IKernelTask
	// Results lists the slices that Execute writes.
	Results() []TaskResult
}

// TaskResult is a slice that a task writes.
type TaskResult struct {
	Name  string
	Slice reflect.Value
}

// ResultOf describes a slice of numbers, or of structs of them.
func ResultOf[T any](name string, values []T) TaskResult {
	return TaskResult{name, reflect.ValueOf(values)}
}

// IKernelRunnerSvc runs kernel tasks.
type IKernelRunnerSvc interface {
	IService
	// Execute starts a task, on a device or else in the caller. It need not wait for the end; the
	// event does, and fails if the task does.
	Execute(evt *Event, task IKernelTask) error
}

// IStreamPoolSvc owns devices and lends their streams.
type IStreamPoolSvc interface {
	IService
	// Opened lists the devices, once initialised. With none, everything runs on the CPU.
	Opened() []*Device
	// Empty reports whether every stream is lent, or there are none.
	Empty() bool
	// Get lends a stream of the device, waiting for one without holding evt's worker. The holder
	// is empty if device is nil. evt may be nil.
	Get(evt *Event, device *Device) StreamHolder
	// TryGet lends a stream of the device if one is free, and returns an empty holder otherwise.
	TryGet(device *Device) StreamHolder
}

// StreamHolder is the loan of a stream. The zero value is empty.
type StreamHolder struct {
	stream  *Stream
	release func(*Stream)
}

// HoldStream makes a holder whose Release calls release, which may be nil.
func HoldStream(stream *Stream, release func(*Stream)) StreamHolder {
	return StreamHolder{stream, release}
}

// Empty reports whether the holder has no stream.
func (h StreamHolder) Empty() bool { return h.stream == nil }

// Stream is the stream, or nil.
func (h StreamHolder) Stream() *Stream { return h.stream }

// Release gives the stream back and leaves the holder empty.
func (h *StreamHolder) Release() {
	if h.stream != nil && h.release != nil {
		h.release(h.stream)
	}
	*h = StreamHolder{}
}
