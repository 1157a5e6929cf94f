package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/appmgr"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/joboptions"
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
	var summaryFile reportFile
	summaryFile.bind(command.Flags(), "summary", "write a JSON report to `FILE`, also if the run fails")
	observed := observationFlags(command.Flags())
	command.RunE = func(_ *cobra.Command, files []string) error {
		options, loading := loadOptions(files, command.Flags())
		for _, assignment := range assignments {
			loading = errors.Join(loading, options.Set(assignment, joboptions.Origin{File: command.CommandPath()}))
		}
		if err := checkReportFiles(append(observed.files(), &summaryFile), files, options); err != nil {
			return guard.Refuse(err)
		}
		return withSummary(summaryFile.path, func() (*interfaces.Summary, error) {
			summary, err := observed.run(command, files, options, loading)
			if err == nil && succeeded != nil {
				succeeded(command, summary)
			}
			return summary, err
		})
	}
	return command
}

func needJobFiles(_ *cobra.Command, files []string) error {
	if len(files) == 0 {
		return errors.New("no job file given")
	}
	return nil
}

// withSummary writes the summary of run to path, unless that is empty. The file is written first as
// well, so that a bad path refuses the job, and a killed one does not leave an earlier job's summary.
func withSummary(path string, run func() (*interfaces.Summary, error)) error {
	if path == "" {
		_, err := run()
		return err
	}
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
		if err := writeSummary(path, appmgr.NewSummary(errors.New("the job has not ended"))); err != nil {
			return guard.Refuse(err)
		}
	}
	summary, err := run()
	return errors.Join(err, writeSummary(path, summary))
}

func writeSummary(path string, summary *interfaces.Summary) error {
	text, err := json.MarshalIndent(summary, "", " ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, append(text, '\n'), 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing the summary: %w", err)
	}
	return nil
}
