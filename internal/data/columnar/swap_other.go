//go:build !amd64

package columnar

func swapVectors[T int32 | uint32 | float32](out []T, b []byte) ([]T, []byte) { return out, b }
