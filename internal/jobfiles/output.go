package jobfiles

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/safefile"
)

// Output is a file of results.
type Output struct {
	destination
	name    string
	write   func(*os.File) error
	claimed bool
}

// NewOutput describes a component's file. A relative name is taken from the output folder. write is
// given an empty file that it must not close, and may run beside that of other outputs.
func NewOutput(owner, name string, write func(*os.File) error) *Output {
	return &Output{destination: destination{owner: owner, path: name}, name: name, write: write}
}

// Name is as it was declared.
func (o *Output) Name() string { return o.name }

// Path includes the output folder, once the registry has been checked.
func (o *Output) Path() string { return o.path }

func (o *Output) locate(outputDir string) error {
	if !filepath.IsAbs(o.name) {
		o.path = filepath.Join(outputDir, o.name)
	}
	if err := o.find(); err != nil {
		return err
	}
	if err := safefile.NewDraft(o.target).Check(); err != nil {
		return err
	}
	return checkFolder(filepath.Dir(o.target))
}

// Publish completes every output on the disk, under a hidden name, and only then gives them their own.
func (r *Registry) Publish() error {
	drafts := make([]safefile.Draft, len(r.outputs))
	for i, o := range r.outputs {
		if !o.claimed {
			return o.blame(errors.New("it was added after the job had started; add it in Initialize"))
		}
		drafts[i] = safefile.NewDraft(o.target)
	}
	unpublished := drafts
	defer func() {
		for _, draft := range unpublished {
			draft.Discard()
		}
	}()

	const mostAtOnce = 4 // a stream's file takes tens of MiB to make
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostAtOnce))
	for i, o := range r.outputs {
		group.Go(func() error { return o.blame(drafts[i].Write(0o666, o.write)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	folders := map[string]bool{}
	for i, o := range r.outputs {
		if err := drafts[i].Publish(); err != nil {
			return o.blame(err)
		}
		unpublished = drafts[i+1:]
		folders[filepath.Dir(o.target)] = true
	}
	for folder := range folders {
		safefile.SyncFolder(folder)
	}
	return nil
}
