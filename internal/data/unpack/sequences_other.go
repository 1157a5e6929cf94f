//go:build !amd64

package unpack

func (e *execution) runInAssembly() { e.decode() }
