//go:build !amd64

package cacheline

import "unsafe"

func claim(unsafe.Pointer, uintptr) {}
