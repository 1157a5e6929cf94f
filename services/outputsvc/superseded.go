package outputsvc

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// outputNames lists the job's files as their components named them.
func (s *service) outputNames() []string {
	names := make([]string, len(s.files))
	for i, f := range s.files {
		names[i] = f.Name()
	}
	return names
}

// otherWorkFolders lists those beside this job's that have a checkpoint, and no job running. A
// work folder is named after its outputs, so a job whose outputs have changed has left one of these.
func (s *service) otherWorkFolders() (folders []string) {
	parent := filepath.Dir(s.work.path)
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		other := filepath.Join(parent, e.Name())
		if strings.HasPrefix(e.Name(), workPrefix) && other != s.work.path && hasCheckpoint(other) && !isRunning(other) {
			folders = append(folders, other)
		}
	}
	return folders
}

// supersedes reports whether the checkpoint in a folder is of this job with other outputs: it has
// the same algorithms, and would replace a file of this one. Where a checkpoint does not list its
// outputs, the same input stands in for that.
func (s *service) supersedes(folder string) bool {
	c, err := readCheckpoint(folder)
	if err != nil {
		return false
	}
	algorithms := slices.Sorted(maps.Keys(s.ApplicationMgr.Counts().Algorithms))
	if !slices.Equal(algorithms, slices.Sorted(maps.Keys(c.Counts.Algorithms))) {
		return false
	}
	if len(c.Outputs) == 0 {
		return s.job.inputDifferenceFrom(c.Job) == nil
	}
	return slices.ContainsFunc(s.outputNames(), func(name string) bool { return slices.Contains(c.Outputs, name) })
}

// checkOtherCheckpoints refuses to start afresh, when asked to resume, beside a checkpoint that the
// end of this run would discard.
func (s *service) checkOtherCheckpoints() error {
	for _, folder := range s.otherWorkFolders() {
		if s.supersedes(folder) {
			return s.refusal(folder, errors.New("the options have changed: it is of a job with other output files"))
		}
		s.Log(nil).Warn().Msgf("The checkpoint in %s is not of this job, and is left alone", folder)
	}
	return nil
}

// discardSuperseded is called once the job's files have their names, so it cannot fail the job.
func (s *service) discardSuperseded() {
	for _, folder := range s.otherWorkFolders() {
		if !s.supersedes(folder) {
			continue
		}
		work, err := openWorkFolder(folder)
		if err == nil {
			err = work.close(true)
		}
		if err != nil {
			s.Log(nil).Warn().Msgf("Cannot discard the outdated checkpoint in %s: %v", folder, err)
			continue
		}
		s.Log(nil).Warn().Msgf("Discarded the checkpoint in %s, which this job left when it had other output files", folder)
	}
}
