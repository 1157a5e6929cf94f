package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/variations"
	"github.com/athrun/athrun/internal/wiring"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check JOB...",
		Short: "Validate a job without running it, and print each value with its origin",
		Long: `Validate a job without running it, and print each value with its origin.

It takes the flags and variables of a run. It opens the input to look for the columns that the job
reads, but needs no GPU and writes nothing. Exit status: 0 valid, 2 refused.`,
		Args: needJobFiles,
	}
	addOptionFlags(command.Flags())
	command.RunE = func(command *cobra.Command, files []string) error {
		options, err := loadOptions(files, command.Flags())
		if err != nil {
			return err
		}
		job, err := appmgr.Configure(options, io.Discard)
		if err != nil {
			return err
		}
		components, err := job.Resolved()
		if err != nil {
			return guard.Refuse(err)
		}
		needed, err := job.CheckInput()
		if err != nil {
			return guard.Refuse(err)
		}
		var out strings.Builder
		for _, c := range components {
			fmt.Fprintf(&out, "# %s %s/%s\n", c.Type.Kind, c.Type.Name, c.Name)
			for _, s := range c.Settings {
				fmt.Fprintf(&out, "%-59s # %v\n", fmt.Sprintf("%s.%s = %v", c.Name, s.Name, s.Value), s.Value.Origin())
			}
			out.WriteByte('\n')
		}
		for _, line := range variations.Describe(wiring.AnalysisOf(job.Manager())) {
			fmt.Fprintf(&out, "# %s\n", line)
		}
		for _, column := range needed {
			if !column.Optional {
				fmt.Fprintf(&out, "# Not checked, for want of --input: %s reads %q as %v\n", column.Reader, column.Name, column.Type)
			}
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "%s# The job is valid.\n", out.String())
		return err
	}
	return command
}
