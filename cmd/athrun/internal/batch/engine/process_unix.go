//go:build unix

package engine

import (
	"os"
	"os/signal"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// TimeWarnings delivers Slurm's notice that the time limit is near.
func TimeWarnings() <-chan os.Signal {
	warnings := make(chan os.Signal, 1)
	signal.Notify(warnings, syscall.SIGUSR1)
	return warnings
}
