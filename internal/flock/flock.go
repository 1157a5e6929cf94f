// Package flock has advisory file locks, which end with the processes that hold them.
package flock

import (
	"context"
	"errors"
	"os"
	"time"
)

// ErrHeld is the error of Take when another has the lock.
var ErrHeld = errors.New("the lock is held")

// Take takes the lock at path, which lasts until the file is closed. On a file system that has no
// locks it goes ahead without.
func Take(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if errors.Is(try(file, true), ErrHeld) {
		file.Close()
		return nil, ErrHeld
	}
	return file, nil
}

// Wait is Take that waits for its turn.
func Wait(ctx context.Context, path string) (*os.File, error) {
	for {
		if file, err := Take(path); !errors.Is(err, ErrHeld) {
			return file, err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Held reports whether anyone has the lock at path. Those who ask do not see each other.
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(try(file, false), ErrHeld)
}
