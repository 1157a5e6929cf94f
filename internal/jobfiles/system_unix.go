//go:build unix

package jobfiles

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// inode is equal for all names of a file.
func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

func checkWritable(folder string) error { return unix.Access(folder, unix.W_OK) }
