package outputsvc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/guard"
)

// outputFile is a file that is written under a temporary name beside its own, so that renaming it
// cannot fail for want of space.
type outputFile struct {
	owner, name string
	write       func(*os.File) error

	path      string // as the user would write it
	target    string // with links followed
	temporary string // empty unless the file exists
}

func (f *outputFile) blame(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == f.temporary {
		err = pathErr.Err
	}
	return fmt.Errorf("%s cannot write %s: %w", f.owner, f.path, err)
}

// nameKey tells one set of outputs from another, so that different jobs can share a folder.
func nameKey(files []*outputFile) string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.name
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return fmt.Sprintf("%x", sum[:4])
}

// openFiles creates each file under its temporary name, and refuses any that could not take its own.
func openFiles(files []*outputFile, folder string, inputs []string) error {
	var inputInfos []fs.FileInfo
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil {
			inputInfos = append(inputInfos, info)
		}
	}
	key, owners := nameKey(files), map[string]string{}
	var errs []error
	for _, f := range files {
		if f.path = f.name; !filepath.IsAbs(f.name) {
			f.path = filepath.Join(folder, f.name)
		}
		err := f.locate(inputInfos)
		if other, taken := owners[f.target]; taken && err == nil {
			err = fmt.Errorf("%s writes it too", other)
		}
		if owners[f.target] = f.owner; err == nil {
			f.temporary = filepath.Join(filepath.Dir(f.target), "."+filepath.Base(f.target)+"."+key+".partial")
			err = os.WriteFile(f.temporary, nil, 0o666)
		}
		errs = append(errs, f.blame(err))
	}
	for _, f := range files { // a later file's folder may have taken an earlier one's name
		if info, err := os.Stat(f.target); err == nil && info.IsDir() && f.temporary != "" {
			errs = append(errs, f.blame(errors.New("it is the folder of another output")))
		}
	}
	return errors.Join(errs...)
}

// locate makes the file's folder and sets target.
func (f *outputFile) locate(inputs []fs.FileInfo) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	existing, base := f.path, ""
	switch info, err := os.Stat(f.path); {
	case errors.Is(err, fs.ErrNotExist):
		existing, base = filepath.Dir(f.path), filepath.Base(f.path)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it exists and is not a plain file")
	case slices.ContainsFunc(inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) }):
		return errors.New("it is also an input of the job; choose another name or --output-dir")
	}
	resolved, err := filepath.EvalSymlinks(existing)
	if err == nil {
		f.target, err = filepath.Abs(filepath.Join(resolved, base))
	}
	return err
}

// writeFiles completes every file, on the disk, under its temporary name.
func writeFiles(files []*outputFile) error {
	const mostAtOnce = 4 // a stream's file takes tens of MiB to make
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostAtOnce))
	for _, f := range files {
		group.Go(func() error { return f.blame(writeDurably(f.temporary, f.write)) })
	}
	return group.Wait()
}

func writeDurably(path string, write func(*os.File) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = guard.Call(func() error { return write(file) }); err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}

func renameFiles(files []*outputFile) error {
	folders := map[string]bool{}
	for _, f := range files {
		if err := os.Rename(f.temporary, f.target); err != nil {
			return f.blame(err)
		}
		f.temporary, folders[filepath.Dir(f.target)] = "", true
	}
	for folder := range folders {
		syncFolder(folder)
	}
	return nil
}

// syncFolder makes a rename outlast a power cut, on the file systems that can be asked to.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// discardFiles removes those that have not taken their names.
func discardFiles(files []*outputFile) {
	for _, f := range files {
		if f.temporary != "" {
			os.Remove(f.temporary)
		}
	}
}
