// Package project makes and builds a user's own module, for "athrun new" and "athrun build". The go
// command does the work, so the user's proxy, workspace and toolchain settings apply.
package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// goTool runs the go command in one folder.
type goTool struct {
	ctx context.Context
	dir string
	env []string // nil for that of this process
	log io.Writer
}

func newGoTool(ctx context.Context, dir string, log io.Writer) (goTool, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return goTool{}, errors.New("this needs the go command on PATH; install Go from https://go.dev/dl")
	}
	return goTool{ctx: ctx, dir: dir, log: log}, nil
}

func (g goTool) command(args []string) *exec.Cmd {
	command := exec.CommandContext(g.ctx, "go", args...)
	command.Dir, command.Env = g.dir, g.env
	return command
}

// run shows the command's output as it comes.
func (g goTool) run(args ...string) error {
	command := g.command(args)
	command.Stdout, command.Stderr = g.log, g.log
	return g.explain(args[0], command.Run(), "")
}

// output returns what the command prints, also when it fails.
func (g goTool) output(args ...string) (string, error) {
	var complaints bytes.Buffer
	command := g.command(args)
	command.Stderr = &complaints
	out, err := command.Output()
	return strings.TrimSpace(string(out)), g.explain(args[0], err, strings.TrimSpace(complaints.String()))
}

func (g goTool) explain(verb string, err error, complaints string) error {
	switch {
	case err == nil:
		return nil
	case g.ctx.Err() != nil:
		return context.Cause(g.ctx)
	case complaints != "":
		return errors.New(complaints)
	}
	return fmt.Errorf("go %s failed (%w)", verb, err)
}
