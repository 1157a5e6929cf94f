package codecache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

var key = []string{"nvrtc 13.0", "source", "--option"}

// get fails the test unless it gets the code, and reports whether that had to be compiled.
func get(t *testing.T, dir string, key []string, code []byte) (compiled bool) {
	t.Helper()
	got, err := Get(dir, key, func() ([]byte, error) {
		compiled = true
		return slices.Clone(code), nil
	})
	if err != nil || !bytes.Equal(got, code) {
		t.Errorf("got %d bytes and %v, want the %d of the code", len(got), err, len(code))
	}
	return compiled
}

func files(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachKeyIsCompiledOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	keys := [][]string{key, {"nvrtc 12.6", "source", "--option"}, {"nvrtc 13.0", "source--option"}, {"nvrtc 13.0", "source --option"}, key[:2]}
	for _, cold := range []bool{true, false} {
		for i, key := range keys {
			if get(t, dir, key, []byte{byte(i)}) != cold {
				t.Errorf("%q: compiled is %v", key, !cold)
			}
		}
	}
}

func TestVersion1IsRead(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/1")))
	if get(t, dir, key, []byte("machine code")) {
		t.Error("the fixture was not used")
	}
}

func TestDamagedEntriesAreReplaced(t *testing.T) {
	dir, other, code := t.TempDir(), t.TempDir(), []byte("machine code")
	get(t, dir, key, code)
	get(t, other, key[:1], []byte("another kernel"))
	path := files(dir)[0]
	good, err := os.ReadFile(path)
	must(t, err)
	misplaced, err := os.ReadFile(files(other)[0])
	must(t, err)
	damaged := [][]byte{misplaced, append(slices.Clone(good), 0), make([]byte, len(good))}
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1
		damaged = append(damaged, flipped, good[:i])
	}
	for _, entry := range damaged {
		must(t, os.WriteFile(path, entry, 0o600))
		if !get(t, dir, key, code) || get(t, dir, key, code) {
			t.Fatalf("the entry %q was used, or not replaced", entry)
		}
	}
}

// Get keeps no state in memory, so goroutines meet in the folder just as processes do.
func TestConcurrentJobs(t *testing.T) {
	dir, code := t.TempDir(), bytes.Repeat([]byte("machine code"), 20_000)
	var jobs sync.WaitGroup
	for range 8 {
		jobs.Go(func() {
			for i := range 20 {
				get(t, dir, []string{string(rune('a' + i))}, code)
			}
		})
	}
	jobs.Wait()
	if n := len(files(dir)); n != 20 || get(t, dir, []string{"a"}, code) {
		t.Errorf("20 keys left %d files, or a bad one", n)
	}
}

func TestAnUnwritableCacheOnlyCostsTime(t *testing.T) {
	// Permissions do not stop root, but a file in the place of a folder does.
	home, readOnly, blocked := filepath.Join(t.TempDir(), "home"), t.TempDir(), t.TempDir()
	must(t, os.WriteFile(home, nil, 0o400))
	must(t, os.Chmod(readOnly, 0o500))
	get(t, blocked, key, []byte("code"))
	entry := files(blocked)[0]
	must(t, errors.Join(os.Remove(entry), os.MkdirAll(filepath.Join(entry, "folder"), 0o700)))
	for _, dir := range []string{"", filepath.Join(home, ".cache"), readOnly, blocked} {
		if !get(t, dir, key, []byte("code")) {
			t.Errorf("%q had the entry", dir)
		}
	}
	if left := files(blocked); len(left) != 1 {
		t.Errorf("a failed write left %v", left)
	}
}

func TestAFailureIsNotKept(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("does not compile")
	if _, err := Get(dir, key, func() ([]byte, error) { return nil, failure }); !errors.Is(err, failure) || len(files(dir)) > 0 {
		t.Errorf("got %v and %v", err, files(dir))
	}
}

func TestDir(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", "")
	for value, want := range map[string]string{"": "", "off": "", "/scratch/kernels": "/scratch/kernels"} {
		if t.Setenv("ATHRUN_CACHE", value); Dir() != want {
			t.Errorf("with no home, ATHRUN_CACHE=%s gives %q", value, Dir())
		}
	}
	t.Setenv("HOME", "/home/user")
	t.Setenv("ATHRUN_CACHE", "")
	if base, _ := os.UserCacheDir(); Dir() != filepath.Join(base, "athrun", "kernels") {
		t.Errorf("the default is %q", Dir())
	}
}
