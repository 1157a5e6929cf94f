package safefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// DraftEnding ends the name of a draft, which a process that is killed may leave behind.
const DraftEnding = ".partial"

// Draft is the next contents of a file. It lies beside that file, so that Publish needs no space, and
// under a hidden name, which globs and the go command pass over. Unlike a pending file of
// google/renameio it is named before it exists, and DraftOf knows it after a crash.
type Draft struct{ path, temporary string }

// NewDraft names a draft of path, and creates nothing.
func NewDraft(path string) Draft {
	folder, name := filepath.Split(path)
	return Draft{path, folder + "." + name + "." + rand.Text()[:8] + DraftEnding}
}

var draftName = regexp.MustCompile(`(?s)^\.(.+)\.[0-9A-Za-z]{8}` + regexp.QuoteMeta(DraftEnding) + `$`)

// DraftOf tells from a name in a folder whether it is a draft, and of which name.
func DraftOf(name string) (of string, ok bool) {
	match := draftName.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// Check finds out early whether the file system allows the draft's name, which is longer than its file's.
func (d Draft) Check() error {
	_, err := os.Lstat(d.temporary)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Unwrap(err)
}

// Write completes the draft on the disk. write must not close the file. An error names the file that
// is to be replaced, since the draft's name would mean nothing to a user.
func (d Draft) Write(mode fs.FileMode, write func(*os.File) error) error {
	file, err := os.OpenFile(d.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		err = fill(file, write)
	}
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if ok && pathErr.Path == d.temporary {
		pathErr.Path = d.path
	}
	return err
}

func fill(file *os.File, write func(*os.File) error) (err error) {
	defer func() {
		closeErr := file.Close()
		if err == nil {
			err = closeErr
		}
	}()
	if err := write(file); err != nil {
		return err
	}
	return file.Sync()
}

// Publish gives the draft its file's name, in one step.
func (d Draft) Publish() error { return os.Rename(d.temporary, d.path) }

// Discard removes the draft, unless it has been published.
func (d Draft) Discard() { _ = os.Remove(d.temporary) }

// Replace writes a file so that a reader on any machine sees the old contents or the new, also after
// a power cut. The file's folder must exist.
func Replace(path string, mode fs.FileMode, write func(*os.File) error) error {
	draft := NewDraft(path)
	defer draft.Discard()
	if err := draft.Write(mode, write); err != nil {
		return err
	}
	if err := draft.Publish(); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// WriteFile is Replace for contents that are in memory.
func WriteFile(path string, contents []byte, mode fs.FileMode) error {
	return Replace(path, mode, func(file *os.File) error {
		_, err := file.Write(contents)
		return err
	})
}

// SyncFolder makes what was published in a folder outlast a power cut, on the file systems that can be
// asked to.
func SyncFolder(path string) {
	folder, err := os.Open(path)
	if err != nil {
		return
	}
	_ = folder.Sync()
	folder.Close()
}
