//go:build !amd64

package unpack

func adlerVectors(data []byte) (a, b uint64, rest []byte) { return 1, 0, data }
