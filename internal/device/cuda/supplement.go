//go:build cuda

package cuda

/*
#cgo LDFLAGS: -Wl,--wrap=cuInit -Wl,--export-dynamic -ldl
#cgo noescape athrun_launch
#cgo nocallback athrun_launch
#cgo nocallback athrun_query
#include <stdlib.h>
#include "supplement.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"gorgonia.org/cu"
	"gorgonia.org/cu/nvrtc"

	"github.com/athrun/athrun/internal/device/gpu"
)

// These stop compiling if one of cu's structs becomes more or less than a handle.
var (
	_ [C.sizeof_uintptr_t]byte = [unsafe.Sizeof(cu.Stream{})]byte{}
	_ [C.sizeof_uintptr_t]byte = [unsafe.Sizeof(cu.Event{})]byte{}
	_ [C.sizeof_uintptr_t]byte = [unsafe.Sizeof(cu.Function{})]byte{}
	_ [C.sizeof_uintptr_t]byte = [unsafe.Sizeof(nvrtc.Program{})]byte{}
)

// handleOf opens one of cu's one-field structs.
func handleOf[T cu.Stream | cu.Event | cu.Function | nvrtc.Program](object T) C.uintptr_t {
	return *(*C.uintptr_t)(unsafe.Pointer(&object))
}

// status turns a CUresult into an error.
func status(call string, code C.int) error {
	if code == 0 {
		return nil
	}
	kind := gpu.ErrDevice
	if code == C.int(cu.OutOfMemory) {
		kind = gpu.ErrOutOfMemory
	}
	return fmt.Errorf("%w: %s: %s", kind, call, describe(code))
}

func describe(code C.int) string {
	return fmt.Sprintf("%s (CUDA error %d)", C.GoString(C.athrun_error_text(code)), code)
}

// check does the same for an error from cu, whose type is an unexported integer.
func check(call string, err error) error {
	if err == nil {
		return nil
	}
	if code := reflect.ValueOf(err); code.CanInt() {
		return status(call, C.int(code.Int()))
	}
	return fmt.Errorf("%w: %s: %w", gpu.ErrDevice, call, err)
}

func loadLibrary(path string) error {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	if why := C.athrun_load(name); why != nil {
		return errors.New(C.GoString(why))
	}
	return nil
}

func initDriver() error {
	if code := C.athrun_init(); code != 0 {
		return errors.New(describe(code))
	}
	return nil
}

func allocPinned(bytes int64) (gpu.Addr, error) {
	var address C.uint64_t
	code := C.athrun_alloc_pinned(C.size_t(bytes), &address)
	return gpu.Addr(address), status("allocating pinned memory", code)
}

func launch(f *function, stream cu.Stream, grid, block [3]int, params []byte) error {
	bytes := len(params)
	if bytes == 0 {
		params = make([]byte, 1)
	}
	// Written as &params[0], cgo checks only these bytes for Go pointers, not the object around them.
	code := C.athrun_launch(handleOf(f.cu), handleOf(stream),
		C.uint(grid[0]), C.uint(grid[1]), C.uint(grid[2]), C.uint(block[0]), C.uint(block[1]), C.uint(block[2]),
		unsafe.Pointer(&params[0]), C.size_t(bytes))
	return status(f.launching, code)
}

func query(event cu.Event) (bool, error) {
	code := C.athrun_query(handleOf(event))
	if code == C.int(cu.NotReady) {
		return false, nil
	}
	return true, status("waiting for a stream", code)
}

func enqueueSignal(stream cu.Stream, channel cgo.Handle) error {
	return status("enqueuing a host function", C.athrun_signal(handleOf(stream), C.uintptr_t(channel)))
}

//export athrunSignal
func athrunSignal(channel C.uintptr_t) { gpu.Signal(cgo.Handle(channel).Value().(chan struct{})) }

// openCompiler opens an NVRTC library without letting it serve cu's calls, so that another may yet be
// chosen.
func openCompiler(path string) (*compiler, error) {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var found C.athrun_nvrtc
	if why := C.athrun_open_nvrtc(name, &found); why != nil {
		return nil, errors.New(C.GoString(why))
	}
	c := &compiler{path: path, major: int(found.major), minor: int(found.minor)}
	for _, arch := range found.archs[:found.count] {
		c.archs = append(c.archs, int(arch))
	}
	return c, nil
}

func cubinOf(program nvrtc.Program) ([]byte, error) {
	code := make([]byte, C.athrun_cubin(handleOf(program), nil))
	if len(code) == 0 || C.athrun_cubin(handleOf(program), unsafe.Pointer(&code[0])) == 0 {
		return nil, errors.New("NVRTC gave no machine code")
	}
	return code, nil
}
