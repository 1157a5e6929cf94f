package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/athrun/athrun/cmd/athrun/internal/batch"
	"github.com/athrun/athrun/cmd/athrun/internal/report"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/jobfiles"
)

// mergeReports is what the user asks to see of a submitted job once it is merged.
type mergeReports struct {
	summaryFlag, reportFlag, traceFlag reportFlag
	// prepare sets these, each to nil unless it is wanted.
	summary, report, trace *jobfiles.Report
}

// mergeReportFlags starts each flag's usage with when.
func mergeReportFlags(flags *pflag.FlagSet, when string) *mergeReports {
	m := new(mergeReports)
	m.summaryFlag.bind(flags, "summary", when+"write a JSON report of the whole job to `FILE`, also if it fails")
	m.reportFlag.bind(flags, "report", when+"write the whole job's plots, cut flow, timings and options to `FILE`, as one HTML page")
	m.traceFlag.bind(flags, "trace", when+"write the first shard's timeline to `FILE`, for Perfetto")
	return m
}

func (m *mergeReports) prepare() []*jobfiles.Report {
	m.summary = m.summaryFlag.report(summaryFormat())
	m.report = m.reportFlag.report(pageFormat)
	m.trace = m.traceFlag.report(traceFormat)
	return m.all()
}

func (m *mergeReports) all() []*jobfiles.Report {
	return []*jobfiles.Report{m.summary, m.report, m.trace}
}

// arguments repeats the flags for another binary. The first release has only --summary.
func (m *mergeReports) arguments() []string {
	arguments := []string{"--summary=" + m.summaryFlag.path}
	for _, flag := range []reportFlag{m.reportFlag, m.traceFlag} {
		if flag.path != "" {
			arguments = append(arguments, flag.name+"="+flag.path)
		}
	}
	return arguments
}

// merge merges a job and writes the files. If the shards have just run, a refusal counts as a failed run.
func (m *mergeReports) merge(command *cobra.Command, folder *batch.Folder, title string, justRan bool) error {
	page := newPage(title)
	job, summary, err := folder.Merge(command.Context(), command.OutOrStdout(), m.all())
	if justRan && errors.Is(err, guard.ErrRefused) {
		err = errors.New(err.Error())
	}
	page.Summary = summary
	failed := errors.Join(
		m.trace.Write(folder.CopyTrace),
		m.report.Write(func(w io.Writer) error { return errors.Join(describe(page, job), report.Write(w, page)) }),
	)
	if failed != nil {
		err = errors.Join(err, failed)
		summary.Error = err.Error()
	}
	return writeSummary(m.summary, summary, err)
}
