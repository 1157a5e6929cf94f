package cli

import (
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

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/appmgr"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/joboptions"
	"github.com/athrun/athrun/internal/progress"
	"github.com/athrun/athrun/internal/report"
	"github.com/athrun/athrun/internal/timeline"
	"github.com/athrun/athrun/internal/version"
)

// traceSpans bounds a trace, to about 40 MB.
const traceSpans = 250_000

// observation is what the user asks to see of a run, besides its summary.
type observation struct {
	trace, profile, report reportFile
	traceAfter             time.Duration
}

func observationFlags(flags *pflag.FlagSet) *observation {
	o := new(observation)
	o.trace.bind(flags, "trace", "write a timeline to `FILE`, for Perfetto")
	o.profile.bind(flags, "cpuprofile", "write a CPU profile, labelled by algorithm, to `FILE`, for go tool pprof")
	o.report.bind(flags, "report", "write plots, cut flow, timings and options to `FILE`, as one HTML page")
	flags.DurationVar(&o.traceAfter, "trace-after", 0, "begin the trace this `TIME` into the event loop, as in 30s")
	return o
}

func (o *observation) files() []*reportFile { return []*reportFile{&o.trace, &o.profile, &o.report} }

// open creates the files, so that a bad path refuses the job, and starts the profile.
func (o *observation) open() error {
	if o.traceAfter < 0 || o.traceAfter > 0 && o.trace.path == "" {
		return errors.New("--trace-after needs --trace FILE, and cannot be negative")
	}
	for _, f := range o.files() {
		if err := f.create(); err != nil {
			return err
		}
	}
	if o.profile.file != nil {
		return pprof.StartCPUProfile(&o.profile)
	}
	return nil
}

// run runs a job, unless loading its options failed, and then writes the files whatever happened.
func (o *observation) run(command *cobra.Command, jobFiles []string, options *joboptions.Options, err error) (*interfaces.Summary, error) {
	page := &report.Job{Title: titleOf(jobFiles), Version: version.String(), Command: append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...), Began: time.Now()}
	wanted := timeline.Options{TraceAfter: o.traceAfter}
	log := addBar(&wanted, command.OutOrStdout(), command.ErrOrStderr())
	refused := guard.Refuse(o.open())
	if o.trace.file != nil {
		wanted.Spans = traceSpans
	}
	if wanted.Labels, wanted.DeviceTotals = o.profile.file != nil, o.report.file != nil; o.report.file != nil {
		wanted.Watchers = append(wanted.Watchers, page.History.Watch)
	}
	recorder := timeline.New(wanted)

	var job *appmgr.Job
	if err = errors.Join(err, refused); err == nil {
		job, err = appmgr.Configure(options, log)
	}
	if page.Summary = appmgr.NewSummary(err); err == nil {
		job.Observe(recorder)
		page.Summary, err = job.Run(command.Context())
	}

	if o.profile.file != nil {
		pprof.StopCPUProfile()
	}
	if o.trace.file != nil {
		o.writeTrace(recorder, command.ErrOrStderr(), page.Summary.Events.Read > 0)
	}
	if o.report.file != nil {
		page.Devices = recorder.Devices()
		o.report.fail(errors.Join(describe(page, job), report.Write(&o.report, page)))
	}
	for _, f := range o.files() {
		if failed := f.close(); failed != nil {
			err = errors.Join(err, failed)
			page.Summary.Error = err.Error()
		}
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
	if wanted.ShowsProgress = progress.IsTerminal(log); wanted.ShowsProgress {
		return bar.Above(log)
	}
	return log
}

func (o *observation) writeTrace(recorder *timeline.Recorder, stderr io.Writer, ran bool) {
	extent, err := recorder.WriteTrace(&o.trace)
	if o.trace.fail(err); extent.Cut > 0 {
		fmt.Fprintf(stderr, "athrun: the trace was full, at %s spans, %s into the event loop; --trace-after TIME shows a later part\n",
			amount.Count(traceSpans), amount.Seconds(extent.Cut.Seconds()))
	} else if extent.Spans == 0 && o.traceAfter > 0 && ran {
		fmt.Fprintf(stderr, "athrun: the trace is empty, as no algorithm began after --trace-after %v\n", o.traceAfter)
	}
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
	scales, _ := job.Component("HistogramSvc").(interface{ Logarithmic(name string) bool })
	for _, a := range job.Manager().Accumulators() {
		// The summary of an abandoned job has none, as they may still be changing.
		if _, final := page.Summary.Histograms[a.Name()]; final && page.Summary.Events.Read > 0 {
			contents := a.(interfaces.IHistogram).Contents()
			page.Histograms = append(page.Histograms, report.Histogram{HistogramContents: contents, Log: scales != nil && scales.Logarithmic(a.Name())})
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
