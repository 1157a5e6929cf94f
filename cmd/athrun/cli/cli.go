// Package cli is athrun's command line. A program that imports its own components and calls Main
// is an athrun that knows them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/internal/appmgr"
	_ "github.com/athrun/athrun/services" // every athrun has them
)

// Exit statuses. After a signal it is 128 plus its number.
const (
	exitFailed  = 1
	exitRefused = 2
)

// commands holds the constructor of each subcommand. Each is added by its own file.
var commands []func() *cobra.Command

// Main runs the command line and exits.
func Main() {
	root := runCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	for _, command := range commands {
		root.AddCommand(command())
	}
	refuseMisuse(root)
	err := root.ExecuteContext(untilSignal())
	if err != nil {
		fmt.Fprintln(os.Stderr, "athrun:", err)
	}
	os.Exit(exitStatus(err))
}

// refuseMisuse makes wrong flags and arguments exit with 2 rather than 1.
func refuseMisuse(command *cobra.Command) {
	refuse := func(c *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		return appmgr.Refuse(fmt.Errorf("%w; see '%s --help'", err, c.CommandPath()))
	}
	command.SetFlagErrorFunc(refuse)
	if check := command.Args; check != nil {
		command.Args = func(c *cobra.Command, args []string) error { return refuse(c, check(c, args)) }
	}
	for _, sub := range command.Commands() {
		refuseMisuse(sub)
	}
}

// interruption is the cause of a context that a signal has cancelled.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string {
	return fmt.Sprintf("stopped by signal %d (%v)", i.signal, i.signal)
}

// untilSignal returns a context that the first SIGINT or SIGTERM cancels. The second ends the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		cancel(interruption{(<-signals).(syscall.Signal)})
		fmt.Fprintln(os.Stderr, "athrun: finishing the events in flight; signal again to abort")
		second := interruption{(<-signals).(syscall.Signal)}
		fmt.Fprintln(os.Stderr, "athrun: aborted")
		os.Exit(exitStatus(second))
	}()
	return ctx
}

func exitStatus(err error) int {
	var stopped interruption
	switch {
	case err == nil:
		return 0
	case errors.As(err, &stopped):
		return 128 + int(stopped.signal)
	case errors.Is(err, appmgr.ErrRefused):
		return exitRefused
	}
	return exitFailed
}
