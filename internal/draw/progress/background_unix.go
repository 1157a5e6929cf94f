//go:build unix

package progress

import "golang.org/x/sys/unix"

// inBackground reports whether a shell has given the terminal to another job.
func inBackground(terminal int) bool {
	foreground, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // a process can always ask about itself
	return err == nil && foreground != 0 && foreground != own
}
