package launch

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/guard"
)

// Native is a user's own code on arrays. Its task is staged like any other, and when its turn in a batch
// comes, the code enqueues its work on the batch's stream.
type Native struct {
	// Place is told where each array is, before one of the two forms is called.
	Place func(arg int, addr gpu.Addr, n int, onHost bool)
	// Device enqueues the work, and CPU does it. One of them may be nil.
	Device func(*gpu.Stream) error
	CPU    func() error
}

// nativeCall is one task's call of a Native.
type nativeCall struct {
	*Native
	// enqueueErr is that of Device, and callbackErr that of the callbacks which it enqueued.
	enqueueErr, callbackErr error
}

// maxNativeKernels bounds what the process remembers, should names be made of data.
const maxNativeKernels = 1024

// nativeKernels has a kernel for each name and list of accesses, under its lock.
var nativeKernels struct {
	sync.RWMutex
	byKey map[[2]string]*Kernel
}

// NewNativeTask returns a task whose size is that of its largest array.
func NewNativeTask(name string, code *Native, access []Access, arrays []View) *Task {
	size := 1
	for _, v := range arrays {
		size = max(size, v.n)
	}
	t, _ := nativeKernel(name, access).NewTask(size, 1)
	t.native = &nativeCall{Native: code}
	for i, v := range arrays {
		t.Bind(i, v)
	}
	return t
}

func nativeKernel(name string, access []Access) *Kernel {
	key := [2]string{name, string(unsafe.Slice((*byte)(unsafe.SliceData(access)), len(access)))}
	nativeKernels.RLock()
	k := nativeKernels.byKey[key]
	nativeKernels.RUnlock()
	if k != nil {
		return k
	}

	nativeKernels.Lock()
	defer nativeKernels.Unlock()
	if k := nativeKernels.byKey[key]; k != nil {
		return k
	}
	if len(nativeKernels.byKey) == maxNativeKernels {
		guard.Fail("task %s: a program may have %d kinds of hand-written work; give work of one kind one name", name, maxNativeKernels)
	}
	skipOffset := int(unsafe.Sizeof(header{})) + len(access)*int(unsafe.Sizeof(span{}))
	k = &Kernel{
		Name: name, HandWritten: true, Faults: []string{"it returned an error"},
		SkipOffset: skipOffset, BlockBytes: skipOffset + 8,
		NewBlock: func() unsafe.Pointer { return unsafe.Pointer(&make([]uint64, skipOffset/8+1)[0]) },
	}
	for i, a := range access {
		k.Slices = append(k.Slices, Slice{Name: fmt.Sprintf("Arrays[%d]", i), Access: a})
	}
	Register(k)
	if nativeKernels.byKey == nil {
		nativeKernels.byKey = map[[2]string]*Kernel{}
	}
	nativeKernels.byKey[key] = k
	return k
}

// Sides reports where the task can run.
func (t *Task) Sides() (cpu, device bool) {
	return t.native == nil || t.native.CPU != nil, t.native == nil || t.native.Device != nil
}

func (t *Task) placeArrays(onHost bool) {
	for i, s := range t.spans() {
		t.native.Place(i, s.addr, int(s.len), onHost)
	}
}

// runNative calls the CPU's form.
func (t *Task) runNative() error {
	if t.native.CPU == nil {
		return errors.New("it has no form for the CPU, and no GPU is in use")
	}
	t.placeArrays(true)
	return t.native.CPU()
}

func enqueueNatives(stream *gpu.Stream, tasks []*Task) error {
	for _, t := range tasks {
		if err := t.enqueueNative(stream); err != nil {
			return err
		}
	}
	return nil
}

// enqueueNative has a task's code enqueue its work. An error of that code fails only the task's chain.
func (t *Task) enqueueNative(stream *gpu.Stream) error {
	n := t.native
	if t.header().ny == 0 {
		return nil
	}
	var err error
	switch {
	case n.CPU != nil && !stream.Device().Info().GPU: // a host device cannot run CUDA
		err = stream.Call(t.runNative)
	case n.Device == nil:
		err = errors.New("it has no form for a GPU")
	default:
		t.placeArrays(false)
		err = guard.Isolate(func() error { return HoldLaunch(func() error { return n.Device(stream) }) })
	}
	if errors.Is(err, gpu.ErrDevice) {
		return err
	}
	n.enqueueErr = err
	skip := gpu.Op{Kind: gpu.OpFill, Dst: t.chain.skipWord, Value: 1}
	if skip.Dst != 0 {
		skip.Bytes = 1
	}
	if err != nil && skip.Bytes > 0 {
		if err := stream.Enqueue(skip); err != nil {
			return err
		}
	}
	return stream.Catch(&n.callbackErr, skip)
}

// nativeOutcome is the error of a task whose stream has drained.
func (t *Task) nativeOutcome() error {
	err := cmp.Or(t.native.enqueueErr, t.native.callbackErr)
	if err == nil {
		return nil
	}
	return Blame(t.algorithm, fmt.Errorf("kernel %s: %w", t.kernel.Name, err))
}
