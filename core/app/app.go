// Package app runs a job from a Go program. The program must also import the components that the
// job names, the standard services among them:
//
//	import _ "github.com/athrun/athrun/services"
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
)

// ErrRefused matches, by errors.Is, the error of a job that ended before its first event.
var ErrRefused = guard.ErrRefused

// Job is a set of job options, of which later ones win. Errors in them are kept for Run to report.
// The zero Job has no options.
type Job struct {
	// Log is where messages go; by default standard output.
	Log io.Writer

	loaded *joboptions.Options // nil until first used
	errs   []error
}

func (j *Job) options() *joboptions.Options {
	if j.loaded == nil {
		j.loaded = joboptions.New()
	}
	return j.loaded
}

// NewJob returns a job with the options of the given files, or of shipped jobs by their names.
func NewJob(files ...string) *Job {
	j := new(Job)
	for _, file := range files {
		j.errs = append(j.errs, j.options().LoadFile(file))
	}
	return j
}

// Set applies assignments as the flag --set does: "Name.Property=VALUE", where the value is YAML.
func (j *Job) Set(assignments ...string) *Job {
	for _, a := range assignments {
		j.errs = append(j.errs, j.options().Set(a, joboptions.Origin{File: "Set"}))
	}
	return j
}

// SetValue sets a property to a Go value.
func SetValue[T any](j *Job, component, property string, value T) {
	v, err := joboptions.ValueOf(value, joboptions.Origin{File: "SetValue"})
	if err != nil {
		j.errs = append(j.errs, fmt.Errorf("%s.%s: %w", component, property, err))
		return
	}
	j.options().Put(component, property, v)
}

// Run runs the job on fresh components, and may be called again. Cancelling ctx finishes the events
// that have begun and then stops in good order. There is a summary also when there is an error.
func (j *Job) Run(ctx context.Context) (*interfaces.Summary, error) {
	if err := appmgr.Diagnose(j.options(), errors.Join(j.errs...)); err != nil {
		return appmgr.NewSummary(err), err
	}
	log := j.Log
	if log == nil {
		log = os.Stdout
	}
	return appmgr.Run(ctx, j.options(), log)
}
