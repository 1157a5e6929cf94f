//go:build !unix

package engine

import (
	"os"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return nil }

// TimeWarnings delivers nothing: there is no Slurm here.
func TimeWarnings() <-chan os.Signal { return nil }
