package formats

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/athrun/athrun/internal/data/root/rootreader"
	"github.com/athrun/athrun/internal/data/storage"
)

// friendFiles opens the files in which a file's trees have friends, and keeps them as long as that is open.
type friendFiles struct {
	ctx     context.Context
	beside  string // the name of the file itself
	options storage.Options

	mu    sync.Mutex // guards files
	files []*File
}

func (f *friendFiles) open(stored string) (*rootreader.File, error) {
	name, err := f.find(stored)
	if err != nil {
		return nil, err
	}
	file, err := Open(f.ctx, name, f.options)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files = append(f.files, file)
	if file.ROOT == nil {
		return nil, errors.New("it is not a ROOT file")
	}
	return file.ROOT, nil
}

// find looks for a friend's file by the path that the tree has, from the tree's folder, and then by its last
// part in that folder. On a server it tries only the latter. A URL in a file is never followed, since
// the user's credentials would go to a host that the user did not name.
func (f *friendFiles) find(stored string) (string, error) {
	base := path.Base(storage.Redact(stored))
	if storage.IsRemote(f.beside) {
		u, err := url.Parse(f.beside)
		if err != nil {
			return "", errors.New("the URL has no folder")
		}
		folder, _ := path.Split(u.Path)
		u.Path, u.RawPath = folder+base, ""
		return u.String(), nil
	}
	folder := filepath.Dir(storage.LocalPath(f.beside))
	written := storage.LocalPath(stored)
	if !filepath.IsAbs(written) {
		written = filepath.Join(folder, written)
	}
	for _, name := range []string{written, filepath.Join(folder, base)} {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return name, nil
		}
	}
	return "", fmt.Errorf("there is no such file; put %s in the folder of the tree's own", base)
}

// Friends lists the other files that the tables which the file has given read from.
func (f *File) Friends() []*File {
	f.friends.mu.Lock()
	defer f.friends.mu.Unlock()
	return f.friends.files
}

// Close closes the file and those of its trees' friends.
func (f *File) Close() error {
	errs := []error{f.File.Close()}
	for _, friend := range f.Friends() {
		errs = append(errs, friend.Close())
	}
	return errors.Join(errs...)
}
