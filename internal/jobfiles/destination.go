package jobfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const separator = string(filepath.Separator)

// destination is where a file is to be written.
type destination struct {
	owner    string
	path     string      // as the user would write it
	target   string      // absolute, with links followed
	existing fs.FileInfo // nil if there is no such file yet
}

func (d *destination) blame(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && (pathErr.Path == d.target || pathErr.Path == d.path) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s cannot write %s: %w", d.owner, d.path, err)
}

// find sets target and existing.
func (d *destination) find() (err error) {
	d.target, err = resolve(d.path)
	if err != nil {
		return err
	}
	d.existing, err = os.Stat(d.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !d.existing.Mode().IsRegular():
		return errors.New("it exists and is not a plain file")
	}
	return err
}

// resolve gives the one absolute name of the place that a path leads to, whether or not anything is there.
func resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + separator + path // Join would take ".." back through a link
	}
	linksLeft := 40 // as on Linux
	return follow(path, &linksLeft)
}

// follow is filepath.EvalSymlinks for an absolute path whose end, or the end of a link in it, may be missing.
func follow(path string, linksLeft *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	folder, name := filepath.Split(strings.TrimRight(path, separator))
	if !errors.Is(err, fs.ErrNotExist) || folder == "" {
		return resolved, err
	}
	folder, err = follow(folder, linksLeft)
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, name)
	link, err := os.Readlink(path)
	if err != nil { // it is no link
		return path, nil
	}
	if *linksLeft == 0 {
		return "", errors.New("too many links")
	}
	*linksLeft--
	if !filepath.IsAbs(link) {
		link = folder + separator + link
	}
	return follow(link, linksLeft)
}

// checkFolder finds out, without trying, whether files can be made in a folder that may not exist yet.
func checkFolder(folder string) error {
	err := checkWritable(folder)
	if errors.Is(err, fs.ErrNotExist) && folder != filepath.Dir(folder) {
		return checkFolder(filepath.Dir(folder))
	}
	return err
}

// byIdentity maps files, under any of their names, to values.
type byIdentity[V any] map[uint64][]identified[V]

type identified[V any] struct {
	info  fs.FileInfo
	value V
}

func (m byIdentity[V]) put(info fs.FileInfo, value V) {
	if info != nil {
		m[inode(info)] = append(m[inode(info)], identified[V]{info, value})
	}
}

func (m byIdentity[V]) get(info fs.FileInfo) (value V, found bool) {
	if info == nil {
		return value, false
	}
	for _, candidate := range m[inode(info)] {
		if os.SameFile(info, candidate.info) {
			return candidate.value, true
		}
	}
	return value, false
}
