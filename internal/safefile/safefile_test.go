//go:build unix

package safefile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holdsOnly checks a file's contents, and that nothing lies beside it.
func holdsOnly(t *testing.T, path, want string) {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	if string(text) != want || len(entries) != 1 {
		t.Errorf("the file holds %q, want %q; the folder holds %v", text, want, entries)
	}
}

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, WriteFile(path, []byte("old"), 0o666))
	broken := errors.New("broken")
	replace := func(end func() error) error {
		return Replace(path, 0o600, func(file *os.File) error {
			_, err := file.WriteString("new")
			check(t, err)
			if text, _ := os.ReadFile(path); string(text) != "old" {
				t.Errorf("meanwhile a reader sees %q", text)
			}
			return end()
		})
	}
	if err := replace(func() error { return broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	holdsOnly(t, path, "old")
	func() {
		defer func() { _ = recover() }()
		t.Error("no panic: ", replace(func() error { panic(broken) }))
	}()
	holdsOnly(t, path, "old")
	check(t, replace(func() error { return nil }))
	holdsOnly(t, path, "new")
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestWritersAtOnceDoNotMix(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, Replace(path, 0o666, func(file *os.File) error {
		_, err := file.WriteString("outer")
		return errors.Join(err, WriteFile(path, []byte("the inner one"), 0o666))
	}))
	holdsOnly(t, path, "outer")
}

func TestAnErrorNamesTheFileAndNotItsDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "file")
	if err := WriteFile(path, nil, 0o666); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path+":") {
		t.Errorf("got %v", err)
	}
}

func TestDraftsAreRecognised(t *testing.T) {
	for _, name := range []string{"a.root", ".hidden", "two\nlines", "a.12345678.partial"} {
		if of, ok := DraftOf(NewDraft(name).temporary); !ok || of != name {
			t.Errorf("the draft of %q is taken for one of %q", name, of)
		}
	}
	for _, name := range []string{"a.root", "a.12345678.partial", ".a.root.partial", ".a.12345678.partial.txt"} {
		if _, ok := DraftOf(name); ok {
			t.Errorf("%q is taken for a draft", name)
		}
	}
}

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := TryLock(path)
	check(t, err)
	if _, err := TryLock(path); !errors.Is(err, ErrHeld) || !Held(path) {
		t.Errorf("a second gets %v", err)
	}
	check(t, lock.Close())
	if Held(path) || Held(path+".absent") {
		t.Error("a lock is held by no one")
	}
}

func TestLockWaitsForItsTurnOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "lock")
		first, err := TryLock(path)
		check(t, err)
		ended := make(chan error, 2)
		wait := func(ctx context.Context) {
			lock, err := Lock(ctx, path)
			if err == nil {
				err = lock.Close()
			}
			ended <- err
		}
		impatient, cancel := context.WithCancel(t.Context())
		go wait(impatient)
		go wait(t.Context())
		synctest.Wait()
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled wait ended with %v", err)
		}
		check(t, RemoveLock(first))
		check(t, <-ended)
	})
}

func TestRemovingLocksNeverAdmitsTwo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int64
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for turns := 0; turns < 300; {
				lock, err := TryLock(path)
				if errors.Is(err, ErrHeld) {
					continue
				}
				if holders.Add(1) != 1 || err != nil || !Held(path) {
					t.Errorf("the lock is not one holder's alone: %v", err)
				}
				holders.Add(-1)
				turns++
				if err == nil {
					_ = RemoveLock(lock)
				}
			}
		})
	}
	group.Wait()
}
