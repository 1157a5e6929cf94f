//go:build unix

package outputsvc

import (
	"errors"
	"os"
	"syscall"
)

// heldElsewhere locks the file until it is closed or the process ends, unless another has. Some
// network file systems have no locks; there the job goes ahead without.
func heldElsewhere(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
