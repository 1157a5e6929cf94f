//go:build !amd64

package rntuplereader

func unsplitVectors([]uint32, run) int { return 0 }
