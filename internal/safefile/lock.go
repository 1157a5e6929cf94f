package safefile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

// ErrHeld says that another has the lock.
var ErrHeld = errors.New("the lock is held")

// TryLock takes the advisory lock at path, which lasts until the file is closed. On a file system that
// has no locks it goes ahead without. Its holder may remove the file, after which gofrs/flock could
// give the lock to two.
func TryLock(path string) (*os.File, error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		if errors.Is(try(file, true), ErrHeld) {
			file.Close()
			return nil, ErrHeld
		}
		if !removed(file) {
			return file, nil
		}
		file.Close() // its last holder removed it after we had opened it, so it guards nothing
	}
}

func removed(file *os.File) bool {
	named, err := os.Stat(file.Name())
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	opened, err := file.Stat()
	return err != nil || !os.SameFile(named, opened)
}

// Lock is TryLock that waits for its turn.
func Lock(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := TryLock(path)
		if !errors.Is(err, ErrHeld) {
			return file, err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// RemoveLock gives up a lock and leaves no file. The file goes first, while the lock is still held,
// since afterwards it could be another's.
func RemoveLock(lock *os.File) error {
	_ = os.Remove(lock.Name()) // a file that stays stops no one
	return lock.Close()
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
