package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The names in a shard's folder. OutputSvc chooses the last two.
const (
	recordName     = "record.json"
	logName        = "log"
	resultName     = "shard"
	checkpointName = "checkpoint.json"
)

// outcome is how a worker's last attempt went.
type outcome string

const (
	started  outcome = "started"
	finished outcome = "finished"
	stopped  outcome = "stopped" // by a signal to the worker
	gaveUp   outcome = "failed"
)

// record is a worker's account of its shard.
type record struct {
	Format int    `json:"format"`
	Plan   string `json:"plan"`
	Shard  int    `json:"shard"`
	// Attempts counts those of one Round; the last was made for Submission, on Host.
	Round      string  `json:"round"`
	Submission string  `json:"submission"`
	Attempts   int     `json:"attempts"`
	Host       string  `json:"host"`
	Outcome    outcome `json:"outcome"`
	// Problem is how the last attempt that did not succeed ended.
	Problem string `json:"problem,omitempty"`
	// Files has the sizes of a finished shard's files, which show a transfer that is not complete.
	Files map[string]int64 `json:"files,omitempty"`
}

// foreignError is that of a record which belongs elsewhere.
type foreignError struct{ error }

// readRecord returns the zero record for a shard that has never started.
func (f *Folder) readRecord(shard int) (r record, err error) {
	switch err := readJSON(f.path(shardFolder(shard), recordName), &r); {
	case errors.Is(err, fs.ErrNotExist):
		return record{}, nil
	case err != nil:
		return record{}, err
	case r.Plan != f.plan.id():
		return record{}, foreignError{fmt.Errorf("%s holds a foreign shard, of another job", f.shown(shardFolder(shard)))}
	case r.Shard != shard:
		return record{}, foreignError{fmt.Errorf("%s holds a duplicate of shard %d", f.shown(shardFolder(shard)), r.Shard)}
	}
	return r, nil
}

// checkResult says what is wrong with the files of a finished shard. OutputSvc checks their contents.
func (f *Folder) checkResult(r record) error {
	if _, listed := r.Files[checkpointName]; !listed {
		return errors.New("it left no result")
	}
	for name, size := range r.Files {
		if info, err := os.Stat(f.path(shardFolder(r.Shard), resultName, filepath.Base(name))); err != nil {
			return fmt.Errorf("its file %s is missing", name)
		} else if info.Size() != size {
			return fmt.Errorf("its file %s has %d bytes and not %d", name, info.Size(), size)
		}
	}
	return nil
}

func (f *Folder) isDone(r record) bool { return r.Outcome == finished && f.checkResult(r) == nil }

func (f *Folder) listResult(shard int) (map[string]int64, error) {
	entries, err := os.ReadDir(f.path(shardFolder(shard), resultName))
	files := map[string]int64{}
	for _, e := range entries {
		info, err := e.Info()
		if err != nil {
			return nil, err
		}
		if info.Size() > 0 && e.Name()[0] != '.' { // not the lock, nor what NFS keeps of an open file
			files[e.Name()] = info.Size()
		}
	}
	return files, err
}

func (f *Folder) checkpointPath(shard int) string {
	return f.path(shardFolder(shard), resultName, checkpointName)
}

// savedEvents is how many of a shard's events its checkpoint holds. It is only for showing.
func (f *Folder) savedEvents(shard int) int64 {
	var checkpoint struct{ State struct{ First, Next int64 } }
	if text, err := os.ReadFile(f.checkpointPath(shard)); err != nil || json.Unmarshal(text, &checkpoint) != nil {
		return 0
	}
	return checkpoint.State.Next - checkpoint.State.First
}
