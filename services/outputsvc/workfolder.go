package outputsvc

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

	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/safefile"
)

const (
	workPrefix     = ".athrun-checkpoint-"
	lockName       = "lock"
	checkpointName = "checkpoint.json"
	segmentEnding  = ".segment"
)

// workFolder holds a job's segments and its checkpoint. One run has it at a time. Segments have
// names that are never used again, so a checkpoint stays whole until another replaces it.
type workFolder struct {
	path string
	lock *os.File
	// unsaved lists this run's segments that no checkpoint names yet.
	unsaved []string
}

// nameKey tells one set of outputs from another, so that different jobs can share a folder.
func nameKey(files []*jobfiles.Output) string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Name()
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return fmt.Sprintf("%x", sum[:4])
}

func openWorkFolder(path string) (*workFolder, error) {
	// A job that ends removes the folder, and may do so between the two steps.
	const tries = 100
	for try := 1; ; try++ {
		if err := os.MkdirAll(path, 0o777); err != nil && (try == tries || !errors.Is(err, fs.ErrExist)) {
			return nil, fmt.Errorf("cannot write to the output folder %s: %w", filepath.Dir(path), err)
		}
		lock, err := safefile.TryLock(filepath.Join(path, lockName))
		switch {
		case err == nil:
			return &workFolder{path: path, lock: lock}, nil
		case errors.Is(err, safefile.ErrHeld):
			return nil, fmt.Errorf("another job is writing the same outputs to %s; choose another --output-dir", filepath.Dir(path))
		case try == tries || !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
}

func hasCheckpoint(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, checkpointName))
	return err == nil
}

// isRunning reports whether a job has the work folder now.
func isRunning(folder string) bool { return safefile.Held(filepath.Join(folder, lockName)) }

func (w *workFolder) newSegmentPath() string {
	path := filepath.Join(w.path, rand.Text()+segmentEnding)
	w.unsaved = append(w.unsaved, path)
	return path
}

// replaceCheckpoint writes a checkpoint in one step, and removes the segments that it does not name.
func (w *workFolder) replaceCheckpoint(text []byte, named map[string]bool) error {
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

// close gives the folder up. It stays only if it has a checkpoint that is still of use.
func (w *workFolder) close(published bool) error {
	for _, path := range w.unsaved {
		os.Remove(path)
	}
	if published {
		os.Remove(filepath.Join(w.path, checkpointName))
	}
	if hasCheckpoint(w.path) {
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
