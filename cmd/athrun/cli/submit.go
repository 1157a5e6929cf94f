package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/cmd/athrun/internal/batch"
	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/internal/guard"
)

func submitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "submit JOB... --shards N --output-dir DIR",
		Short: "Split a job into shards, and run them on Slurm, HTCondor or this machine",
		Long: `Split a job into shards of equal size, freeze its options and this binary in DIR/batch, and submit them
as one job array. The shards go on without this terminal. The same command again redoes only what is
missing. athrun status, cancel and merge take DIR.`,
		Args: needJobFiles,
	}
	flags := command.Flags()
	addOptionFlags(flags)
	var r batch.Request
	flags.StringVar(&r.Engine, "engine", engine.Local, "run the shards on this `ENGINE`: slurm, htcondor or local")
	flags.IntVar(&r.Shards, "shards", 0, "divide the events into `N` shards")
	flags.IntVar(&r.Resources.CPUs, "cpus", 0, "ask for `N` processors for each shard; by default as many as --threads")
	flags.IntVar(&r.Resources.GPUs, "gpus", 0, "ask for `N` GPUs for each shard")
	flags.Var(&r.Resources.Memory, "memory", "ask for this `SIZE` of memory for each shard, such as 4G")
	flags.Var(&r.Resources.Time, "time", "limit each start of a shard to this `TIME`, such as 90m or 1-12:00:00")
	flags.StringVar(&r.Resources.Partition, "partition", "", "use this `PARTITION` of Slurm")
	flags.StringArrayVar(&r.Resources.Directives, "directive", nil, "add this `LINE` to the submit file, in the engine's syntax; repeatable")
	flags.IntVar(&r.Resources.Parallel, "parallel", 0, "run at most `N` shards at once (slurm and local)")
	flags.IntVar(&r.Resources.Retries, "retries", 3, "start a failed or evicted shard up to `N` more times")
	flags.BoolVar(&r.SharedFS, "shared-fs", false, "HTCondor's nodes see DIR and the input, so transfer no files")
	flags.StringArrayVar(&r.Transfer, "transfer", nil, "have HTCondor also transfer this relative `PATH`, which a component reads without declaring it; repeatable")
	flags.BoolVar(&r.DryRun, "dry-run", false, "check the job and print the submit file, and change nothing")
	wait := flags.Bool("wait", false, "follow the shards to their end, and merge them into DIR")
	reports := mergeReportFlags(flags, "with --wait, ")
	traceAfter := flags.Duration("trace-after", 0, "begin the trace this `TIME` into the first shard's event loop, as in 30s")
	command.RunE = func(_ *cobra.Command, files []string) error {
		options, misuse := loadOptions(files, flags)
		if !flags.Changed("shards") {
			misuse = errors.Join(misuse, errors.New("--shards must say into how many shards to divide the job"))
		}
		r.Out, r.Warnings = command.OutOrStdout(), command.ErrOrStderr()
		if format, _ := options.Get("MessageSvc", "Format"); format.String() == `"json"` && !r.DryRun {
			r.Out = r.Warnings // so that every line of the standard output is JSON
		}
		submit := func() (*batch.Folder, error) {
			if misuse != nil {
				return nil, guard.Refuse(misuse)
			}
			folder, err := batch.Submit(command.Context(), options, r)
			return folder, guard.Refuse(err)
		}
		if reports.traceFlag.path != "" {
			r.Tracing = &batch.Tracing{Spans: traceSpans, After: *traceAfter}
		}
		misuse = errors.Join(misuse, checkTraceAfter(*traceAfter, r.Tracing != nil))
		if r.DryRun || !*wait {
			for _, name := range []string{"summary", "report", "trace"} {
				if flags.Changed(name) && !*wait {
					_, _ = fmt.Fprintf(r.Warnings, "athrun: without --wait no %s is written; athrun merge has --%[1]s too\n", name)
				}
			}
			_, err := submit()
			return err
		}
		r.Reports = reports.prepare()
		misuse = errors.Join(misuse, checkReports(files, options, r.Reports...))
		folder, err := submit()
		if err == nil {
			err = folder.Follow(command.Context(), r.Out)
		}
		if err != nil {
			return writeSummary(reports.summary, nil, err)
		}
		return reports.merge(command, folder, titleOf(files), true)
	}
	return command
}

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "worker",
		Short:  "Run shards for athrun submit",
		Hidden: true,
		RunE:   func(command *cobra.Command, args []string) error { return batch.Work(command.Context(), args) },
	}
}
