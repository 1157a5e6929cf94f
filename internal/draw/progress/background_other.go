//go:build !unix

package progress

func inBackground(int) bool { return false }
