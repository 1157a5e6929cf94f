//go:build cuda

package cuda

/*
#include <stdlib.h>
#include "cublas.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/toolkit"
)

var loadBLAS = sync.OnceValue(func() error {
	if path := os.Getenv("ATHRUN_CUBLAS"); path != "" {
		if err := loadBLASFrom(path); err != nil {
			return fmt.Errorf("no cuBLAS 12 or 13 at ATHRUN_CUBLAS: %w", err)
		}
		return nil
	}
	names := []string{"libcublas.so.13", "libcublas.so.12"}
	if cu.Version() < 13000 {
		names = names[1:]
	}
	for _, dir := range append(toolkit.LibraryDirs(), "") {
		for _, name := range names {
			if loadBLASFrom(filepath.Join(dir, name)) == nil {
				return nil
			}
		}
	}
	return errors.New("no cuBLAS to multiply matrices with: " + names[0] + " is not in the library path or a CUDA toolkit; set CUDA_HOME or ATHRUN_CUBLAS")
})

func loadBLASFrom(path string) error {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	if why := C.athrun_blas_load(name); why != nil {
		return errors.New(C.GoString(why))
	}
	return nil
}

func blasStatus(call string, code C.int) error {
	const allocFailed = 3
	if code == 0 {
		return nil
	}
	kind := gpu.ErrDevice
	if code == allocFailed {
		kind = gpu.ErrOutOfMemory
	}
	return fmt.Errorf("%w: %s: %s (cuBLAS error %d)", kind, call, C.GoString(C.athrun_blas_error_text(code)), code)
}

type blas struct {
	driver *driver
	handle C.uintptr_t
	stream uintptr // the one that the handle is set to
}

// NewBLAS implements gpu.BLASDriver.
func (d *driver) NewBLAS() (gpu.BLAS, error) {
	if err := loadBLAS(); err != nil {
		return nil, err
	}
	var handle C.uintptr_t
	if err := d.with(func() error { return blasStatus("starting cuBLAS", C.athrun_blas_create(&handle)) }); err != nil {
		return nil, err
	}
	return &blas{driver: d, handle: handle}, nil
}

// Gemm asks for Cᵀ = op(B)ᵀ·op(A)ᵀ, since a matrix stored by rows is its transpose to cuBLAS.
func (b *blas) Gemm(stream uintptr, g *gpu.Gemm) error {
	if stream != b.stream {
		if err := blasStatus("choosing a stream", C.athrun_blas_set_stream(b.handle, C.uintptr_t(stream))); err != nil {
			return err
		}
		b.stream = stream
	}
	return blasStatus("multiplying matrices", C.athrun_blas_gemm(b.handle, C.int(g.Scalar), C.char(g.TransB), C.char(g.TransA),
		C.int64_t(g.N), C.int64_t(g.M), C.int64_t(g.K), C.double(real(g.Alpha)), C.double(imag(g.Alpha)),
		C.uint64_t(g.B), C.int64_t(g.StrideB), C.uint64_t(g.A), C.int64_t(g.StrideA),
		C.double(real(g.Beta)), C.double(imag(g.Beta)), C.uint64_t(g.C), C.int64_t(g.StrideC)))
}

func (b *blas) Close() error {
	return b.driver.with(func() error { return blasStatus("stopping cuBLAS", C.athrun_blas_destroy(b.handle)) })
}
