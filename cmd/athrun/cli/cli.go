// Package cli is athrun's command line. A program that imports its own components and calls Main
// is an athrun that knows them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/version"
	_ "github.com/athrun/athrun/services" // every athrun has them
)

// Exit statuses. After a signal it is 128 plus its number.
const (
	exitFailed  = 1
	exitRefused = 2
)

// commands lists the constructor of each subcommand.
func commands() []func() *cobra.Command {
	return []func() *cobra.Command{
		newCommand, genCommand, buildCommand,
		listCommand, describeCommand, schemaCommand,
		checkCommand, graphCommand, compareCommand,
		devicesCommand, kernelsCommand, inspectCommand,
		submitCommand, workerCommand, statusCommand, cancelCommand, mergeCommand,
	}
}

// Main runs the command line and exits.
func Main() {
	root := runCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = fmt.Sprintf("%s (%s)", version.String(), version.Build())
	root.SetVersionTemplate("athrun {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version")
	for _, command := range commands() {
		root.AddCommand(command())
	}
	root.Args = cobra.MatchAll(root.Args, notAMistypedCommand)
	root.InitDefaultCompletionCmd()
	root.Example = `  athrun job.yaml --input 'data/*.root' --output-dir out
  athrun new myana                  # start a package of your own`
	if joboptions.ShippedJobs() != nil {
		root.Example += `
  athrun dimuon                     # a shipped job; "athrun list jobs" shows the others`
	}
	groupCommands(root)
	addCompletions(root)
	refuseMisuse(root)
	command, err := root.ExecuteContextC(untilSignal())
	if err != nil {
		fmt.Fprintln(os.Stderr, "athrun:", err)
	}
	if exitStatus(err) == exitRefused {
		explainShippedJobs(command)
	}
	os.Exit(exitStatus(err))
}

// explainShippedJobs says what the shipped jobs of a refused command need, since the user cannot read their files.
func explainShippedJobs(command *cobra.Command) {
	if command.Flags().Lookup("input") == nil {
		return // its arguments are not jobs
	}
	for _, job := range command.Flags().Args() {
		if needs := joboptions.ShippedNeeds(job); needs != "" {
			fmt.Fprintf(os.Stderr, "\n%s\n", needs)
		}
	}
}

// groupCommands arranges the help by what the user wants to do. The rest come last.
func groupCommands(root *cobra.Command) {
	for _, group := range []struct{ title, members string }{
		{"Look into a job:", "check graph compare inspect"},
		{"See what this binary has:", "list describe schema devices kernels"},
		{"Write your own components:", "new build gen"},
		{"Run on a batch system:", "submit status cancel merge"},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range root.Commands() {
			if slices.Contains(strings.Fields(group.members), command.Name()) {
				command.GroupID = group.title
			}
		}
	}
}

// notAMistypedCommand catches a first word that would otherwise be reported as a missing job file.
func notAMistypedCommand(root *cobra.Command, args []string) error {
	word := args[0]
	_, shipped := joboptions.ShippedFile(word)
	if shipped || strings.ContainsAny(word, "./") {
		return nil
	}
	if word == "run" {
		return errors.New(`there is no command "run": write athrun JOB`)
	}
	known := []string{"--version"}
	for _, command := range root.Commands() {
		known = append(known, command.Name())
	}
	if hint := suggest.Nearest(word, known); hint != "" {
		return fmt.Errorf("%q is no command, job file or shipped job%s", word, hint)
	}
	return nil
}

// refuseMisuse makes wrong flags and arguments exit with 2 rather than 1.
func refuseMisuse(command *cobra.Command) {
	refuse := func(c *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
			var known []string
			c.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
			err = fmt.Errorf("%w%s", err, suggest.Nearest("--"+unknown.GetSpecifiedName(), known))
		}
		if strings.HasSuffix(err.Error(), "?") {
			return guard.Refuse(err)
		}
		return guard.Refuse(fmt.Errorf("%w; see '%s --help'", err, c.CommandPath()))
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
	case errors.Is(err, guard.ErrRefused):
		return exitRefused
	}
	return exitFailed
}
