package workfolder

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/safefile"
)

// Shard is the name of a shard's work folder, in its output folder.
const Shard = "shard"

const (
	prefix         = ".athrun-checkpoint-"
	lockName       = "lock"
	checkpointName = "checkpoint.json"
	segmentEnding  = ".segment"
)

// Folder holds a job's segments and its checkpoint. One run has it at a time. Segments have
// names that are never used again, so a checkpoint stays whole until another replaces it.
type Folder struct {
	path string
	lock *os.File
	// unsaved lists this run's segments that no checkpoint names yet.
	unsaved []string
}

// Name tells one set of outputs from another, so that different jobs can share an output folder.
func Name(outputs []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(outputs)), "\x00")))
	return fmt.Sprintf("%s%x", prefix, sum[:4])
}

// Open makes the folder if need be, and locks it.
func Open(path string) (*Folder, error) {
	// A job that ends removes the folder, and may do so between the two steps.
	const tries = 100
	for try := 1; ; try++ {
		if err := os.MkdirAll(path, 0o777); err != nil && (try == tries || !errors.Is(err, fs.ErrExist)) {
			return nil, fmt.Errorf("cannot write to the output folder %s: %w", filepath.Dir(path), err)
		}
		lock, err := safefile.TryLock(filepath.Join(path, lockName))
		switch {
		case err == nil:
			return &Folder{path: path, lock: lock}, nil
		case errors.Is(err, safefile.ErrHeld):
			return nil, fmt.Errorf("another job is writing the same outputs to %s; choose another --output-dir", filepath.Dir(path))
		case try == tries || !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
}

// HasCheckpoint reports whether a work folder holds one.
func HasCheckpoint(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, checkpointName))
	return err == nil
}

// ReadCheckpoint gives the text of a work folder's checkpoint.
func ReadCheckpoint(folder string) ([]byte, error) {
	return os.ReadFile(filepath.Join(folder, checkpointName))
}

// Path is where the folder is.
func (w *Folder) Path() string { return w.path }

// Others lists the work folders beside this one that have a checkpoint, and no job running. A work
// folder is named after its outputs, so a job whose outputs have changed has left one of these.
func (w *Folder) Others() (folders []string) {
	parent := filepath.Dir(w.path)
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		other := filepath.Join(parent, e.Name())
		if strings.HasPrefix(e.Name(), prefix) && other != w.path && HasCheckpoint(other) && !isRunning(other) {
			folders = append(folders, other)
		}
	}
	return folders
}

func isRunning(folder string) bool { return safefile.Held(filepath.Join(folder, lockName)) }

// NewSegmentPath names a file that Close removes, unless a checkpoint has been saved since.
func (w *Folder) NewSegmentPath() string {
	path := filepath.Join(w.path, rand.Text()+segmentEnding)
	w.unsaved = append(w.unsaved, path)
	return path
}

// ReplaceCheckpoint writes a checkpoint in one step, and removes the segments that it does not name.
func (w *Folder) ReplaceCheckpoint(text []byte, named map[string]bool) error {
	if err := safefile.WriteFile(filepath.Join(w.path, checkpointName), text, 0o666); err != nil {
		return err
	}
	w.unsaved = nil
	entries, err := os.ReadDir(w.path)
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), segmentEnding) && !named[e.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(w.path, e.Name())))
		}
	}
	return err
}

// Close gives the folder up. It stays only if it has a checkpoint that is still of use.
func (w *Folder) Close(published bool) error {
	for _, path := range w.unsaved {
		os.Remove(path)
	}
	if published {
		os.Remove(filepath.Join(w.path, checkpointName))
	}
	if HasCheckpoint(w.path) {
		return w.lock.Close()
	}
	// Files go while the lock is held, since afterwards they could be the next job's.
	entries, _ := os.ReadDir(w.path)
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), segmentEnding) || strings.HasSuffix(e.Name(), safefile.DraftEnding) {
			os.Remove(filepath.Join(w.path, e.Name()))
		}
	}
	err := safefile.RemoveLock(w.lock)
	os.Remove(w.path) // it fails, as it should, if someone else's files or lock are there
	return err
}
