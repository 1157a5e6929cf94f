// Package engine speaks to batch systems through their own commands. It knows shards only as
// numbers, each of which is a run of "athrun worker".
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"time"
)

// The engines' names.
const (
	Local    = "local"
	Slurm    = "slurm"
	HTCondor = "htcondor"
)

// Binary is the name of the frozen athrun in an Array's Root.
const Binary = "athrun"

// Engine is one batch system.
type Engine interface {
	// Check refuses resources that cannot be asked for, and names the flags that mean nothing here.
	Check(Resources) (ignored []string, err error)
	// Divide spreads an array over as few as the site's limits allow.
	Divide(context.Context, Array) []Array
	// Script returns the submit file's name and text.
	Script(Array) (name, text string)
	// Submit queues an array whose submit file is in its folder, and returns the engine's number for it.
	Submit(context.Context, Array) (id string, err error)
	// Queue returns the tasks that the engine still knows of.
	Queue(context.Context, []Array) (map[Key]Task, error)
	// Cancel removes the tasks of some of an array's shards or, given none, all.
	Cancel(context.Context, Array, ...int) error
}

// Named returns an engine.
func Named(name string) (Engine, error) {
	switch name {
	case Local:
		return local{}, nil
	case Slurm:
		return slurm{}, nil
	case HTCondor:
		return htcondor{}, nil
	}
	return nil, fmt.Errorf("the engine is %q; want %s, %s or %s", name, Slurm, HTCondor, Local)
}

// Array is shards that are submitted together.
type Array struct {
	// Name is unique, so that the tasks can be found even if their number was never recorded, or has
	// since been given to another job. It needs no quoting.
	Name string `json:"name"`
	// Shards is in ascending order. A task's index is its shard less Offset.
	Shards    []int     `json:"shards"`
	Offset    int       `json:"offset"`
	Resources Resources `json:"resources"`
	// Credentials is nil for a job that reads from no server.
	Credentials *Credentials `json:"credentials,omitempty"`

	// Root is the absolute path of the job's batch folder. Other paths are relative to it.
	Root string `json:"-"`
	// Transfer is nil where Root is shared.
	Transfer *Transfer `json:"-"`
}

// Transfer lists the files of tasks that cannot see Root. Their names need no quoting.
type Transfer struct {
	// Common goes to every task.
	Common []string
	// Own gives what else goes to a shard's task: a folder, which comes back, and its inputs.
	Own func(shard int) (folder string, inputs []string)
}

// Submissions is the folder of every Array's Folder.
const Submissions = "submissions"

// Folder holds the submit file and what the engine writes.
func (a Array) Folder() string { return path.Join(Submissions, a.Name) }

// Output is the file with the engine's messages about a shard's task.
func (a Array) Output(shard int) string {
	return path.Join(a.Folder(), strconv.Itoa(shard-a.Offset)+".out")
}

// Key identifies a task.
type Key struct {
	Array string
	Shard int
}

// Phase is where a task stands with its engine.
type Phase int

// The phases.
const (
	Ended Phase = iota
	Waiting
	Running
	// Stuck tasks stay in the queue, but the engine has given up on them.
	Stuck
	// Accepted tasks are waiting, running or ended; only their own records tell.
	Accepted
)

// Task is what an engine says of a shard.
type Task struct {
	Phase Phase
	// Reason is in the engine's words, and may be empty.
	Reason string
}

const heldPrefix = "held: "

// Held reports whether the task will not start unless it is released.
func (t Task) Held() bool { return t.Phase == Stuck || strings.HasPrefix(t.Reason, heldPrefix) }

// Commands that take longer than this have hung. sbatch retries for two minutes when the queue is full.
const commandTimeout = 10 * time.Minute

// run returns what a command prints. Its error has the command's own words.
func run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("no answer in %v", commandTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = dir, env, &stdout, &stderr, time.Second
	switch err := command.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", notFound{program}
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s: %w", program, context.Cause(ctx))
	default:
		return "", fmt.Errorf("%s failed (%w): %.4000s", program, err, strings.TrimSpace(stderr.String()+stdout.String()))
	}
}

type notFound struct{ program string }

func (e notFound) Error() string {
	return e.program + " was not found on PATH; run this on a machine that can submit to the batch system"
}

// Present returns an error if an engine's program for submitting is not installed.
func Present(name string) error {
	if program, needed := map[string]string{Slurm: "sbatch", HTCondor: "condor_submit"}[name]; needed {
		if _, err := exec.LookPath(program); err != nil {
			return notFound{program}
		}
	}
	return nil
}

// shellQuote makes text one word of sh.
func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Ranges spells ascending numbers, each less offset, as "0-3,7".
func Ranges(numbers []int, offset int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		part := strconv.Itoa(numbers[first] - offset)
		if i > first {
			part += "-" + strconv.Itoa(numbers[i]-offset)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
