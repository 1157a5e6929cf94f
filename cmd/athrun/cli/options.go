package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
)

// bindings says which property each run flag, and its ATHRUN_ variable, sets.
var bindings = []joboptions.Binding{
	{Flag: "evt-max", Component: "ApplicationMgr", Property: "EvtMax"},
	{Flag: "skip-events", Component: "ApplicationMgr", Property: "SkipEvents"},
	{Flag: "output-dir", Component: "ApplicationMgr", Property: "OutputDir"},
	{Flag: "device", Component: "ApplicationMgr", Property: "Device"},
	{Flag: "threads", Component: "AvalancheSchedulerSvc", Property: "ThreadPoolSize"},
	{Flag: "concurrent-events", Component: "EventDataSvc", Property: "EventSlots"},
	{Flag: "input", Component: "EventSelector", Property: "Input"},
	{Flag: "resume", Component: "OutputSvc", Property: "Resume"},
	{Flag: "log-level", Component: "MessageSvc", Property: "OutputLevel"},
	{Flag: "log-format", Component: "MessageSvc", Property: "Format"},
}

// athenaFlags are Athena's spellings.
var athenaFlags = map[string]string{"evtMax": "evt-max", "skipEvents": "skip-events"}

// commaList passes each of its items on to --input.
type commaList struct{ flags *pflag.FlagSet }

func (commaList) String() string { return "" }
func (commaList) Type() string   { return "files" }

func (l commaList) Set(list string) (err error) {
	for file := range strings.SplitSeq(list, ",") {
		err = errors.Join(err, l.flags.Set("input", file))
	}
	return err
}

// addOptionFlags adds the flags that change a job's options.
func addOptionFlags(flags *pflag.FlagSet) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(athenaFlags[name], name))
	})
	// Numbers are text here, so that they are spelled and refused as in a job file.
	flags.String("evt-max", "", "process at most `N` events; -1 for all input")
	flags.String("skip-events", "", "pass over the first `N` events")
	flags.String("threads", "", "compute on `N` workers")
	flags.String("concurrent-events", "", "have at most `N` events in flight")
	flags.StringArray("input", nil, "read this `FILE` or glob; repeatable")
	flags.Var(commaList{flags}, "filesInput", "Athena's spelling of --input, with commas between files")
	flags.Lookup("filesInput").Hidden = true
	flags.String("output-dir", "", "write all outputs to `DIR`")
	flags.Bool("resume", false, "continue from the checkpoint in the output folder, if there is one")
	flags.StringArray("set", nil, "set `Name.Property=VALUE`, where the value is YAML; repeatable")
	flags.String("device", "", "`WHERE` kernels run: auto, cpu or gpu")
	flags.String("log-level", "", "print messages from this `LEVEL`: verbose, debug, info, warning or error")
	flags.String("log-format", "", "the `FORMAT` of the log: text or json")
}

// loadOptions merges the job files in order, then the variables, then the flags. It returns what
// it could read also when there are errors.
func loadOptions(files []string, flags *pflag.FlagSet) (*joboptions.Options, error) {
	options := joboptions.New()
	var errs []error
	for _, file := range files {
		if _, shipped := joboptions.ShippedFile(file); shipped && filepath.Ext(file) != "" {
			fmt.Fprintf(os.Stderr, "athrun: there is no file %s here; using the shipped job of that name\n", file)
		}
		errs = append(errs, options.LoadFile(file))
	}
	assignments, err := flags.GetStringArray("set")
	for _, assignment := range assignments {
		errs = append(errs, options.Set(assignment, joboptions.Origin{File: "--set"}))
	}
	return options, appmgr.Diagnose(options, errors.Join(append(errs, err, options.Overlay(flags, bindings))...))
}
