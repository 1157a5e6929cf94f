package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/cmd/athrun/internal/batch"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
)

func statusCommand() *cobra.Command {
	return folderCommand("status", "Show the state of each shard of a submitted job, and the logs of failed ones", (*batch.Folder).Status)
}

func cancelCommand() *cobra.Command {
	return folderCommand("cancel", "Stop a submitted job, keeping what its shards have done", (*batch.Folder).Cancel)
}

// folderCommand returns a command that acts on the job that was submitted with an output folder.
func folderCommand(name, short string, act func(*batch.Folder, context.Context, io.Writer) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " DIR", Short: short, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder, err := batch.Open(args[0])
			if err != nil {
				return guard.Refuse(err)
			}
			return act(folder, command.Context(), command.OutOrStdout())
		},
	}
}

func mergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge DIR",
		Short: "Join the shards of a submitted job into the files of a single run",
		Long: `Join the shards of a submitted job into the files of a single run, in DIR. A missing, duplicated or
foreign shard is refused. If the job was submitted with another binary, its copy in DIR/batch is run.`,
		Args: cobra.ExactArgs(1),
	}
	reports := mergeReportFlags(command.Flags(), "")
	command.RunE = func(_ *cobra.Command, args []string) error {
		folder, err := batch.Open(args[0])
		var other string
		if err == nil {
			other, err = folder.OtherBinary()
		}
		if other != "" {
			if warning := folder.VersionWarning(); warning != "" {
				command.PrintErrln("athrun:", warning)
			}
			_, _ = fmt.Fprintln(command.ErrOrStderr(), "athrun: merging with", other, "as the job was submitted with that binary")
			return guard.Refuse(become(other, slices.Concat([]string{"merge"}, reports.arguments(), []string{"--", args[0]})...))
		}
		err = errors.Join(err, checkReports(nil, joboptions.New(), reports.prepare()...))
		if err != nil {
			return writeSummary(reports.summary, nil, guard.Refuse(err))
		}
		return reports.merge(command, folder, filepath.Base(args[0]), false)
	}
	return command
}

// become replaces this process by a program, which so gets its signals and gives its exit status.
func become(program string, args ...string) error {
	err := syscall.Exec(program, append([]string{program}, args...), os.Environ())
	return &exec.Error{Name: program, Err: err}
}
