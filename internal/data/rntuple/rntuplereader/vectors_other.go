//go:build !amd64

package rntuplereader

func unsplitVectors([]uint32, run) int { return 0 }

func unzigzagVectors([]uint32) int { return 0 }

func shiftVectors(_, _ []int, _ int) int { return 0 }
