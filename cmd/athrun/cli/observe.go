package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/athrun/athrun/cmd/athrun/internal/report"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/draw/plotting"
	"github.com/athrun/athrun/internal/draw/progress"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/version"
)

// traceSpans bounds a trace, to about 40 MB.
const traceSpans = 250_000

var (
	traceFormat = jobfiles.Format{Openings: []string{`{"traceEvents":[`}}
	pageFormat  = jobfiles.Format{Openings: []string{"<!DOCTYPE html>"}}
)

// observation is what the user asks to see of a run, besides its summary.
type observation struct {
	traceFlag, profileFlag, reportFlag reportFlag
	traceAfter                         time.Duration
	// prepare sets these, each to nil unless it is wanted.
	trace, profile, report *jobfiles.Report
}

func observationFlags(flags *pflag.FlagSet) *observation {
	o := new(observation)
	o.traceFlag.bind(flags, "trace", "write a timeline to `FILE`, for Perfetto")
	o.profileFlag.bind(flags, "cpuprofile", "write a CPU profile, labelled by algorithm, to `FILE`, for go tool pprof")
	o.reportFlag.bind(flags, "report", "write plots, cut flow, timings and options to `FILE`, as one HTML page")
	flags.DurationVar(&o.traceAfter, "trace-after", 0, "begin the trace this `TIME` into the event loop, as in 30s")
	return o
}

// prepare is called once the flags have been parsed.
func (o *observation) prepare() error {
	o.trace = o.traceFlag.report(traceFormat)
	o.profile = o.profileFlag.report(jobfiles.Format{})
	o.report = o.reportFlag.report(pageFormat)
	return checkTraceAfter(o.traceAfter, o.trace.Wanted())
}

func checkTraceAfter(after time.Duration, tracing bool) error {
	if after < 0 || after > 0 && !tracing {
		return errors.New("--trace-after needs --trace FILE, and cannot be negative")
	}
	return nil
}

// run runs a job, unless loading its options failed, and then writes the files whatever happened. The
// summary's file is the caller's to write.
func (o *observation) run(command *cobra.Command, jobFiles []string, options *joboptions.Options, summaryFile *jobfiles.Report, err error) (*interfaces.Summary, error) {
	page := newPage(titleOf(jobFiles))
	wanted := timeline.Options{TraceAfter: o.traceAfter}
	log := addBar(&wanted, command.OutOrStdout(), command.ErrOrStderr())
	wanted.Labels, wanted.DeviceTotals = o.profile.Wanted(), o.report.Wanted()
	if o.trace.Wanted() {
		wanted.Spans = traceSpans
	}
	if o.report.Wanted() {
		wanted.Watchers = append(wanted.Watchers, page.History.Watch)
	}
	recorder := timeline.New(wanted)
	var profile bytes.Buffer // its file may not be touched until the job has declared its own
	if o.profile.Wanted() {
		err = errors.Join(err, guard.Refuse(pprof.StartCPUProfile(&profile)))
	}

	var job *appmgr.Job
	if err == nil {
		job, err = appmgr.Configure(options, log)
	}
	page.Summary = appmgr.NewSummary(err)
	if err == nil {
		jobfiles.Of(job.Manager()).AddReports(o.trace, o.profile, o.report, summaryFile)
		job.Observe(recorder)
		page.Summary, err = job.Run(command.Context())
	}

	if o.profile.Wanted() {
		pprof.StopCPUProfile()
	}
	failed := errors.Join(
		o.profile.Write(func(w io.Writer) error {
			_, err := profile.WriteTo(w)
			return err
		}),
		o.trace.Write(func(w io.Writer) error {
			return o.writeTrace(w, recorder, command.ErrOrStderr(), page.Summary.Events.Read > 0)
		}),
		o.report.Write(func(w io.Writer) error {
			page.Devices = recorder.Devices()
			return errors.Join(describe(page, job), report.Write(w, page))
		}),
	)
	if failed != nil {
		err = errors.Join(err, failed)
		page.Summary.Error = err.Error()
	}
	return page.Summary, err
}

// addBar shows progress if stderr is a terminal, and returns where the log should then go.
func addBar(wanted *timeline.Options, log, stderr io.Writer) io.Writer {
	bar := progress.NewBar(stderr, log)
	if bar == nil {
		return log
	}
	wanted.Watchers = append(wanted.Watchers, bar.Watch)
	wanted.ShowsProgress = progress.IsTerminal(log)
	if wanted.ShowsProgress {
		return bar.Above(log)
	}
	return log
}

func (o *observation) writeTrace(w io.Writer, recorder *timeline.Recorder, stderr io.Writer, ran bool) error {
	extent, err := recorder.WriteTrace(w)
	if extent.Cut > 0 {
		fmt.Fprintf(stderr, "athrun: the trace was full, at %s spans, %s into the event loop; --trace-after TIME shows a later part\n",
			amount.Count(traceSpans), amount.Seconds(extent.Cut.Seconds()))
	} else if extent.Spans == 0 && o.traceAfter > 0 && ran {
		fmt.Fprintf(stderr, "athrun: the trace is empty, as no algorithm began after --trace-after %v\n", o.traceAfter)
	}
	return err
}

func newPage(title string) *report.Job {
	return &report.Job{Title: title, Version: version.String(), Command: append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...), Began: time.Now()}
}

func titleOf(jobFiles []string) string {
	names := make([]string, len(jobFiles))
	for i, file := range jobFiles {
		names[i] = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	}
	return strings.Join(names, " + ")
}

// describe adds to a page what only the job knows. A job that could not be configured is nil.
func describe(page *report.Job, job *appmgr.Job) error {
	if job == nil {
		return nil
	}
	page.Graph = job.Manager().Graph()
	plotOf := plotting.Of
	if chooser, ok := job.Component("HistogramSvc").(plotting.Chooser); ok {
		plotOf = chooser.Plot
	}
	for _, a := range job.Manager().Accumulators() {
		// The summary of an abandoned job has none, as they may still be changing.
		h, ok := a.(interfaces.IHistogram)
		if ok && len(page.Summary.Histograms) > 0 && page.Summary.Events.Read > 0 {
			page.Histograms = append(page.Histograms, plotOf(h))
		}
	}
	components, err := job.Resolved()
	for _, resolved := range components {
		c := report.Component{Name: resolved.Name, Type: resolved.Type.Name, Kind: string(resolved.Type.Kind)}
		for _, s := range resolved.Settings {
			option := report.Option{Name: s.Name, Value: s.Value.String()}
			if origin := s.Value.Origin(); origin.File != "" {
				option.Origin = origin.String()
			}
			c.Options = append(c.Options, option)
		}
		page.Components = append(page.Components, c)
	}
	return err
}
