package checkpoint

import (
	"errors"
	"maps"
	"slices"

	"github.com/athrun/athrun/services/outputsvc/internal/workfolder"
)

// supersedes reports whether the checkpoint in a folder is of this job with other outputs: it has
// the same algorithms, and would replace a file of this one. Where a checkpoint does not list its
// outputs, the same input stands in for that.
func (k *Keeper) supersedes(folder string) bool {
	c, err := readCheckpoint(folder)
	if err != nil {
		return false
	}
	algorithms := slices.Sorted(maps.Keys(k.App.Counts().Algorithms))
	if !slices.Equal(algorithms, slices.Sorted(maps.Keys(c.Counts.Algorithms))) {
		return false
	}
	if len(c.Outputs) == 0 {
		return k.Job.InputDifferenceFrom(c.Job) == nil
	}
	return slices.ContainsFunc(k.Outputs, func(name string) bool { return slices.Contains(c.Outputs, name) })
}

// checkOtherCheckpoints refuses to start afresh, when asked to resume, beside a checkpoint that the
// end of this run would discard.
func (k *Keeper) checkOtherCheckpoints() error {
	for _, folder := range k.Work.Others() {
		if k.supersedes(folder) {
			return k.refusal(folder, errors.New("the options have changed: it is of a job with other output files"))
		}
		k.Log.Warn().Msgf("The checkpoint in %s is not of this job, and is left alone", folder)
	}
	return nil
}

// DiscardSuperseded is called once the job's files have their names, so it cannot fail the job.
func (k *Keeper) DiscardSuperseded() {
	for _, folder := range k.Work.Others() {
		if !k.supersedes(folder) {
			continue
		}
		work, err := workfolder.Open(folder)
		if err == nil {
			err = work.Close(true)
		}
		if err != nil {
			k.Log.Warn().Msgf("Cannot discard the outdated checkpoint in %s: %v", folder, err)
			continue
		}
		k.Log.Warn().Msgf("Discarded the checkpoint in %s, which this job left when it had other output files", folder)
	}
}
