package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
)

func runCommand() *cobra.Command {
	command := jobCommand(nil, nil)
	command.Use = "athrun JOB..."
	command.Short = "Run algorithms over events, on CPUs and GPUs"
	command.Long = `Run a job. Several job files merge in order. Flags win over ATHRUN_* variables, which win over files.

Exit status: 0 success, 1 the run failed, 2 the job was refused before the first event, 128+n after signal n.`
	return command
}

// jobCommand returns a command that runs a job with some assignments on top, and calls succeeded,
// unless that is nil, if it does.
func jobCommand(assignments []string, succeeded func(*cobra.Command, *interfaces.Summary)) *cobra.Command {
	command := &cobra.Command{Args: needJobFiles}
	addOptionFlags(command.Flags())
	var summaryFlag reportFlag
	summaryFlag.bind(command.Flags(), "summary", "write a JSON report to `FILE`, also if the run fails")
	observed := observationFlags(command.Flags())
	command.RunE = func(_ *cobra.Command, files []string) error {
		options, loading := loadOptions(files, command.Flags())
		for _, assignment := range assignments {
			loading = errors.Join(loading, options.Set(assignment, joboptions.Origin{File: command.CommandPath()}))
		}
		summaryFile := summaryFlag.report(summaryFormat())
		misuse := observed.prepare()
		misuse = errors.Join(misuse, checkReports(files, options, observed.trace, observed.profile, observed.report, summaryFile))
		if misuse != nil {
			return writeSummary(summaryFile, nil, guard.Refuse(misuse))
		}
		summary, err := observed.run(command, files, options, summaryFile, loading)
		if err == nil && succeeded != nil {
			succeeded(command, summary)
		}
		return writeSummary(summaryFile, summary, err)
	}
	return command
}

func needJobFiles(_ *cobra.Command, files []string) error {
	if len(files) == 0 {
		return errors.New("no job file given")
	}
	return nil
}
