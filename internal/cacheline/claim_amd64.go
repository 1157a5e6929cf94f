package cacheline

import "unsafe"

//go:noescape
func claim(p unsafe.Pointer, bytes uintptr)
