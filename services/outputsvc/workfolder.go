package outputsvc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/athrun/athrun/internal/flock"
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

func openWorkFolder(path string) (*workFolder, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("cannot write to the output folder %s: %w", filepath.Dir(path), err)
	}
	lock, err := flock.Take(filepath.Join(path, lockName))
	if errors.Is(err, flock.ErrHeld) {
		return nil, fmt.Errorf("another job is writing the same outputs to %s; choose another --output-dir", filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	return &workFolder{path: path, lock: lock}, nil
}

func hasCheckpoint(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, checkpointName))
	return err == nil
}

// isRunning reports whether a job has the work folder now.
func isRunning(folder string) bool { return flock.Held(filepath.Join(folder, lockName)) }

func (w *workFolder) newSegmentPath() string {
	path := filepath.Join(w.path, rand.Text()+segmentEnding)
	w.unsaved = append(w.unsaved, path)
	return path
}

// replaceCheckpoint writes a checkpoint in one step, and removes the segments that it does not name.
func (w *workFolder) replaceCheckpoint(text []byte, named map[string]bool) error {
	path := filepath.Join(w.path, checkpointName)
	err := writeDurably(path+".partial", func(file *os.File) error {
		_, err := file.Write(text)
		return err
	})
	if err == nil {
		err = os.Rename(path+".partial", path)
	}
	if err != nil {
		os.Remove(path + ".partial")
		return err
	}
	syncFolder(w.path)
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
	// Unlock first: NFS keeps the folder of a file that is removed while open.
	err := w.lock.Close()
	if !hasCheckpoint(w.path) {
		entries, _ := os.ReadDir(w.path)
		for _, e := range entries {
			if name := e.Name(); name == lockName || name == checkpointName+".partial" || strings.HasSuffix(name, segmentEnding) {
				os.Remove(filepath.Join(w.path, name))
			}
		}
		os.Remove(w.path) // it fails, as it should, if someone else's files are there
	}
	return err
}
