package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/safefile"
)

// format is the version of every file that is ours in a Folder.
const format = 1

// The names in a Folder.
const (
	folderName  = "batch"
	planName    = "plan.json"
	optionsName = "job.json"   // also in each submission
	catalogName = "input.json" // absent if the job reads no files
	shardsName  = "shards"
	inputsName  = "inputs"      // links to the input files by number, for file transfer
	filesName   = "files"       // the working directory of a transferred job
	lockName    = "athrun.lock" // also in each shard
)

// private is the mode of the files that may hold a URL's credentials.
const private = 0o600

// Folder is the folder "batch" in a job's output folder, or the part of it that was transferred to a node.
type Folder struct {
	root string // absolute
	dir  string // the output folder, as the user wrote it
	plan plan
}

// Open opens the job that was submitted with the output folder dir.
func Open(dir string) (*Folder, error) {
	f, err := folderIn(dir)
	if err == nil {
		err = f.readPlan()
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no submitted job; name the --output-dir that athrun submit was given", dir)
	}
	return f, err
}

func folderIn(dir string) (*Folder, error) { return folderAt(filepath.Join(dir, folderName)) }

func folderAt(root string) (*Folder, error) {
	absolute, err := filepath.Abs(root)
	return &Folder{root: absolute, dir: filepath.Dir(root)}, err
}

func (f *Folder) readPlan() error {
	if err := readJSON(f.path(planName), &f.plan); err != nil {
		return err
	}
	if p := f.plan; p.Shards < 1 || p.Shards > maxShards || p.First < 0 || p.Events < 0 {
		return fmt.Errorf("%s is damaged", f.shown(planName))
	}
	return nil
}

func (f *Folder) path(elem ...string) string {
	return filepath.Join(append([]string{f.root}, elem...)...)
}

// shown is a path for messages.
func (f *Folder) shown(elem ...string) string {
	return filepath.Join(append([]string{f.dir, folderName}, elem...)...)
}

func shardFolder(shard int) string { return path.Join(shardsName, strconv.Itoa(shard)) }

// locked calls do while no one else submits, cancels or merges.
func (f *Folder) locked(ctx context.Context, do func() error) error {
	lock, err := safefile.Lock(ctx, f.path(lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct {
		Format int `json:"format"`
	}
	if err = json.Unmarshal(text, &head); err == nil && head.Format != format {
		return fmt.Errorf("%s has format %d, and this athrun reads format %d", path, head.Format, format)
	}
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func writeJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replace(path, 0o666, strings.NewReader(string(text)+"\n"))
}

// replace writes a file in one step, and makes its folder if need be.
func replace(path string, mode fs.FileMode, contents io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return safefile.Replace(path, mode, func(file *os.File) error {
		_, err := io.Copy(file, contents)
		return err
	})
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return replace(to, info.Mode().Perm(), source)
}

// printer writes messages for the user, and does not mind if no one reads them.
type printer struct{ io.Writer }

func (p printer) linef(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }
