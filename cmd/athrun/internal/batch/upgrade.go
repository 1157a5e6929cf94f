package batch

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/athrun/athrun/internal/version"
)

// moduleOverride is the option with which the user takes a change in their own code upon themselves.
const moduleOverride = "--set OutputSvc.AllowModuleChange=true"

// stamp tells which version the job was last submitted with. A plan of the first release does not
// say, but the checkpoints of its shards do.
func (f *Folder) stamp() (stamp version.Stamp, known bool) {
	if f.plan.Version != "" {
		return f.plan.Stamp, true
	}
	for shard := range f.plan.Shards {
		var checkpoint struct{ State struct{ Job version.Stamp } }
		text, err := os.ReadFile(f.checkpointPath(shard))
		if err == nil && json.Unmarshal(text, &checkpoint) == nil && checkpoint.State.Job.Version != "" {
			return checkpoint.State.Job, true
		}
	}
	return stamp, false
}

// VersionWarning is empty unless the job was submitted with another version than this one.
func (f *Folder) VersionWarning() string {
	then, known := f.stamp()
	if !known || then == version.Own() {
		return ""
	}
	return version.Own().Warning(then)
}

// difference says how the job that is being submitted differs from the one in the folder, or is
// empty if it may carry that one on. Another binary may if it is another version of athrun around the
// same version of the user's module. One that was only rebuilt is taken to have other algorithms.
func (s *submitter) difference(ctx context.Context) string {
	now, then := s.draft, s.plan
	if now.Binary == then.Binary {
		return now.differenceFrom(then)
	}
	// The digests are by the rules of the binary that took them, and need restating by this one's.
	if then.Input == now.unsampledInput {
		then.Input = now.Input
	}
	if then.Options != now.Options {
		then.Options = s.restateOptions(ctx)
	}
	difference := now.differenceFrom(then)
	if difference != "" || now.allowModuleChange {
		return difference
	}
	stamp, known := s.stamp()
	switch {
	case !known || stamp == now.Stamp:
		return "another build of athrun, which " + moduleOverride + " accepts"
	case now.ModuleChange(stamp) != "":
		return "other code: " + now.ModuleChange(stamp) + ", which " + moduleOverride + " accepts"
	}
	return ""
}

// restateOptions gives the digest that the frozen options have in this binary, which may know more
// properties. It is empty if they are refused.
func (f *Folder) restateOptions(ctx context.Context) string {
	options, err := f.frozenOptions(f.path(optionsName), f.path(catalogName))
	if err != nil {
		return ""
	}
	var frozen draft
	if _, err := frozen.rehearse(ctx, options, io.Discard); err != nil {
		return ""
	}
	return frozen.Options
}

// carryOn makes the draft take over the shards that the folder has.
func (s *submitter) carryOn() {
	if warning := s.VersionWarning(); warning != "" {
		printer{s.request.Warnings}.linef("athrun: %s", warning)
	}
	if s.draft.id() != s.plan.id() {
		s.draft.ID = s.plan.id()
	}
}
