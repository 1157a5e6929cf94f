//go:build !unix

package jobfiles

import "io/fs"

func inode(fs.FileInfo) uint64 { return 0 }

func checkWritable(string) error { return nil }
