package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/jobfiles"
)

// OtherBinary returns the path of the binary that the job was submitted with, unless that is this
// one or its copy is gone. Only it is sure to have the job's components.
func (f *Folder) OtherBinary() (string, error) {
	if _, own, err := ownBinary(); err != nil || own == f.plan.Binary {
		return "", err
	}
	if sum, _ := fileDigest(f.path(engine.Binary)); sum != f.plan.Binary {
		return "", nil // OutputSvc decides whether this binary may merge the shards
	}
	return f.path(engine.Binary), nil
}

// Merge makes the job's files in the output folder. Since components may read files by relative
// paths, it moves the process to the directory that the job was submitted from, if that is still there.
// The reports are checked with the job's files and begun. The job is nil if it could not be configured.
func (f *Folder) Merge(ctx context.Context, log io.Writer, reports []*jobfiles.Report) (job *appmgr.Job, summary *interfaces.Summary, err error) {
	if os.Getenv("GOGC") == "" {
		// Each shard that is read leaves garbage, which would otherwise add to the peak.
		defer debug.SetGCPercent(debug.SetGCPercent(25))
	}
	err = f.locked(ctx, func() error {
		options, err := f.mergeOptions()
		if err != nil {
			return guard.Refuse(err)
		}
		job, err = appmgr.Configure(options, log)
		if err != nil {
			return err
		}
		files := jobfiles.Of(job.Manager())
		files.Reserve(f.root)
		files.AddReports(reports...)
		if err := files.Check(f.dir); err != nil { // apart from Run, whose errors about this folder are taken for a shard's
			return guard.Refuse(err)
		}
		summary, err = job.Run(ctx)
		if err != nil && strings.Contains(err.Error(), f.path(shardsName)) {
			return fmt.Errorf("%w; remove that shard's folder and submit again", err)
		}
		return err
	})
	if summary == nil {
		return job, appmgr.NewSummary(err), err
	}
	summary.Events.Resumed = 0 // to OutputSvc every shard is an earlier run
	return job, summary, err
}

func (f *Folder) mergeOptions() (*joboptions.Options, error) {
	if err := f.checkShards(); err != nil {
		return nil, fmt.Errorf("cannot merge: %w", err)
	}
	options, err := f.frozenOptions(f.path(optionsName), f.path(catalogName))
	if err != nil {
		return nil, err
	}
	folders := make([]string, f.plan.Shards)
	for shard := range folders {
		folders[shard] = f.path(shardFolder(shard))
	}
	withoutEvents(options, f.path(".."))
	put(options, "OutputSvc", "Merge", folders)
	submissions, err := f.submissions()
	if len(submissions) > 0 {
		_ = os.Chdir(submissions[len(submissions)-1].WorkDir)
	}
	return options, err
}

func (f *Folder) checkShards() error {
	entries, _ := os.ReadDir(f.path(shardsName))
	for _, e := range entries {
		shard, err := strconv.Atoi(e.Name())
		planned := err == nil && shard >= 0 && shard < f.plan.Shards && e.Name() == strconv.Itoa(shard)
		if !planned && exists(f.path(shardsName, e.Name(), recordName)) {
			return fmt.Errorf("%s holds a foreign or duplicated shard: the job has only the shards 0 to %d; remove it", f.shown(shardsName, e.Name()), f.plan.Shards-1)
		}
	}
	var absent []int
	var why string
	for shard := range f.plan.Shards {
		r, err := f.readRecord(shard)
		if errors.As(err, new(foreignError)) {
			return fmt.Errorf("%w; remove it and submit again", err)
		}
		if err == nil && r.Outcome == finished {
			if err = f.checkResult(r); err == nil {
				continue
			}
		}
		absent = append(absent, shard)
		if err != nil && why == "" {
			why = fmt.Sprintf(" (shard %d: %v)", shard, err)
		}
	}
	if len(absent) > 0 {
		return fmt.Errorf("the result of %s is missing%s; see athrun status %s", describe(absent), why, f.dir)
	}
	return nil
}
