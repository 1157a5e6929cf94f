//go:build !cgo || !linux

package xrdclient

import "errors"

var errNotBuilt = errors.New("athrun needs XRootD's client, which only a build for Linux with cgo can load")

// Load fails in this build.
func Load() error { return errNotBuilt }

// File is never made in this build.
type File struct{}

// Open fails in this build.
func Open(string) (*File, error) { return nil, errNotBuilt }

// Size is the file's length.
func (*File) Size() int64 { return 0 }

// ReadAt fails in this build.
func (*File) ReadAt([]byte, int64) (int, error) { return 0, errNotBuilt }

// Close has nothing to do in this build.
func (*File) Close() {}
