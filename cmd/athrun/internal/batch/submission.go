package batch

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
)

// The names in a submission's folder.
const (
	submissionName = "submission.json"
	cancelledName  = "cancelled"
)

// submission is one array that was given to an engine. It is written before the engine hears of it.
type submission struct {
	Format int `json:"format"`
	// Number puts the submissions in order.
	Number int `json:"number"`
	// Round is the same for all that come from one athrun submit. They share each shard's retries.
	Round   string `json:"round"`
	Engine  string `json:"engine"`
	WorkDir string `json:"work_dir"`
	// Transferred means that the shards run on copies of the files.
	Transferred bool     `json:"transferred,omitempty"`
	Tracing     *Tracing `json:"tracing,omitempty"`
	engine.Array
}

func token() string { return strings.ToLower(rand.Text()[:8]) }

func (f *Folder) readSubmission(name string) (*submission, error) {
	s := &submission{Array: engine.Array{Root: f.root}}
	if err := readJSON(f.path(engine.Submissions, name, submissionName), s); err != nil {
		return nil, err
	}
	if _, err := engine.Named(s.Engine); err != nil || s.Name != name || len(s.Shards) == 0 ||
		!slices.IsSorted(s.Shards) || s.Shards[0] < 0 || s.Shards[len(s.Shards)-1] >= f.plan.Shards {
		return nil, fmt.Errorf("%s is damaged", f.shown(engine.Submissions, name, submissionName))
	}
	return s, nil
}

// submissions returns them all, the oldest first.
func (f *Folder) submissions() (all []*submission, err error) {
	entries, err := os.ReadDir(f.path(engine.Submissions))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		if !e.IsDir() {
			continue
		}
		if s, err := f.readSubmission(e.Name()); err == nil {
			all = append(all, s)
		} else if !errors.Is(err, fs.ErrNotExist) { // else it is being written
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b *submission) int { return a.Number - b.Number })
	return all, nil
}

func (s *submission) engine() engine.Engine {
	e, _ := engine.Named(s.Engine) // it was checked when s was made or read
	return e
}

func (f *Folder) isCancelled(s *submission) bool { return exists(f.path(s.Folder(), cancelledName)) }

// divide returns the submissions, like model, that an engine needs for some shards.
func (f *Folder) divide(ctx context.Context, model submission, shards []int, inputs inputIndex, hasFiles bool) ([]*submission, error) {
	earlier, err := f.submissions()
	model.Number = 0
	if len(earlier) > 0 {
		model.Number = earlier[len(earlier)-1].Number
	}
	var parts []*submission
	for _, array := range model.engine().Divide(ctx, engine.Array{Shards: shards, Resources: model.Resources, Credentials: model.Credentials, Root: f.root}) {
		model.Number++
		s := model
		s.Array = array
		s.Name = fmt.Sprintf("athrun-%d-%s", s.Number, token())
		if s.Transferred {
			s.Transfer = f.transferOf(&s, inputs, hasFiles)
		}
		parts = append(parts, &s)
	}
	return parts, err
}

// send gives a submission to its engine. The caller holds the folder's lock.
func (f *Folder) send(ctx context.Context, s *submission, options []byte, out printer) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	id, err := f.writeAndSubmit(context.WithoutCancel(ctx), s, options)
	if err != nil {
		// A command may fail after the engine has taken the array. Without their folder, its tasks end at once.
		return errors.Join(err, os.RemoveAll(f.path(s.Folder())))
	}
	where := map[string]string{engine.Local: "local process", engine.Slurm: "Slurm job", engine.HTCondor: "HTCondor cluster"}[s.Engine]
	out.linef("Submitted %s as %s %s", describe(s.Shards), where, id)
	return nil
}

func (f *Folder) writeAndSubmit(ctx context.Context, s *submission, options []byte) (id string, err error) {
	if s.Transferred {
		for _, shard := range s.Shards {
			if err := os.MkdirAll(f.path(shardFolder(shard)), 0o777); err != nil {
				return "", err
			}
		}
	}
	name, script := s.engine().Script(s.Array)
	if err := replace(f.path(s.Folder(), name), 0o666, strings.NewReader(script)); err != nil {
		return "", err
	}
	if err := replace(f.path(s.Folder(), optionsName), private, bytes.NewReader(options)); err != nil {
		return "", err
	}
	if err := writeJSON(f.path(s.Folder(), submissionName), s); err != nil {
		return "", err
	}
	return s.engine().Submit(ctx, s.Array)
}

// describe names shards in a message.
func describe(shards []int) string {
	const longest = 60
	switch ranges := engine.Ranges(shards, 0); {
	case len(shards) == 1:
		return "shard " + ranges
	case len(ranges) <= longest:
		return "shards " + ranges
	}
	return fmt.Sprintf("%d shards from %d to %d", len(shards), shards[0], shards[len(shards)-1])
}
