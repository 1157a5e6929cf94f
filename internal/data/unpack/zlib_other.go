//go:build !amd64

package unpack

var hasAssembly = false

func (d *decoder) fastInAssembly() { d.fast() }
