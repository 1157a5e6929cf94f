package appmgr

import (
	"context"
	"fmt"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/jobfiles"
)

// loadFiles reads the files that an instance's properties name. If that fails, it is not validated.
func (j *Job) loadFiles(in *resolve.Instance) {
	if in.Incomplete {
		return
	}
	paths, err := properties.LoadFiles(in.Value())
	j.mgr.files.Reads(jobfiles.Input, paths...)
	j.dependencies = append(j.dependencies, paths...)
	j.invalid = append(j.invalid, in.Blame(err)...)
	in.Incomplete = err != nil
}

// declareFiles tells the output service, once it is initialised, of the files that properties name.
func (j *Job) declareFiles(context.Context) error {
	output, ok := j.Component("OutputSvc").(interfaces.IOutputSvc)
	if !ok {
		return nil
	}
	slices.Sort(j.dependencies)
	err := guard.Isolate(func() error {
		for _, path := range slices.Compact(j.dependencies) {
			output.DependOn(path)
		}
		return nil
	})
	if err != nil {
		return j.mgr.fail(fmt.Errorf("%s (DependOn): %w", output.Name(), err))
	}
	return nil
}
