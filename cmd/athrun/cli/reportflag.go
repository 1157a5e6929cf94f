package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/jobfiles"
)

// reportFlag is a flag, with its ATHRUN_ variable, that names a file about a run.
type reportFlag struct{ name, path string }

func (f *reportFlag) bind(flags *pflag.FlagSet, name, usage string) {
	f.name = "--" + name
	flags.StringVar(&f.path, name, os.Getenv("ATHRUN_"+strings.ToUpper(name)), usage)
}

// report returns nil if the flag was not given.
func (f *reportFlag) report(format jobfiles.Format) *jobfiles.Report {
	return jobfiles.NewReport(f.name, f.path, format)
}

// checkReports refuses what can be seen before there is a job: a bad path, and a report on another or
// on a job file.
func checkReports(jobFiles []string, options *joboptions.Options, reports ...*jobfiles.Report) error {
	var files jobfiles.Registry
	files.Reads(jobfiles.JobFile, jobFiles...)
	files.Reads(jobfiles.JobFile, options.Files()...)
	files.AddReports(reports...)
	return files.Check("")
}

func summaryFormat() jobfiles.Format {
	var unfinished strings.Builder
	_ = encodeSummary(&unfinished, appmgr.NewSummary(errors.New("the job has not ended"))) // it holds nothing that JSON cannot
	return jobfiles.Format{Openings: []string{"{\n \"error\": \"", "{\n \"events\": {\n  \"read\": "}, Unfinished: []byte(unfinished.String())}
}

func encodeSummary(w io.Writer, summary *interfaces.Summary) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(summary)
}

// writeSummary adds to a run's error any in writing its summary, which is nil if there was no job.
func writeSummary(file *jobfiles.Report, summary *interfaces.Summary, err error) error {
	if summary == nil {
		summary = appmgr.NewSummary(err)
	}
	return errors.Join(err, file.Write(func(w io.Writer) error { return encodeSummary(w, summary) }))
}
