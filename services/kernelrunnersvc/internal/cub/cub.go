//go:build cuda

package cub

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

typedef int sort_keys(uintptr_t, size_t *, uintptr_t, uintptr_t, int, uintptr_t);

static void *load(char *path) {
  void *library = dlopen(path, RTLD_NOW);
  free(path);
  return library ? dlsym(library, "sort_keys") : 0;
}

static int call(void *f, uintptr_t temporary, size_t *bytes, uintptr_t in, uintptr_t out, int n, uintptr_t stream) {
  return ((sort_keys *)f)(temporary, bytes, in, out, n, stream);
}
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// Library is sort.cu, built as a shared library.
type Library struct{ sortKeys unsafe.Pointer }

// Open loads it.
func Open(path string) (Library, error) {
	l := Library{C.load(C.CString(path))}
	if l.sortKeys == nil {
		return l, fmt.Errorf("cannot load sort_keys from %s", path)
	}
	return l, nil
}

// SortKeys enqueues the sort of n int64s. If temporary is 0, it only returns how many bytes that must have.
func (l Library) SortKeys(temporary uintptr, bytes int, in, out uintptr, n int, stream uintptr) (int, error) {
	size := C.size_t(bytes)
	status := C.call(l.sortKeys, C.uintptr_t(temporary), &size, C.uintptr_t(in), C.uintptr_t(out), C.int(n), C.uintptr_t(stream))
	if status != 0 {
		return 0, fmt.Errorf("CUB returned the error %d", status)
	}
	return int(size), nil
}
