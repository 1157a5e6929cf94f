// Package flock has advisory file locks, which end with the processes that hold them.
package flock

import (
	"context"
	"errors"
	"os"
	"time"
)

var errHeld = errors.New("the lock is held")

// Wait takes the lock at path, which lasts until the file is closed. On a file system that has no
// locks it goes ahead without.
func Wait(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	for errors.Is(try(file, true), errHeld) {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			file.Close()
			return nil, context.Cause(ctx)
		}
	}
	return file, nil
}

// Held reports whether anyone has the lock at path. Those who ask do not see each other.
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(try(file, false), errHeld)
}
